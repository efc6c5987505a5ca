"""Cuts a stream at fixed steps of tracker time, so that the sizes of its blocks never matter."""

import math
from bisect import bisect_left
from collections.abc import Iterator

import msgspec
import numpy as np

from gazeward_agent.signal.tables import STEP_MS, Floats
from gazeward_agent.signal.trace import Trace
from gazeward_protocol.samples import SampleBlock

MAX_EMPTY_STEPS = 64  # the rest of a longer pause is skipped
_MOST_HELD, _SMALL_SAMPLES = 32, 256  # blocks, in case the clock is stuck; and their size


class StepSamples(msgspec.Struct):
    """The samples of one step."""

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
        """The tracker's time before which no sample ends the step, unless its clock turns back."""
        return self._end_ms + self._offset_ms - 2 * self._period_ms

    def push(self, trace: Trace, tracker_ms: Floats) -> Iterator[StepSamples]:
        """The steps that these samples complete. A step ends with its own last sample."""
        time_ms, count, start, empty = trace.time_ms.data, len(trace), 0, 0
        while start < count:
            last = bisect_left(time_ms, self._end_ms - 1.5 * self._period_ms, start)
            last_ms = time_ms[last] if last < count else math.inf
            stop = last + (last_ms < self._end_ms - self._period_ms / 2)
            if kept := min(stop - start, self._room):
                self._parts.append(trace[start : start + kept])
                self._room -= kept
            if stop > start:
                self._offset_ms = tracker_ms.item(stop - 1) - time_ms[stop - 1]
            if last == count:
                return
            empty = 0 if self._parts else empty + 1
            end_ms, whole = self._end_ms, self._joined()
            self._end_ms, self._parts, self._room = end_ms + STEP_MS, [], self._capacity
            yield StepSamples(end_ms, end_ms + self._offset_ms, whole, last_ms >= self._end_ms)
            if empty >= MAX_EMPTY_STEPS:
                self._end_ms = max(self._end_ms, (last_ms // STEP_MS + 1) * STEP_MS)
            start = stop

    def _joined(self) -> Trace:
        if len(self._parts) == 1:
            return self._parts[0]
        columns = [each.samples for each in self._parts]
        return Trace(self._rate_hz, *map(np.concatenate, zip(_NOTHING, *columns, strict=True)))


_NOTHING = np.empty(0), np.empty(0), np.empty(0), np.empty(0, np.bool_)


class Batcher:
    """Holds a tracker's small blocks until a step may end, since ten cost little more than one."""

    def __init__(self) -> None:
        self._last_ms = -math.inf
        self._held: list[tuple[bytes, bytes, bytes]] = []  # copies: a caller may reuse its arrays

    def push(self, block: SampleBlock, due_ms: float) -> SampleBlock | None:
        """All the samples that have come, once one is at the tracker's time `due_ms` or later."""
        time_ms = np.asarray(block.time_ms, np.float64)
        if not len(time_ms):
            return None
        before_ms, self._last_ms = self._last_ms, time_ms.item(-1)
        is_early = before_ms <= time_ms.item(0) <= self._last_ms < due_ms
        is_early = is_early and len(time_ms) <= _SMALL_SAMPLES
        if not is_early and not self._held:
            return block
        arrays = time_ms, np.asarray(block.gaze_deg, np.float32), np.asarray(block.breaks, np.bool_)
        self._held.append((arrays[0].tobytes(), arrays[1].tobytes(), arrays[2].tobytes()))
        if is_early and len(self._held) < _MOST_HELD:
            return None
        times, gaze, breaks = map(b"".join, zip(*self._held, strict=True))
        self._held = []
        gaze_deg = np.frombuffer(gaze, np.float32).reshape(-1, len(block.stream.eyes), 2)
        return SampleBlock(
            block.stream, np.frombuffer(times), gaze_deg, np.frombuffer(breaks, bool)
        )
