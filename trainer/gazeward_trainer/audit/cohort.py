"""The study's own people as the cohort: what they share is removed, and the rest is compared."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal.tables import Floats
from gazeward_trainer.audit.pieces import EMBEDDED, LEVEL, SHAPE, SHAPE_TERMS, Pieces
from gazeward_trainer.datasets import Entry

_RIDGE = 20.0  # in saccade weight, about 15 s of reading
_WHITENING_PEOPLE, _WHITENING_FLOOR = 60.0, 2.0  # so that a small study is hardly whitened
_TINY = 1e-12
_CENTRE_PEOPLE = 4  # a task with fewer takes the whole study's centre
# The differences in the share of vertical movement within one task, and between two
_SAME_TASK_TILT, _OTHER_TASK_TILT = 0.12, 0.30


@dataclass(frozen=True, eq=False)
class Views:
    """Stretches of gaze, one a row, as the study sees them."""

    directions: Floats  # unit vectors from the centre
    reliability: Floats  # the cosine with what endless gaze would give
    tilt: Floats  # the share of vertical movement, which tells tasks apart
    condition: NDArray[np.intp]  # one number for each data set, task and choice of eyes

    def __getitem__(self, rows: Sequence[int] | NDArray[np.intp] | slice) -> "Views":
        return Views(*(each[rows] for each in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Pairs:
    """Comparisons, in arrays of one shape."""

    cosine: Floats
    reliability: Floats  # the cosine to expect if nothing but chance differed
    unlike: Floats  # from 0 for one task, set-up and eye, to 1 for another

    def __getitem__(self, chosen: NDArray[np.bool_] | tuple[NDArray[np.intp], ...]) -> "Pairs":
        return Pairs(*(each[chosen] for each in vars(self).values()))


def joined(views: Sequence[Views]) -> Views:
    return Views(*map(np.concatenate, zip(*(vars(each).values() for each in views), strict=True)))


def compare(rows: Views, columns: Views) -> Pairs:
    tilt = abs(rows.tilt[:, None] - columns.tilt)
    return Pairs(
        rows.directions @ columns.directions.T,
        np.outer(rows.reliability, columns.reliability),
        np.maximum(_other_task(tilt), rows.condition[:, None] != columns.condition),
    )


def compare_in_step(one: Views, other: Views) -> Pairs:
    """Each row with its own counterpart from the same file."""
    return Pairs(
        (one.directions * other.directions).sum(axis=1),
        one.reliability * other.reliability,
        _other_task(abs(one.tilt - other.tilt)),
    )


def _other_task(tilt: Floats) -> Floats:
    return ((tilt - _SAME_TASK_TILT) / (_OTHER_TASK_TILT - _SAME_TASK_TILT)).clip(0, 1)


class Cohort:
    """Removes what saccade size and direction explain, centres on the study, and whitens."""

    def __init__(self, entries: Sequence[Entry], files: Sequence[Pieces]) -> None:
        self.files = files
        products = np.sum([each.products for each in files], axis=0)
        self._slopes = np.linalg.solve(
            products[:, :SHAPE_TERMS] + _RIDGE * np.eye(SHAPE_TERMS), products[:, SHAPE_TERMS:]
        )
        totals = np.array([each.sums.sum(axis=0, dtype=np.float64) for each in files])
        means = self._unexplained(totals) / totals[:, :1]
        tasks = [(entry.dataset, entry.task) for entry in entries]
        self._conditions = numbered([(t, f.eyes) for t, f in zip(tasks, files, strict=True)])
        self._centres = _centres(means, [entry.person for entry in entries], numbered(tasks))
        self._whitener = _whitener(means - self._centres, len({e.person for e in entries}))
        whitened = (means - self._centres) @ self._whitener
        self._usual_power = np.median((whitened**2).sum(axis=1)) + _TINY

    def offsets(self, file: int) -> tuple[Floats, Floats, float]:
        """Each piece's weight, and that times its offset from the centre; and their scatter.

        The mean of pieces is off by chance by a squared length of the scatter over their weight.
        """
        sums = self.files[file].sums.astype(np.float64)
        weights = sums[:, :1]
        offsets = (self._unexplained(sums) - weights * self._centres[file]) @ self._whitener
        about_mean = offsets - weights * offsets.sum(axis=0) / weights.sum()
        scatter = (about_mean**2 / weights).sum() / max(len(sums) - 1, 1)
        return weights[:, 0], offsets, float(scatter)

    def views(self, file: int, chosen: NDArray[np.bool_] | None = None) -> Views:
        """A view for each row of `chosen` pieces, or one of the whole file."""
        weights, offsets, scatter = self.offsets(file)
        chosen = np.ones((1, len(weights)), bool) if chosen is None else chosen
        weight = chosen @ weights
        means = chosen @ offsets / weight[:, None]
        power = (means**2).sum(axis=1) + _TINY
        # A brief, odd stretch lies far out, and is no surer for that.
        signal = np.minimum(power, self._usual_power)
        return Views(
            means / np.sqrt(power)[:, None],
            np.sqrt(signal / (signal + scatter / weight)),
            (1 - chosen @ self.files[file].sums[:, LEVEL] / weight) / 2,
            np.full(len(chosen), self._conditions[file]),
        )

    def _unexplained(self, sums: Floats) -> Floats:
        return sums[:, EMBEDDED] - sums[:, SHAPE] @ self._slopes


def numbered(keys: Sequence[Hashable]) -> NDArray[np.intp]:
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[key] for key in keys], np.intp)


def _centres(means: Floats, people: Sequence[str], tasks: NDArray[np.intp]) -> Floats:
    """For each file, its task's mean. Each person counts once, however many files they have."""
    files = Counter(people)
    shares = np.array([1 / files[person] for person in people])
    centres = np.tile(np.average(means, 0, shares), (len(means), 1))
    for task in np.unique(tasks):
        own = np.flatnonzero(tasks == task)
        if len({people[file] for file in own.tolist()}) >= _CENTRE_PEOPLE:
            centres[own] = np.average(means[own], 0, shares[own])
    return centres


def _whitener(offsets: Floats, people: int) -> Floats:
    """Shrinks the axes along which many files vary together, such as one of two trackers."""
    variances, axes = np.linalg.eigh(offsets.T @ offsets)
    shrinkage = _WHITENING_PEOPLE / people + _WHITENING_FLOOR
    return np.asarray(axes / np.sqrt(variances / (variances.mean() + _TINY) + shrinkage))
