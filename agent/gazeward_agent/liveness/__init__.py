"""Gaze that does not come from a live eye: still, looped, or the enrolment played back."""

from gazeward_agent.liveness.guard import LivenessGuard
from gazeward_agent.liveness.sources import Enrolled, History

__all__ = ["Enrolled", "History", "LivenessGuard"]
