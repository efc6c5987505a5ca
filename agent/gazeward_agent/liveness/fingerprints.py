"""Takes and compares fingerprints: the tremor and noise around a landmark, which never recur.

A print needs a third of a second of gaze and 64 bytes. So it finds copies that are too short to be
aligned, or too old to be on the tape.
"""

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.liveness.movement import Moves, Tape, X, Y
from gazeward_agent.signal.arithmetic import median
from gazeward_agent.signal.tables import Floats
from gazeward_protocol.compiled import allocating, kernel, subroutine

# One print a column, x above y, so that a search runs along the rows.
Fingerprints = NDArray[np.int8]

# Ticks from the landmark. The move itself is left out, since one person's saccades are alike.
_OFFSETS = np.r_[-37:-6:2, 9:40:2]
_POINTS = len(_OFFSETS)
PRINT_BYTES = 2 * _POINTS
_REACH_TICKS = int(_OFFSETS[-1]) + 3
_OUTLIER = 3.0  # times the median; larger changes are saccades or their wobble, and fade out
_LENGTH = 120  # of each axis, so that their products fit 16 bits
_LEAST_POINTS = 20
_ROUNDING_DEG = 1e-4  # changes below this are arithmetic, as in a stretch that was interpolated
# Among n others, a live print seldom finds a likeness above the first plus log n times the second.
_CHANCE, _CHANCE_GROWTH = 0.5, 0.022
_CERTAIN = 0.97
_USUAL, _HUM = 0.2, 3.0  # the mean likeness of live prints, and what more than that adds to chance
_LEAST_KNOWN = 4
_ROWS_A_PASS = 8  # the compiler unrolls them, and the sums are stored less often


def to_bytes(prints: Fingerprints) -> bytes:
    """One print after another, each axis turned to start upwards.

    Matching ignores an axis's sign, which would tell the way that the eye had moved.
    """
    axes = prints.T.reshape(-1, _POINTS)
    leading = axes[np.arange(len(axes)), (axes != 0).argmax(axis=1)]
    return bytes((axes * np.sign(leading)[:, None]).tobytes())


def from_bytes(content: bytes) -> Fingerprints:
    """The prints in `content`, less any that damage has made so long as to match anything."""
    count = len(content) // PRINT_BYTES
    axes = np.frombuffer(content, np.int8, count * PRINT_BYTES).reshape(count, 2, _POINTS)
    squares = np.einsum("pai,pai->pa", axes, axes, dtype=np.int32)
    sound = (squares <= (_LENGTH + np.sqrt(_POINTS) / 2) ** 2).all(axis=1)  # allowing for rounding
    return np.array(axes[sound].reshape(-1, PRINT_BYTES).T, np.int8, order="C")


@kernel
def take(tape: Tape, own_ticks: int, new_ticks: int) -> Fingerprints:
    """The prints that the tape's last `new_ticks` complete, if they lie in its last `own_ticks`."""
    moves, _, landmarks = tape
    until = len(moves) - _REACH_TICKS
    since = max(until - new_ticks, len(moves) - own_ticks + _REACH_TICKS)
    first = stop = len(landmarks)
    while first and landmarks[first - 1, 0] >= since:
        first -= 1
        stop -= landmarks[first, 0] >= until
    prints = np.empty((2 * _POINTS, stop - first), np.int8)
    changes, work = np.empty((2, _POINTS)), np.empty((2, _POINTS + 2))
    for column in range(stop - first):
        _find_changes(moves, landmarks[first + column, 0], changes, work[0])
        _press(changes, work[0], work[1], prints, column)
    return prints


@subroutine
def _find_changes(moves: Moves, at: float, changes: Floats, sizes: Floats) -> None:
    """How each axis's movement changes at each offset, over its median, so that gain drops out."""
    part = at - int(at)
    for axis in range(2):
        own, seen = changes[axis], 0
        for point in range(_POINTS):
            near = moves[int(at) + _OFFSETS[point] - 1 :]
            change = (1 - part) * (near[2, axis] - near[0, axis])
            change += part * (near[3, axis] - near[1, axis])
            own[point], sizes[seen] = change, abs(change)
            seen += not np.isnan(change)
        usual = median(sizes[:seen]) if seen >= _LEAST_POINTS else 0.0
        scale = 1 / usual if usual > _ROUNDING_DEG else np.nan
        for point in range(_POINTS):
            own[point] *= scale


@subroutine
def _press(changes: Floats, squares: Floats, faded: Floats, out: Fingerprints, column: int) -> None:
    """Fade out whatever is beside a large change, and give each axis one length. NaN becomes 0."""
    squares[0] = squares[_POINTS + 1] = 0.0
    for point in range(_POINTS):
        x, y = changes[X, point] ** 2, changes[Y, point] ** 2
        squares[point + 1] = max(x if x > 0 else 0.0, y if y > 0 else 0.0)
    for axis in range(2):
        seen, total, power = 0, 0.0, 1e-12
        for point in range(_POINTS):
            near = max(squares[point], squares[point + 1], squares[point + 2])
            faded[point] = changes[axis, point] / (_OUTLIER**2 + near)
        for point in range(_POINTS):
            if not np.isnan(faded[point]):
                seen, total = seen + 1, total + faded[point]
        for point in range(_POINTS):
            faded[point] = 0.0 if np.isnan(faded[point]) else faded[point] - total / seen
            power += faded[point] ** 2
        scale = _LENGTH / np.sqrt(power)
        for point in range(_POINTS):
            out[axis * _POINTS + point, column] = np.rint(scale * faded[point])


@subroutine
def keep(new: Fingerprints, ring: Fingerprints, taken: int) -> int:
    """Write the new prints after the `taken` so far, over the oldest. Returns the new total."""
    for column in range(new.shape[1]):
        place, taken = taken % ring.shape[1], taken + 1
        for row in range(len(new)):
            ring[row, place] = new[row, column]
    return taken


@allocating
def beyond_chance(new: Fingerprints, known: Fingerprints, count: int) -> float:
    """How much better than chance the new prints match the first `count` known, in Fisher's z."""
    if count < _LEAST_KNOWN:
        return 0.0
    total = 0.0
    for column in range(new.shape[1]):
        best, others = _likeness(new, column, known, count)
        # A hum or a tremor is like every print. A copy is like one.
        chance = _CHANCE + _CHANCE_GROWTH * np.log(count) + _HUM * max(others - _USUAL, 0.0)
        best = min(best, _CERTAIN)
        if best > chance:
            total += np.arctanh(best) - np.arctanh(chance)
    return total


@allocating
def _likeness(
    new: Fingerprints, column: int, known: Fingerprints, count: int
) -> tuple[float, float]:
    """The two axes' mean correlation, whatever their signs: with the closest, and with the rest."""
    products, one = np.empty((2, count), np.int16), np.empty(len(new), np.int8)
    for i in range(count):
        products[X, i] = products[Y, i] = 0
    for row in range(len(new)):
        one[row] = new[row, column]
    for row in range(0, 2 * _POINTS, _ROWS_A_PASS):
        weights, rows, sums = one[row:], known[row:], products[row // _POINTS]
        for i in range(count):
            product = sums[i]
            for k in range(_ROWS_A_PASS):
                product += weights[k] * rows[k, i]
            sums[i] = product
    best = total = np.int32(0)
    for i in range(count):
        likeness = np.int32(abs(products[X, i]) + abs(products[Y, i]))
        best, total = max(best, likeness), np.int32(total + likeness)
    return best / (2 * _LENGTH**2), (total - best) / (2 * _LENGTH**2 * (count - 1))
