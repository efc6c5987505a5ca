"""The clock that leases run on, and how another machine's is related to it."""

import functools
import hashlib
import sys
import time
from collections import deque
from pathlib import Path

# How much faster than ours another clock may run: twice the most that NTP slews by.
MAX_DRIFT = 1e-3
_ANSWERS_KEPT = 4


def steady_s() -> float:
    """Seconds on a clock that nobody can set, and that runs on while the machine sleeps."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC)  # time.monotonic() stops during sleep
    return time.monotonic()


@functools.cache
def local_clock() -> str:
    """A name shared by the processes whose `steady_s` agree: one boot, one time namespace.

    Only Linux names its boots, so elsewhere this cannot date anything that is stored.
    """
    sources = Path("/proc/sys/kernel/random/boot_id"), Path("/proc/self/timens_offsets")
    facts = b"".join(source.read_bytes() for source in sources if source.exists())
    return hashlib.sha256(facts).hexdigest()[:16]


class RemoteClock:
    """Finds the earliest moment at which a peer can have made a stamp, without the time of day.

    The peer read its clock after we asked it to. So a stamp that is some seconds later than its
    answer was made at least that long after we asked. Delay on the way only makes stamps older.
    """

    def __init__(self) -> None:
        self._name: str | None = None
        self._answers: deque[tuple[float, float]] = deque(maxlen=_ANSWERS_KEPT)

    def learn(self, name: str, asked_s: float, answer_s: float) -> None:
        if name != self._name:
            self._name = name
            self._answers.clear()
        self._answers.append((asked_s, answer_s))

    def earliest_s(self, name: str, stamp_s: float) -> float | None:
        """The earliest moment on our clock at which the stamp can have been made, if known."""
        if name != self._name:
            return None
        return max(
            asked_s + (stamp_s - answer_s) - MAX_DRIFT * abs(stamp_s - answer_s)
            for asked_s, answer_s in self._answers
        )
