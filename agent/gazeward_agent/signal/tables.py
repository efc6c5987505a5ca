"""Tables of rows in time order. Every extractor turns samples into such a table."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
# Column 0 is the time of the sample that completed the row, so a window is a slice.
Rows: TypeAlias = NDArray[np.float64]
Tables: TypeAlias = dict[str, Rows]  # one eye's, by name: the two below, and the matcher's own
EVENTS, STEPS = "events", "steps"

STEP_MS = 500.0


def stacked(recordings: Sequence[Rows]) -> Rows:
    """These tables as one. A single table is not copied."""
    return recordings[0] if len(recordings) == 1 else np.concatenate(recordings)


def between(rows: Rows, start_ms: float, end_ms: float) -> Rows:
    """The rows completed from `start_ms` up to, but not at, `end_ms`."""
    times_ms = rows[:, 0].data  # numpy's own search would copy the column
    return rows[bisect_left(times_ms, start_ms) : bisect_left(times_ms, end_ms)]


def during(tables: Tables, start_ms: float, end_ms: float = np.inf) -> Tables:
    return {name: between(rows, start_ms, end_ms) for name, rows in tables.items()}


def later(tables: Tables, by_ms: float) -> Tables:
    """A copy of the tables, with every row this much later."""
    moved = {name: rows.copy() for name, rows in tables.items()}
    for rows in moved.values():
        rows[:, 0] += by_ms
    return moved
