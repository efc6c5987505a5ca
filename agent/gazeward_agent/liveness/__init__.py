"""Gaze that does not come from a live eye: still, looped, or the enrolment played back."""

from gazeward_agent.liveness.guard import LivenessGuard

__all__ = ["LivenessGuard"]
