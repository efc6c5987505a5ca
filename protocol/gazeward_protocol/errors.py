"""The errors that a user can act on, and counts of the faults that stop nothing."""

import logging
import sys
from collections import Counter

from gazeward_protocol.transport import clock

LOG_EVERY_S = 10.0


class GazewardError(Exception):
    """A fault in input or set-up. The message names the cause and the remedy."""


class WireError(GazewardError):
    """A peer sent a message that breaks the protocol."""


class MissingExtraError(GazewardError):
    """An optional dependency is not installed."""

    def __init__(self, extra: str) -> None:
        super().__init__(
            f"This needs the '{extra}' extra: in the gazeward folder, run "
            f"{sys.executable} -m pip install '.[{extra}]'"
        )


class Tally:
    """Counts faults, and logs them seldom enough that a flood of them cannot fill a disk."""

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
