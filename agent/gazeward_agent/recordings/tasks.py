"""What a person is doing, as far as the sizes and directions of their saccades show it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers.extraction import Extracted, best_tables
from gazeward_agent.matchers.learned.matcher import Pooling
from gazeward_agent.matchers.learned.pooling import DIRECTIONS, TYPES, place_among_types
from gazeward_agent.signal.columns import AMPLITUDE_X, AMPLITUDE_Y, KIND, SACCADE
from gazeward_agent.signal.tables import EVENTS, Floats, Rows
from gazeward_protocol.compiled import kernel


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
