"""Gaze as movement on a 4 ms grid, which looks the same at any sampling rate and any offset."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.compiled import kernel
from gazeward_agent.signal.trace import Trace

TICK_MS = 4.0
# A move is the mean position over one cell of 20 ms less that over the cell before.
CELL = 5
# The columns of a tape, in degrees. All are NaN where the eye is lost.
X, Y, SIZE = range(3)

Moves = NDArray[np.float32]
# One row for each local peak of SIZE: its tick, with a fraction, and its size.
Landmarks = NDArray[np.float64]

PEAK_REACH = 25  # ticks on either side
# Shorter losses are bridged, so that dropping a few samples hides nothing. Longer pauses of the
# clock are cut out, so that a playback may keep them or not.
_BRIDGED_MS = 40.0


class MovementBuffer:
    """Keeps at least the last `keep_s` seconds, in a fixed amount of memory."""

    def __init__(self, keep_s: float) -> None:
        self._keep = round(keep_s * 1000 / TICK_MS)
        self._slack = 2**13
        self._moves = np.empty((self._keep + self._slack, 3), np.float32)
        self._landmarks = np.empty((len(self._moves) // PEAK_REACH + 1, 2))
        self._ticks = self._marks = 0
        self._recent = np.full((2 * CELL, 2), np.nan)
        # Last time, time lost, held x and y; and the open tick's filled time and two sums.
        self._state = np.array([np.nan, np.inf, np.nan, np.nan, 0.0, 0.0, 0.0])

    @classmethod
    def of(cls, traces: Sequence[Trace]) -> "MovementBuffer":
        """All of these, one after another."""
        tape = cls(sum(_most_ms(trace) for trace in traces) / 1000)
        for trace in traces:
            tape.append(trace)
        return tape

    @property
    def moves(self) -> Moves:
        return self._moves[: self._ticks]

    @property
    def landmarks(self) -> Landmarks:
        return self._landmarks[: self._marks]

    def append(self, trace: Trace) -> int:
        """Returns how many ticks that added."""
        period_ms, added = 1000 / trace.rate_hz, 0
        ticks_per_sample = max(period_ms, _BRIDGED_MS) / TICK_MS  # at most
        samples = int((self._slack - 1) / ticks_per_sample)
        for start in range(0, len(trace), samples):
            span = slice(start, start + samples)
            positions = _resample(
                trace.time_ms[span], trace.x_deg[span], trace.y_deg[span], period_ms, self._state
            )
            if self._ticks + len(positions) > len(self._moves):
                self._forget(self._ticks - self._keep)
            before, self._ticks = self._ticks, self._ticks + len(positions)
            _write_moves(positions, self._recent, self._moves[before : self._ticks])
            self._marks = _mark(self.moves, before, self._landmarks, self._marks)
            added += len(positions)
        return added

    def _forget(self, ticks: int) -> None:
        kept = self.landmarks[self.landmarks[:, 0] >= ticks] - (ticks, 0)
        self._moves[: self._ticks - ticks] = self.moves[ticks:]
        self._landmarks[: len(kept)] = kept
        self._ticks, self._marks = self._ticks - ticks, len(kept)


def _most_ms(trace: Trace) -> float:
    """No less than the length of tape that a trace fills."""
    longest_ms = max(1000 / trace.rate_hz, _BRIDGED_MS)
    steps_ms = np.clip(np.diff(trace.time_ms), 1000 / trace.rate_hz, longest_ms)
    return float(steps_ms.sum()) + longest_ms


@kernel
def _resample(
    time_ms: NDArray[np.float64],
    x_deg: NDArray[np.float64],
    y_deg: NDArray[np.float64],
    period_ms: float,
    state: NDArray[np.float64],
) -> NDArray[np.float64]:
    """The mean position over each tick that these samples complete."""
    last_ms, lost_ms, x, y = state[0], state[1], state[2], state[3]
    filled_ms, sum_x, sum_y = state[4], state[5], state[6]
    positions = np.empty((int(len(time_ms) * max(period_ms, _BRIDGED_MS) / TICK_MS) + 1, 2))
    count = 0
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
            positions[count, 0] = (sum_x + x * share_ms) / TICK_MS
            positions[count, 1] = (sum_y + y * share_ms) / TICK_MS
            count += 1
            left_ms -= share_ms
            filled_ms = sum_x = sum_y = 0.0
        if left_ms > 0:
            filled_ms, sum_x, sum_y = filled_ms + left_ms, sum_x + x * left_ms, sum_y + y * left_ms
    for i, value in enumerate((last_ms, lost_ms, x, y, filled_ms, sum_x, sum_y)):
        state[i] = value
    return positions[:count]


@kernel
def _write_moves(positions: NDArray[np.float64], recent: NDArray[np.float64], out: Moves) -> None:
    joined = np.empty(len(recent) + len(positions))
    for axis in (X, Y):
        for i in range(len(recent)):
            joined[i] = recent[i, axis]
        for i in range(len(positions)):
            joined[len(recent) + i] = positions[i, axis]
        for i in range(len(positions)):
            move = 0.0
            for k in range(1, CELL + 1):
                move += joined[i + CELL + k] - joined[i + k]
            out[i, axis] = move * (1 / CELL)
        for i in range(len(recent)):
            recent[i, axis] = joined[len(positions) + i]
    for i in range(len(out)):
        out[i, SIZE] = np.sqrt(out[i, X] ** 2 + out[i, Y] ** 2)


@kernel
def _mark(moves: Moves, first_new: int, landmarks: Landmarks, count: int) -> int:
    """Add the peaks that the new ticks settle. With no threshold, rescaling moves none of them."""
    size = moves[:, SIZE]
    for i in range(max(first_new - PEAK_REACH, PEAK_REACH), len(size) - PEAK_REACH):
        if not size[i - 1] < size[i] >= size[i + 1]:
            continue
        for k in range(2, PEAK_REACH + 1):
            # NaN fails too: near a blink the lid drags the pupil, too abruptly to align on.
            if not size[i - k] < size[i] >= size[i + k]:
                break
        else:
            rise, fall = size[i] - size[i - 1], size[i] - size[i + 1]
            landmarks[count, 0] = i + 0.5 * (rise - fall) / (rise + fall)  # a parabola's apex
            landmarks[count, 1] = size[i]
            count += 1
    return count
