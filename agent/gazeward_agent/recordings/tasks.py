"""What a person is doing, as far as the sizes and directions of their saccades show it."""

from collections.abc import Iterable

import numpy as np

from gazeward_agent.matchers.extraction import Extracted, best_tables
from gazeward_agent.matchers.learned.matcher import Pooling
from gazeward_agent.matchers.learned.pooling import DIRECTIONS, TYPES, place_among_types
from gazeward_agent.signal.columns import AMPLITUDE_X, AMPLITUDE_Y, KIND, SACCADE
from gazeward_agent.signal.tables import EVENTS, Floats


def saccade_types(recordings: Iterable[Extracted]) -> list[int]:
    """How many saccades are nearest to each of the types by which the matcher compares gaze."""
    counts, sizes_deg = [0] * TYPES, Pooling().sizes_deg
    for events in (best_tables(each)[EVENTS] for each in recordings):
        for x_deg, y_deg in events[events[:, KIND] == SACCADE][:, [AMPLITUDE_X, AMPLITUDE_Y]]:
            if x_deg or y_deg:
                size, direction = map(round, place_among_types(x_deg, y_deg, sizes_deg))
                counts[size * DIRECTIONS + direction % DIRECTIONS] += 1
    return counts


def overlap(types: Floats, others: Floats) -> float:
    """From 0, with no type in common, to 1 for the same shares (Bhattacharyya's coefficient)."""
    return float(np.sqrt(types * others / max(types.sum() * others.sum(), 1)).sum())
