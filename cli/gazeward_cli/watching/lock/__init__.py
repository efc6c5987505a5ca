"""The screen lock. `policy`, `suspicion` and `rule` touch no clock, socket or process."""
