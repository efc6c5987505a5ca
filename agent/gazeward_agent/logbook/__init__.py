"""The audit log: writing it, reading it, and who was at the seat by it. It needs no numpy."""

from gazeward_agent.logbook.audit import AuditLog

__all__ = ["AuditLog"]
