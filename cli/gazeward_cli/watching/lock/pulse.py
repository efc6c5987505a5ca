"""Shows that a lock is running, whether as a service or in a terminal."""

import math
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from gazeward_cli.watching.lock.runtime import runtime_file
from gazeward_protocol.home import Home

_EVERY_S = 1.0
_FRESH_S = 4.0


class Pulse:
    """Touches a file for as long as the lock works, so that a killed or hung one shows as gone."""

    def __init__(self, home: Home) -> None:
        self._running = runtime_file(home, "lock-running")
        self._failing = runtime_file(home, "lock-failing")
        self._due_s = -math.inf

    def beat(self, now_s: float, *, is_failing: bool) -> None:
        if now_s >= self._due_s:
            self._due_s = now_s + _EVERY_S
            with suppress(OSError):
                (self._failing if is_failing else self._running).touch(0o600)

    def state(self) -> Literal["failing", "running"] | None:
        """None if no lock runs. It is "failing" from a failed request until the next that works."""
        if _is_fresh(self._failing):
            return "failing"
        return "running" if _is_fresh(self._running) else None


def _is_fresh(file: Path) -> bool:
    with suppress(OSError):
        return abs(time.time() - file.stat().st_mtime) < _FRESH_S
    return False
