"""The sittings benchmark: whole visits, played to the seat and to the lock."""
