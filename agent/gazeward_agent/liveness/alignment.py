"""Finds the place on a tape that the last moments of gaze are likeliest to be a copy of.

These searches see minutes of landmarks at every step. So they avoid branches, which the processor
cannot foresee, and use unsigned indices, which spare numba's test for an index from the end.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.compiled import allocating, subroutine
from gazeward_agent.liveness.movement import PEAK_REACH, Landmarks, Sizes

# (offset, speed): live tick t is the source's tick offset + speed * t. NaN if none is plausible.
Alignment: TypeAlias = tuple[float, float]

_MARKS = 6
_MOST_GAIN = 4.0
_MOST_SPEED_CHANGE = 0.25
# Two moves are alike if they differ by less than this share of their sum, plus what noise adds.
_LIKE_SHARE, _NOISE_DEG = 0.15, 0.1


@allocating
def largest_since(landmarks: Landmarks, tick: int) -> Landmarks:
    """The few largest landmarks from `tick` on, the largest first: the marks to look for."""
    marks = np.empty((_MARKS, 2))
    for k in range(_MARKS):
        marks[k, 0] = marks[k, 1] = 0.0
    i = len(landmarks) - 1
    while i >= 0 and landmarks[i, 0] >= tick:
        at, size = landmarks[i, 0], landmarks[i, 1]
        for k in range(_MARKS):
            if size > marks[k, 1]:
                marks[k, 0], at = at, marks[k, 0]
                marks[k, 1], size = size, marks[k, 1]
        i -= 1
    return marks[: len(landmarks) - 1 - i]


@allocating
def at_same_speed(marks: Landmarks, source: Sizes, landmarks: Landmarks) -> Alignment:
    """Lay the first mark on each landmark, and see where the others fall best."""
    first_size, second_size = marks[0, 1], marks[1, 1]
    apart = marks[1, 0] - marks[0, 0] + 0.5
    shortlist, count = np.empty(len(landmarks), np.uint32), 0
    for j in range(len(landmarks)):
        shortlist[np.uint64(count)], there = j, _size_at(source, landmarks[j, 0] + apart)
        count += _plausible(first_size, landmarks[j, 1], second_size, there)

    best, lowest = np.nan, np.inf
    for j in shortlist[:count]:
        offset = landmarks[j, 0] - marks[0, 0]
        cost = _cost(marks, source, (offset, 1.0), first_size / landmarks[j, 1])
        if cost < lowest:
            best, lowest = offset, cost
    return best, 1.0


@allocating
def at_other_speeds(marks: Landmarks, source: Sizes, landmarks: Landmarks) -> Alignment:
    """Lay two marks on each pair of landmarks that is about as far apart."""
    # A large mark far from the first fixes the speed best.
    other, most = 0, 0.0
    for i in range(len(marks)):
        lever = abs(marks[i, 0] - marks[0, 0]) * marks[i, 1]
        if lever > most:
            other, most = i, lever
    apart = marks[other, 0] - marks[0, 0]
    reach = _MOST_SPEED_CHANGE * abs(apart)

    pairs = _pairs(landmarks, apart - reach, apart + reach, marks[0, 1], marks[other, 1])
    best, lowest = (np.nan, 1.0), np.inf
    for pair in range(len(pairs)):
        at, size = landmarks[pairs[pair, 0], 0], landmarks[pairs[pair, 0], 1]
        speed = (landmarks[pairs[pair, 1], 0] - at) / apart
        alignment = at - speed * marks[0, 0], speed
        cost = _cost(marks, source, alignment, marks[0, 1] / size)
        if cost < lowest:
            best, lowest = alignment, cost
    return best


@allocating
def _pairs(
    landmarks: Landmarks, least: float, most: float, size: float, other_size: float
) -> NDArray[np.uint32]:
    """The plausible pairs that are so many ticks apart."""
    partners = int((most - least) / PEAK_REACH) + 2  # at most
    pairs = np.empty((len(landmarks) * partners + 1, 2), np.uint32)
    count = nearest = np.uint64(0)
    one, end = np.uint64(1), np.uint64(len(landmarks))
    for j in range(len(landmarks)):
        at, own = landmarks[j, 0], landmarks[j, 1]
        if not _within_gain(size, own):
            continue
        while nearest < end and landmarks[nearest, 0] < at + least:
            nearest += one
        k = nearest
        while k < end and landmarks[k, 0] <= at + most:
            pairs[count, 0], pairs[count, 1] = j, k
            count += np.uint64(_plausible(size, own, other_size, landmarks[k, 1]))
            k += one
    return pairs[:count]


@subroutine
def _within_gain(live: float, source: float) -> bool:
    return (live < _MOST_GAIN * source) & (source < _MOST_GAIN * live)


@subroutine
def _plausible(live: float, source: float, other_live: float, other_source: float) -> bool:
    """Whether one gain could turn both of the source's moves into the live ones."""
    seen, expected = other_live * source, other_source * live
    alike = abs(seen - expected) < _LIKE_SHARE * (seen + expected) + _NOISE_DEG * source
    return _within_gain(live, source) & alike


@subroutine
def _size_at(source: Sizes, tick: float) -> float:
    size: float = source[np.uint64(min(max(int(tick), 0), len(source) - 1))]
    return size


@subroutine
def _cost(marks: Landmarks, source: Sizes, alignment: Alignment, gain: float) -> float:
    """How badly the source misses the later marks: up to 1 for each."""
    cost = 0.0
    for i in range(1, len(marks)):
        expected = gain * _size_at(source, alignment[0] + alignment[1] * marks[i, 0] + 0.5)
        miss = abs(marks[i, 1] - expected) / (marks[i, 1] + expected + 3 * _NOISE_DEG)
        cost += miss if miss < 1 else 1.0  # NaN too
    return cost
