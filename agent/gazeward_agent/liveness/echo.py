"""Measures the evidence that the last moments of gaze are a copy of something on a tape.

Evidence is how much shorter the live gaze's description gets once the source is known, in nats.
Someone who follows the same dots twice repeats the large moves roughly, which saves little. A
copy repeats them exactly, and the drift between them too.
"""

import numpy as np

from gazeward_agent.liveness.alignment import (
    Alignment,
    at_other_speeds,
    at_same_speed,
    largest_since,
)
from gazeward_agent.liveness.movement import CELL, Moves, Tape, X, Y
from gazeward_agent.signal.tables import Floats
from gazeward_protocol.compiled import allocating, subroutine, summing

# Moves are described to this precision: about the noise that a good tracker leaves in a cell.
_PRECISION_DEG = 0.01
# A free speed lines up any two saccades, so it has to earn more.
_SPEED_NATS = 10.0


@allocating
def playback_nats(live: Tape, ticks: int, most_seams: int, source: Tape) -> float:
    """The evidence that the last `ticks` of `live` are from `source`."""
    moves, (copied, sizes, landmarks) = live[0], source
    marks = largest_since(live[2], len(moves) - ticks)
    if len(marks) < 2:
        return 0.0
    nats = _saving_nats(moves, ticks, copied, at_other_speeds(marks, sizes, landmarks))
    nats -= _SPEED_NATS
    # The largest moves may be the seams of a splice, which the source does not have.
    for seams in range(min(most_seams + 1, len(marks) - 1)):
        alignment = at_same_speed(marks[seams:], sizes, landmarks)
        nats = max(nats, _saving_nats(moves, ticks, copied, alignment))
    return nats


@allocating
def loop_nats(live: Tape, ticks: int) -> float:
    """The evidence that the last `ticks` of `live` have been there before."""
    moves, sizes, landmarks = live
    marks = largest_since(landmarks, len(moves) - ticks)
    if len(marks) < 2:
        return 0.0
    earlier = len(landmarks) - 1
    while landmarks[earlier, 0] > marks[0, 0]:
        earlier -= 1
    # However fast a loop is played, it repeats itself at its own speed.
    return _saving_nats(moves, ticks, moves, at_same_speed(marks, sizes, landmarks[:earlier]))


@allocating
def _saving_nats(live: Moves, ticks: int, source: Moves, alignment: Alignment) -> float:
    offset, speed = alignment
    cells = (min(ticks, len(live)) - 1) // CELL + 1
    seen, known, count = np.empty((2, cells)), np.empty((2, cells)), 0
    for tick in range(len(live) - 1 - (cells - 1) * CELL, len(live), CELL):
        there = offset + speed * tick
        if 0 <= there < len(source) - 1:
            whole = int(there)
            for axis in (X, Y):  # an unsigned index spares numba's test for one from the end
                before, after = source[np.uint64(whole), axis], source[np.uint64(whole + 1), axis]
                seen[axis, np.uint64(count)] = live[np.uint64(tick), axis]
                known[axis, np.uint64(count)] = before + (there - whole) * (after - before)
            count += not np.isnan(live[tick, X] + source[whole, X] + source[whole + 1, X])
    across = _saved_along(seen[X, :count], known[X, :count])
    return across + _saved_along(seen[Y, :count], known[Y, :count])


@summing
def _gain(seen: Floats, known: Floats) -> float:
    """The scale from `known` to `seen`, negative if mirrored. No one large move decides it."""
    across, own = 0.0, 1e-12
    for i in range(len(seen)):
        weight = 1 / (1 + seen[i] ** 2 + known[i] ** 2)
        across += weight * seen[i] * known[i]
        own += weight * known[i] ** 2
    return across / own


@subroutine
def _saved_along(seen: Floats, known: Floats) -> float:
    """The nats that it takes to describe `seen`, less those for what `known` leaves unexplained.

    A move may be given as the change from the one before, so that smooth pursuit, which is alike
    every time, is cheap to begin with.
    """
    gain, nats = _gain(seen, known), 0.0
    alone, helped, last_move, last_rest = 1.0, 1.0, 0.0, 0.0
    for i in range(len(seen)):
        move = seen[i] * (1 / _PRECISION_DEG)
        rest = (seen[i] - gain * known[i]) * (1 / _PRECISION_DEG)
        alone *= 1 + min(move**2, (move - last_move) ** 2)
        helped *= 1 + min(rest**2, (rest - last_rest) ** 2)
        last_move, last_rest = move, rest
        if alone + helped > 1e200:  # one logarithm for many terms
            nats, alone, helped = nats + np.log(alone / helped), 1.0, 1.0
    return float(nats + np.log(alone / helped)) / 2
