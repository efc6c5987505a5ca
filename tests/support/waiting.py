"""Waiting for a condition. The scenarios in other systems use it, so it imports nothing of ours."""

import time

PATIENCE_S = 30


def eventually(condition, patience_s=PATIENCE_S, every_s=0.02):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(every_s)
    return value
