"""Encoded saccades, added up. Sums add up too, so no saccade is ever encoded twice.

Besides the sum of all of them there is one for each type: four sizes by four directions. A saccade
is shared between the types nearest to it.
"""

import numpy as np

from gazeward_agent.signal.tables import Floats, Rows
from gazeward_protocol.compiled import kernel, subroutine

# Columns of an encoded row, and of a sum of rows. TASK_WEIGHT multiplies UPRIGHT. WEIGHT multiplies
# LARGE, the embedding, and its squared length, under the focus, in POWER. SIZE and DIRECTION are
# the saccade's place among the types, and mean nothing in a sum.
WEIGHT, TASK_WEIGHT, UPRIGHT, LARGE, POWER, SIZE, DIRECTION, EMBEDDING = range(1, 9)

SIZES = DIRECTIONS = 4
TYPES = SIZES * DIRECTIONS
# The rows of a table of sums: one for each type, which holds only weight and embedding, and this.
ALL = TYPES


def total(rows: Rows) -> Floats:
    return np.asarray(rows.sum(axis=0))


def sums_of(rows: Rows) -> Floats:
    sums = np.zeros((TYPES + 1, rows.shape[1]))
    _sum(rows, sums)
    return sums


@kernel
def _sum(rows: Rows, sums: Floats) -> None:
    add_up(rows, sums)


@subroutine
def add_up(rows: Rows, sums: Floats) -> None:
    everything = sums[ALL]
    for row in rows:
        for column in range(len(row)):
            everything[column] += row[column]
        size, direction = min(int(row[SIZE]), SIZES - 2), int(row[DIRECTION])
        embedding = row[EMBEDDING:]
        for near_size in range(size, size + 2):
            for near_direction in range(direction, direction + 2):
                share = (1 - abs(row[SIZE] - near_size)) * (
                    1 - abs(row[DIRECTION] - near_direction)
                )
                own = sums[near_size * DIRECTIONS + near_direction % DIRECTIONS]
                own[WEIGHT] += share * row[WEIGHT]
                own_embedding = own[EMBEDDING:]
                for axis in range(len(embedding)):
                    own_embedding[axis] += share * embedding[axis]


@subroutine
def place_among_types(
    across_deg: float, up_deg: float, sizes_deg: tuple[float, float, float, float]
) -> tuple[float, float]:
    """A saccade's SIZE and DIRECTION. Whole numbers are the types themselves."""
    size_deg, size = np.sqrt(across_deg**2 + up_deg**2), 0.0
    for i in range(SIZES - 1):
        way = np.log(size_deg / sizes_deg[i]) / np.log(sizes_deg[i + 1] / sizes_deg[i])
        size += min(max(way, 0.0), 1.0)
    return size, (np.arctan2(up_deg, across_deg) / (2 * np.pi) + 1) * DIRECTIONS
