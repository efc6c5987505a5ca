"""Notices gaze that is not from a live eye: still, looped, or the enrolment played back."""

from gazeward_agent.liveness.guard import Enrolled, History, LivenessGuard

__all__ = ["Enrolled", "History", "LivenessGuard"]
