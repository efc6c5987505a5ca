"""The audit log: writing it, reading it, and telling from it who was at the seat."""
