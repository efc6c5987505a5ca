"""Tells a source whose clock stood still from one that is behind."""

from gazeward_protocol.events import MAX_LAG_S
from gazeward_protocol.transport.clock import MAX_DRIFT

_MIN_HALT_S = 0.2  # less is jitter
_MAX_HALTED_S = MAX_LAG_S / 2  # the rest is left for the way to the agent
_SETTLE_S = 1.0
_CATCHING_UP_S = 0.1


class Halts:
    """The agent never forgives a stream the time that its clock has missed, so a new one is due.

    That would make old gaze pass for fresh if the source were merely slow, or had a backlog. So
    only time that was lost at a stroke counts, and only once the source has kept pace since.
    """

    def __init__(self) -> None:
        self._last: tuple[float, float] | None = None
        self._lag_s = self._halted_s = 0.0
        self._steady_since_s = self._steady_lag_s = 0.0

    def need_new_stream(self, time_ms: float, now_s: float) -> bool:
        """Takes the time of each block's last sample, and when it came."""
        last, self._last = self._last, (time_ms, now_s)
        if last is None or time_ms < last[0]:  # the agent allows for a clock that is set back
            return False
        lost_s = (now_s - last[1]) * (1 - MAX_DRIFT) - (time_ms - last[0]) / 1000
        halted = lost_s > _MIN_HALT_S or time_ms == last[0]
        self._lag_s = max(self._lag_s + lost_s, 0.0)
        self._halted_s = min(self._halted_s + (lost_s if halted else 0.0), self._lag_s)
        if halted or self._lag_s < self._steady_lag_s - _CATCHING_UP_S:
            self._steady_since_s, self._steady_lag_s = now_s, self._lag_s
        slow = self._lag_s - self._halted_s > _MAX_HALTED_S
        if slow or self._halted_s <= _MAX_HALTED_S or now_s - self._steady_since_s < _SETTLE_S:
            return False
        self._lag_s = self._halted_s = self._steady_lag_s = 0.0
        return True
