"""Finds the place on a tape that the last moments of gaze are likeliest to be a copy of.

These searches see minutes of landmarks at every step. So they avoid branches, which the processor
cannot foresee, and use unsigned indices, which spare numba's test for an index from the end.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.liveness.movement import PEAK_REACH, Landmarks, Sizes
from gazeward_agent.signal.tables import Floats
from gazeward_protocol.compiled import allocating, subroutine

# (offset, speed): live tick t is the source's tick offset + speed * t. NaN if none is plausible.
Alignment: TypeAlias = tuple[float, float]

# The rows of a table of alignments to try. _SIZE is that of the move under the first mark.
_OFFSET, _SPEED, _SIZE = range(3)
_AT_ONCE = 128  # alignments, so that their part of the source stays in the processor's cache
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
        shortlist[np.uint64(count)], there = j, source[_place(landmarks[j, 0] + apart, source)]
        count += _plausible(first_size, landmarks[j, 1], second_size, there)

    tried = np.empty((3, count))
    for i in range(count):
        at, size = landmarks[shortlist[i], 0], landmarks[shortlist[i], 1]
        tried[_OFFSET, i], tried[_SPEED, i], tried[_SIZE, i] = at - marks[0, 0], 1.0, size
    return _best(marks, source, tried)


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
    tried = np.empty((3, len(pairs)))
    for i in range(len(pairs)):
        at, size = landmarks[pairs[i, 0], 0], landmarks[pairs[i, 0], 1]
        speed = (landmarks[pairs[i, 1], 0] - at) / apart
        tried[_OFFSET, i], tried[_SPEED, i], tried[_SIZE, i] = at - speed * marks[0, 0], speed, size
    return _best(marks, source, tried)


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
def _place(tick: float, source: Sizes) -> np.uint32:
    return np.uint32(np.int32(min(max(tick, 0.0), len(source) - 1.0)))


@allocating
def _best(marks: Landmarks, source: Sizes, tried: Floats) -> Alignment:
    """The alignment under which the source misses the later marks least, by up to 1 for each."""
    best, lowest = (np.nan, 1.0), np.inf
    places, gains = np.empty(_AT_ONCE, np.uint32), np.empty(_AT_ONCE)
    found, costs = np.empty(_AT_ONCE, np.float32), np.empty(_AT_ONCE)
    for start in range(0, tried.shape[1], _AT_ONCE):
        offsets, speeds, sizes = tried[_OFFSET, start:], tried[_SPEED, start:], tried[_SIZE, start:]
        count = min(len(sizes), _AT_ONCE)
        for i in range(count):
            gains[i], costs[i] = marks[0, 1] / sizes[i], 0.0
        for mark in range(1, len(marks)):
            at, size = marks[mark, 0], marks[mark, 1]
            for i in range(count):  # in three loops, of which two work on many numbers at once
                places[i] = _place(offsets[i] + speeds[i] * at + 0.5, source)
            for i in range(count):
                found[i] = source[places[i]]
            for i in range(count):
                expected = gains[i] * found[i]
                miss = abs(size - expected) / (size + expected + 3 * _NOISE_DEG)
                costs[i] += miss if miss < 1 else 1.0  # NaN too
        for i in range(count):
            if costs[i] < lowest:
                best, lowest = (offsets[i], speeds[i]), costs[i]
    return best
