"""Checking a study's labels against its gaze, with no enrolments. It needs no extra.

found = audit(discover(["study"]))
found.findings
write_report(found, "report")
"""

from gazeward_trainer.audit.arrivals import audit_new
from gazeward_trainer.audit.report import check_destination, write_report
from gazeward_trainer.audit.results import Audit, Finding
from gazeward_trainer.audit.run import audit
from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.workers import Workers

__all__ = [
    "Audit",
    "Finding",
    "Workers",
    "audit",
    "audit_new",
    "check_destination",
    "discover",
    "write_report",
]
