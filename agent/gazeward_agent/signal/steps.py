"""Cutting a stream at fixed steps of tracker time, so that block sizes never matter."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gazeward_agent.signal.tables import STEP_MS, Floats
from gazeward_agent.signal.trace import Trace

MAX_EMPTY_STEPS = 64  # the rest of a longer pause is skipped


class Cut(NamedTuple):
    end_ms: float
    tracker_ms: float  # the same moment on the tracker's clock
    trace: Trace
    late: bool  # a whole step had gone by before this one was known to be over


class Stepper:
    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._period_ms = 1000.0 / rate_hz
        # A stuck clock must not fill the memory.
        self._room = self._capacity = 3 * int(STEP_MS / self._period_ms) + 3
        self._end_ms = STEP_MS
        self._offset_ms = 0.0
        self._parts: list[Trace] = []

    @property
    def due_ms(self) -> float:
        """On the tracker's clock. No earlier sample ends the step, unless that clock turns back."""
        return self._end_ms + self._offset_ms - 2 * self._period_ms

    def push(self, trace: Trace, tracker_ms: Floats) -> Iterator[Cut]:
        """The steps that these samples complete. A step ends with its own last sample."""
        time_ms, start, empty = trace.time_ms, 0, 0
        while start < len(time_ms):
            last = max(start, int(time_ms.searchsorted(self._end_ms - 1.5 * self._period_ms)))
            on_time = last < len(time_ms) and time_ms[last] < self._end_ms - self._period_ms / 2
            stop = last + 1 if on_time else last
            if stop > start:
                self._keep(trace[start : min(stop, start + self._room)])
                self._offset_ms = float(tracker_ms[stop - 1] - time_ms[stop - 1])
            if last == len(time_ms):
                return
            empty = 0 if self._parts else empty + 1
            yield self._cut(late=bool(time_ms[last] >= self._end_ms + STEP_MS))
            if empty >= MAX_EMPTY_STEPS:
                self._end_ms = max(self._end_ms, float(time_ms[last] // STEP_MS + 1) * STEP_MS)
            start = stop

    def _keep(self, part: Trace) -> None:
        if len(part):
            self._parts.append(part)
            self._room -= len(part)

    def _cut(self, late: bool) -> Cut:
        cut = Cut(self._end_ms, self._end_ms + self._offset_ms, self._joined(), late)
        self._end_ms += STEP_MS
        self._parts, self._room = [], self._capacity
        return cut

    def _joined(self) -> Trace:
        if len(self._parts) == 1:
            return self._parts[0]
        nothing = np.empty(0)
        return Trace(
            self._rate_hz,
            np.concatenate([nothing, *(part.time_ms for part in self._parts)]),
            np.concatenate([nothing, *(part.x_deg for part in self._parts)]),
            np.concatenate([nothing, *(part.y_deg for part in self._parts)]),
            np.concatenate([np.empty(0, np.bool_), *(part.breaks for part in self._parts)]),
        )
