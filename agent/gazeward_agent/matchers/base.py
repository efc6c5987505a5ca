"""What every matcher provides."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal.trace import Trace

Floats: TypeAlias = NDArray[np.float64]
# One observation a row. Column 0 is the time of the sample that completed the row, so rows are in
# time order, and a window is a slice. The other columns are the matcher's own.
Rows: TypeAlias = NDArray[np.float64]
# Plain arrays, so that a template is cached without pickling.
Template: TypeAlias = dict[str, NDArray[np.float64]]


class Extractor(Protocol):
    """Stage 1, for one stream. Nothing in it is fitted, so its rows can be cached."""

    def push(self, trace: Trace) -> Rows:
        """The rows that these samples complete, the same however the stream is cut."""
        ...


class Matcher(Protocol):
    """Stage 2."""

    def extractor(self, rate_hz: float) -> Extractor: ...

    def encode(self, rows: Rows) -> Rows:
        """Apply what was fitted to each extracted row by itself, keeping column 0."""
        ...

    def template(self, recordings: Sequence[Rows]) -> Template:
        """Summarise one person's encoded rows."""
        ...

    def compare(self, probe: Template, templates: Sequence[Template]) -> Floats:
        """A score for each template: higher is more alike, NaN if there is too little to judge."""
        ...


def stacked(recordings: Sequence[Rows]) -> Rows:
    """One table of one or more. A live window is one, and is not copied."""
    return recordings[0] if len(recordings) == 1 else np.vstack(recordings)


def between(rows: Rows, start_ms: float, end_ms: float) -> Rows:
    """The rows completed from `start_ms` up to, but not at, `end_ms`."""
    first, last = np.searchsorted(rows[:, 0], (start_ms, end_ms))
    return rows[first:last]
