"""A stream's distributions, kept sorted as its window rolls: a step changes only a few values."""

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.compiled import kernel, subroutine
from gazeward_agent.matchers.base import Template
from gazeward_agent.matchers.cemb.features import FeatureSet
from gazeward_agent.signal import columns as c
from gazeward_agent.signal.tables import Floats, Rows

_MOST_CHANGED = 24  # events; to sort afresh is quicker than to move more


class RollingDistributions:
    """Gives what `FeatureSet.distributions` does, for any rows of one stream."""

    def __init__(self, features: FeatureSet) -> None:
        self._features = features
        self._rows: Rows = np.empty((0, 0))
        self._template: Template = {}

    def __call__(self, rows: Rows) -> Template:
        old, (fixations, saccades) = self._rows, self._features.columns
        gone, kept = _overlap(old, rows)
        if kept and gone + len(rows) - kept <= _MOST_CHANGED:
            template, left, come = self._template, old[:gone], rows[kept:]
            self._template = {
                "fixations": _rolled(template["fixations"], left, come, c.FIXATION, fixations),
                "saccades": _rolled(template["saccades"], left, come, c.SACCADE, saccades),
            }
        else:
            self._template = self._features.distributions(rows)
        self._rows = rows
        return self._template


@kernel
def _overlap(old: Rows, new: Rows) -> tuple[int, int]:
    """How many old rows have gone, and how many begin the new ones; none unless all the rest do."""
    gone = 0
    while gone < len(old) and len(new) and old[gone, c.DONE_MS] < new[0, c.DONE_MS]:
        gone += 1
    kept = len(old) - gone
    if not 0 < kept <= len(new):
        return gone, 0
    for column in (c.DONE_MS, c.START_MS):
        if old[gone, column] != new[0, column] or old[-1, column] != new[kept - 1, column]:
            return gone, 0
    return gone, kept


@kernel
def _rolled(
    values: Floats, left: Rows, come: Rows, kind: int, columns: NDArray[np.int64]
) -> Floats:
    count = values.shape[1]
    for i in range(len(left)):
        count -= left[i, c.KIND] == kind
    for i in range(len(come)):
        count += come[i, c.KIND] == kind
    rolled, work = np.empty((len(columns), count)), np.empty(values.shape[1] + len(come))
    for feature in range(len(columns)):
        own, out, size = values[feature], rolled[feature], values.shape[1]
        for j in range(size):
            work[j] = own[j]
        for i in range(len(left)):
            if left[i, c.KIND] == kind:
                value, size = left[i, columns[feature]], size - 1
                rest = work[_below(work, size, value) : size + 1]
                for j in range(len(rest) - 1):
                    rest[j] = rest[j + 1]
        for i in range(len(come)):
            if come[i, c.KIND] == kind:
                value = come[i, columns[feature]]
                rest, size = work[_below(work, size, value) : size + 1], size + 1
                for j in range(len(rest)):
                    rest[j], value = value, rest[j]
        for j in range(count):
            out[j] = work[j]
    return rolled


@subroutine
def _below(values: Floats, size: int, value: float) -> int:
    """Counting them all at once is quicker than a search that the processor cannot foresee."""
    count = 0
    for i in range(size):
        count += values[i] < value
    return count
