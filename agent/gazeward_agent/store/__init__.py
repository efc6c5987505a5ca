"""Enrolments, the site calibration and the cache of profiles, all private to one user."""

from gazeward_agent.store.archive import DamagedEnrolmentError, Enrolment
from gazeward_agent.store.names import checked_name
from gazeward_agent.store.store import NotEnrolledError, Store

__all__ = ["DamagedEnrolmentError", "Enrolment", "NotEnrolledError", "Store", "checked_name"]
