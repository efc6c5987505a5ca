"""The audit log: writing it, reading it, and telling from it who was at the seat."""

from gazeward_agent.logbook.audit import AuditLog

__all__ = ["AuditLog"]
