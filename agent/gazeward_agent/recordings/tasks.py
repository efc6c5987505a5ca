"""What a person is doing, as far as the sizes and directions of their saccades show it."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers.extraction import Extracted, best_tables
from gazeward_agent.matchers.learned.matcher import Pooling
from gazeward_agent.matchers.learned.pooling import DIRECTIONS, TYPES, place_among_types
from gazeward_agent.signal.columns import AMPLITUDE_X, AMPLITUDE_Y, KIND, SACCADE
from gazeward_agent.signal.tables import EVENTS, Floats, Rows
from gazeward_protocol.compiled import kernel

_SMALL_DEG = 2.0  # smaller saccades are mostly corrections, which say little of the task
_SAME_UPRIGHT, _SAME_SIZE_RATIO = 0.15, 2.0


def saccade_types(recordings: Iterable[Extracted]) -> list[int]:
    """How many saccades are nearest to each of the types by which the matcher compares gaze."""
    counts = np.zeros(TYPES, np.int64)
    for each in recordings:
        _count_types(best_tables(each)[EVENTS], Pooling().sizes_deg, counts)
    return list(counts.tolist())


@kernel
def _count_types(
    events: Rows, sizes_deg: tuple[float, float, float, float], counts: NDArray[np.int64]
) -> None:
    for row in events:
        if row[KIND] == SACCADE and (row[AMPLITUDE_X] or row[AMPLITUDE_Y]):
            size, direction = place_among_types(row[AMPLITUDE_X], row[AMPLITUDE_Y], sizes_deg)
            counts[round(size) * DIRECTIONS + round(direction) % DIRECTIONS] += 1


def overlap(types: Floats, others: Floats) -> float:
    """From 0, with no type in common, to 1 for the same shares (Bhattacharyya's coefficient)."""
    return float(np.sqrt(types * others / max(types.sum() * others.sum(), 1)).sum())


class Activity(NamedTuple):
    """What a person is doing, as far as their saccades show it."""

    upright: float  # the share of movement that is vertical: 0.03 in reading, a third for dots
    size_deg: float

    @classmethod
    def of(cls, extracted: Extracted) -> "Activity":
        events = best_tables(extracted)[EVENTS]
        x_deg, y_deg = events[events[:, KIND] == SACCADE][:, [AMPLITUDE_X, AMPLITUDE_Y]].T
        if not len(sizes_deg := np.hypot(x_deg, y_deg)):
            return cls(math.nan, math.nan)
        weights = 1 / (sizes_deg**2 + _SMALL_DEG**2)
        upright = (weights @ y_deg**2) / (weights @ sizes_deg**2)
        return cls(float(upright), float(np.median(sizes_deg)))

    def is_like(self, other: "Activity") -> bool:
        small_deg, large_deg = sorted([self.size_deg, other.size_deg])
        alike = abs(self.upright - other.upright) < _SAME_UPRIGHT
        return alike and large_deg < _SAME_SIZE_RATIO * small_deg
