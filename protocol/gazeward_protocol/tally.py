"""Counts of faults, logged seldom enough that a flood of them cannot fill a disk."""

from __future__ import annotations

import logging
from collections import Counter

from gazeward_protocol.transport import clock

LOG_EVERY_S = 10.0


class Tally:
    def __init__(self, log: logging.Logger) -> None:
        self.counts: Counter[str] = Counter()
        self._log = log
        self._quiet_until_s: dict[str, float] = {}

    def add(self, kind: str, detail: object, count: int = 1) -> None:
        self.counts[kind] += count
        now_s = clock.steady_s()
        if now_s >= self._quiet_until_s.get(kind, now_s):
            self._quiet_until_s[kind] = now_s + LOG_EVERY_S
            self._log.warning("%s (%d so far): %s", kind, self.counts[kind], detail)
