"""The evidence that the last moments of gaze are a copy of something on a tape.

Evidence is how much shorter the live gaze's description gets once the source is known, in nats.
Someone who follows the same dots twice repeats the large moves roughly, which saves little. A
copy repeats them exactly, and the drift between them too.
"""

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.compiled import kernel, subroutine
from gazeward_agent.liveness.alignment import (
    Alignment,
    at_other_speeds,
    at_same_speed,
    largest_since,
)
from gazeward_agent.liveness.movement import CELL, Landmarks, Moves, X, Y

Series = NDArray[np.float64]

# Moves are described to this precision: about the noise that a good tracker leaves in a cell.
_PRECISION_DEG = 0.01
# A free speed lines up any two saccades, so it has to earn more.
_SPEED_NATS = 10.0


@kernel
def playback_nats(
    live: Moves,
    live_landmarks: Landmarks,
    ticks: int,
    most_seams: int,
    source: Moves,
    landmarks: Landmarks,
) -> float:
    """The evidence that the last `ticks` of `live` are from `source`."""
    marks = largest_since(live_landmarks, len(live) - ticks)
    if len(marks) < 2:
        return 0.0
    nats = _saving_nats(live, ticks, source, at_other_speeds(marks, source, landmarks))
    nats -= _SPEED_NATS
    # The largest moves may be the seams of a splice, which the source does not have.
    for seams in range(min(most_seams + 1, len(marks) - 1)):
        alignment = at_same_speed(marks[seams:], source, landmarks)
        nats = max(nats, _saving_nats(live, ticks, source, alignment))
    return nats


@kernel
def loop_nats(live: Moves, landmarks: Landmarks, ticks: int) -> float:
    """The evidence that the last `ticks` of `live` have been there before."""
    marks = largest_since(landmarks, len(live) - ticks)
    if len(marks) < 2:
        return 0.0
    earlier = len(landmarks) - 1
    while landmarks[earlier, 0] > marks[0, 0]:
        earlier -= 1
    # However fast a loop is played, it repeats itself at its own speed.
    return _saving_nats(live, ticks, live, at_same_speed(marks, live, landmarks[:earlier]))


@subroutine
def _saving_nats(live: Moves, ticks: int, source: Moves, alignment: Alignment) -> float:
    offset, speed = alignment
    cells = (min(ticks, len(live)) - 1) // CELL + 1
    seen, known, count = np.empty((2, cells)), np.empty((2, cells)), 0
    for tick in range(len(live) - 1 - (cells - 1) * CELL, len(live), CELL):
        there = offset + speed * tick
        if 0 <= there < len(source) - 1:
            whole = int(there)
            for axis in (X, Y):
                before, after = source[whole, axis], source[whole + 1, axis]
                seen[axis, count] = live[tick, axis]
                known[axis, count] = before + (there - whole) * (after - before)
            count += not np.isnan(seen[X, count] + known[X, count])
    nats = 0.0
    for axis in (X, Y):
        moves, copy = seen[axis, :count], known[axis, :count]
        nats += _length_nats(moves, copy, 0.0) - _length_nats(moves, copy, _gain(moves, copy))
    return nats


@subroutine
def _gain(seen: Series, known: Series) -> float:
    """The scale from `known` to `seen`, negative if mirrored. No one large move decides it."""
    across, own = 0.0, 1e-12
    for i in range(len(seen)):
        weight = 1 / (1 + seen[i] ** 2 + known[i] ** 2)
        across += weight * seen[i] * known[i]
        own += weight * known[i] ** 2
    return across / own


@subroutine
def _length_nats(seen: Series, known: Series, gain: float) -> float:
    """What it takes to describe the part of `seen` that `known` leaves unexplained.

    A move may be given as the change from the one before, so that smooth pursuit, which is alike
    every time, is cheap to begin with.
    """
    nats, product, before = 0.0, 1.0, 0.0
    for i in range(len(seen)):
        left = (seen[i] - gain * known[i]) * (1 / _PRECISION_DEG)
        product *= 1 + min(left**2, (left - before) ** 2)
        before = left
        if product > 1e200:  # one logarithm for many terms
            nats, product = nats + np.log(product), 1.0
    return float(nats + np.log(product)) / 2
