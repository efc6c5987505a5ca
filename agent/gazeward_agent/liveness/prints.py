"""Prints of the tremor and noise around each landmark, which no eye makes twice.

A print needs a third of a second of gaze and 64 bytes. So it finds copies that are too short for an
echo, or too old for the tape.
"""

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.compiled import kernel
from gazeward_agent.liveness.tape import Landmarks, Moves, X, Y

# One print a column, x above y, so that a search runs along the rows. Unused columns are 0.
Prints = NDArray[np.int8]

# Every second tick on both sides of a landmark. The move itself is left out: saccades are alike.
_NEAREST_TICKS, _SIDE_POINTS = 7, 16
_POINTS = 2 * _SIDE_POINTS
_REACH_TICKS = _NEAREST_TICKS + 2 * _SIDE_POINTS + 1
_OUTLIER = 3.0  # times the median; larger values are other saccades, and fade out
_LENGTH = 120  # of each axis, so that their products fit 16 bits
_LEAST_POINTS = 20
_ROUNDING_DEG = 1e-4  # changes below this are arithmetic, as in a stretch that was interpolated
# One live print in a hundred finds a match this good among one other, and this much better among e
# times as many.
_CHANCE, _CHANCE_GROWTH = 0.5, 0.022
_CERTAIN = 0.97
_USUAL, _HUM = 0.2, 3.0  # the mean likeness of live prints, and what more than that adds to chance
_LEAST_KNOWN = 4


def blank(count: int) -> Prints:
    return np.zeros((2 * _POINTS, count), np.int8)


@kernel
def take(moves: Moves, landmarks: Landmarks, own_ticks: int, new_ticks: int) -> Prints:
    """The prints within a tape's last `own_ticks` that its last `new_ticks` complete."""
    until = len(moves) - _REACH_TICKS
    since = max(until - new_ticks, len(moves) - own_ticks + _REACH_TICKS)
    first, stop = np.searchsorted(landmarks[:, 0], np.array([since, until]))
    prints = np.zeros((2 * _POINTS, max(stop - first, 0)), np.int8)
    for column in range(prints.shape[1]):
        for axis in (X, Y):
            out = prints[axis * _POINTS : (axis + 1) * _POINTS, column]
            _press(moves[:, axis], landmarks[first + column, 0], out)
    return prints


@kernel
def _press(moves: Moves, at: float, out: Prints) -> None:
    """Changes of movement, scaled so that gain drops out. Left at 0 if there is too little."""
    changes, part = np.empty(_POINTS), at - int(at)
    for point in range(_POINTS):
        side = point - _SIDE_POINTS
        tick = int(at) + 2 * side + (_NEAREST_TICKS if side >= 0 else 2 - _NEAREST_TICKS)
        changes[point] = (1 - part) * (moves[tick + 1] - moves[tick - 1])
        changes[point] += part * (moves[tick + 2] - moves[tick])
    seen = np.flatnonzero(~np.isnan(changes))
    if len(seen) < _LEAST_POINTS:
        return
    changes = changes[seen]
    usual = np.median(np.abs(changes))
    if usual > _ROUNDING_DEG:
        faded = changes / ((_OUTLIER * usual) ** 2 + changes**2)
        faded -= faded.mean()
        scale = _LENGTH / np.sqrt((faded**2).sum() + 1e-12)
        for i in range(len(seen)):
            out[seen[i]] = round(scale * faded[i])


@kernel
def beyond_chance(new: Prints, known: Prints, count: int) -> float:
    """How much better than chance the new prints match the first `count` known, in Fisher's z."""
    if count < _LEAST_KNOWN:
        return 0.0
    total = 0.0
    for column in range(new.shape[1]):
        best, others = _likeness(new[:, column].copy(), known, count)
        # A hum or a tremor is like every print. A copy is like one.
        chance = _CHANCE + _CHANCE_GROWTH * np.log(count) + _HUM * max(others - _USUAL, 0.0)
        best = min(best, _CERTAIN)
        if best > chance:
            total += np.arctanh(best) - np.arctanh(chance)
    return total


@kernel
def _likeness(one: Prints, known: Prints, count: int) -> tuple[float, float]:
    """The two axes' mean correlation, whatever their signs: with the closest, and with the rest."""
    products = np.zeros((2, count), np.int16)
    for row in range(2 * _POINTS):
        value, values, sums = one[row], known[row], products[row // _POINTS]
        for i in range(count):
            sums[i] += value * values[i]
    best, total = 0, 0
    for i in range(count):
        likeness = abs(products[X, i]) + abs(products[Y, i])
        best, total = max(best, likeness), total + likeness
    return best / (2 * _LENGTH**2), (total - best) / (2 * _LENGTH**2 * (count - 1))
