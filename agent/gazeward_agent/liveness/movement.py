"""Keeps gaze as a tape of movements on a 4 ms grid, which looks the same at any rate and offset."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal.arithmetic import copy_into
from gazeward_agent.signal.tables import Floats
from gazeward_agent.signal.trace import Samples, Trace
from gazeward_protocol.compiled import allocating, kernel, subroutine

TICK_MS = 4.0
CELL = 5  # ticks. A move is the mean position over one cell less that over the cell before.
X, Y = range(2)

Moves: TypeAlias = NDArray[np.float32]  # x and y in degrees, at each tick; NaN without an eye
Sizes: TypeAlias = NDArray[np.float32]  # the length of each move
Landmarks: TypeAlias = Floats  # for each local peak of the sizes, its fractional tick and its size
Tape: TypeAlias = tuple[Moves, Sizes, Landmarks]

PEAK_REACH = 25  # ticks on either side
# Shorter losses are bridged, so that dropping a few samples hides nothing. Longer pauses of the
# clock are cut out, so that a playback may keep them or not.
_BRIDGED_MS = 40.0
_SLACK = 2**13  # ticks that are forgotten at once, and the most that one call of a kernel adds


class MovementBuffer:
    """Its `tape` holds at least the last `keep_s` seconds, in a fixed amount of memory."""

    def __init__(self, keep_s: float) -> None:
        self._keep = round(keep_s * 1000 / TICK_MS)
        room = self._keep + 2 * _SLACK
        landmarks = np.empty((room // PEAK_REACH + 1, 2))
        self._room = np.empty((room, 2), np.float32), np.empty(room, np.float32), landmarks
        self._recent = np.full((2, 2 * CELL), np.nan)  # the last ticks' positions
        # Last time, time lost, held x and y; and the open tick's filled time and two sums.
        self._state = np.array([np.nan, np.inf, np.nan, np.nan, 0.0, 0.0, 0.0])
        self._show(0, 0)

    @classmethod
    def of(cls, traces: Sequence[Trace]) -> "MovementBuffer":
        """All of these, one after another."""
        # A sample fills its own period, and the time since the last if that is bridged.
        periods_s = sum(len(each) / each.rate_hz for each in traces)
        gaps_ms = (min(np.ptp(e.time_ms), len(e) * _BRIDGED_MS) for e in traces if len(e))
        buffer = cls(periods_s + float(sum(gaps_ms)) / 1000 + len(traces))
        for trace in traces:
            buffer.append(trace)
        return buffer

    def append(self, trace: Trace) -> int:
        """Returns how many ticks that added."""
        period_ms, count, added = 1000 / trace.rate_hz, len(trace.time_ms), 0
        most = int((_SLACK - 1) * TICK_MS / max(period_ms, _BRIDGED_MS))
        for start in range(0, count, most):
            part = trace if count <= most else trace[start : start + most]
            before, marks = len(self.tape[1]), len(self.tape[2])
            state = self._state, self._recent, self._room, before, marks
            ticks, marks = _append(part.samples, period_ms, *state)
            self._show(ticks, marks)
            if ticks > self._keep + _SLACK:
                self._forget(before - self._keep)
            added += ticks - before
        return added

    def _show(self, ticks: int, marks: int) -> None:
        self.tape: Tape = self._room[0][:ticks], self._room[1][:ticks], self._room[2][:marks]

    def _forget(self, ticks: int) -> None:
        moves, sizes, landmarks = self.tape
        kept = landmarks[landmarks[:, 0] >= ticks] - (ticks, 0)
        self._show(len(sizes) - ticks, len(kept))
        self.tape[0][:], self.tape[1][:], self.tape[2][:] = moves[ticks:], sizes[ticks:], kept


@kernel
def _append(
    samples: Samples,
    period_ms: float,
    state: Floats,
    recent: Floats,
    room: Tape,
    ticks: int,
    marks: int,
) -> tuple[int, int]:
    """Write after the first `ticks` and `marks`, and return how many of each there are then."""
    moves, sizes, landmarks = room
    positions = np.empty((2, 2 * CELL + _SLACK))
    new_x, new_y = positions[X, 2 * CELL :], positions[Y, 2 * CELL :]
    count = _resample(samples, period_ms, state, new_x, new_y)
    new_moves, new_sizes = moves[ticks:], sizes[ticks:]
    for axis in range(2):
        deg = positions[axis]
        copy_into(deg, recent[axis])
        for i in range(count):
            move = 0.0
            for k in range(1, CELL + 1):
                move += deg[np.uint64(i + CELL + k)] - deg[np.uint64(i + k)]
            new_moves[i, axis] = move * (1 / CELL)
        copy_into(recent[axis], deg[count : count + 2 * CELL])
    for i in range(count):
        new_sizes[i] = np.sqrt(new_moves[i, X] ** 2 + new_moves[i, Y] ** 2)
    return ticks + count, _mark(sizes[: ticks + count], ticks, landmarks, marks)


@subroutine
def _resample(
    samples: Samples, period_ms: float, state: Floats, new_x: Floats, new_y: Floats
) -> int:
    """Write the mean position over each tick that these samples complete, and return how many."""
    time_ms, x_deg, y_deg, _ = samples
    last_ms, lost_ms, x, y = state[0], state[1], state[2], state[3]
    filled_ms, sum_x, sum_y, count = state[4], state[5], state[6], 0
    for i in range(len(time_ms)):
        left_ms = time_ms[i] - last_ms
        if not 0 < left_ms <= _BRIDGED_MS:
            left_ms = period_ms
        last_ms = time_ms[i]
        if not np.isnan(x_deg[i]):
            x, y, lost_ms = x_deg[i], y_deg[i], 0.0
        else:
            lost_ms += left_ms
            if lost_ms > _BRIDGED_MS:
                x = y = np.nan
        while filled_ms + left_ms >= TICK_MS:
            share_ms = TICK_MS - filled_ms
            new_x[np.uint64(count)] = (sum_x + x * share_ms) / TICK_MS
            new_y[np.uint64(count)] = (sum_y + y * share_ms) / TICK_MS
            count += 1
            left_ms -= share_ms
            filled_ms = sum_x = sum_y = 0.0
        if left_ms > 0:
            filled_ms, sum_x, sum_y = filled_ms + left_ms, sum_x + x * left_ms, sum_y + y * left_ms
    for i, value in enumerate((last_ms, lost_ms, x, y, filled_ms, sum_x, sum_y)):
        state[i] = value
    return count


@allocating
def _mark(sizes: Sizes, first_new: int, landmarks: Landmarks, count: int) -> int:
    """Add the peaks that the new ticks settle. With no threshold, rescaling moves none of them."""
    start = max(first_new - PEAK_REACH, PEAK_REACH)
    own, is_peak = sizes[start:], np.empty(max(len(sizes) - PEAK_REACH - start, 0), np.int32)
    for i in range(len(is_peak)):
        is_peak[i] = 1
    for k in range(1, PEAK_REACH + 1):
        earlier, later = sizes[start - k :], sizes[start + k :]
        for i in range(len(is_peak)):
            # NaN fails too: near a blink the lid drags the pupil, too abruptly to align on.
            is_peak[i] &= (earlier[i] < own[i]) & (own[i] >= later[i])
    for i in range(len(is_peak)):
        if is_peak[i]:
            rise, fall = own[i] - sizes[start + i - 1], own[i] - own[i + 1]
            landmarks[count, 0] = start + i + 0.5 * (rise - fall) / (rise + fall)  # the apex
            landmarks[count, 1] = own[i]
            count += 1
    return count
