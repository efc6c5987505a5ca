"""Each site's own people as its cohort: what they share is removed, and the rest is compared."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal.tables import Floats
from gazeward_trainer.audit.pieces import EMBEDDED, LEVEL, SHAPE, SHAPE_TERMS, Pieces
from gazeward_trainer.datasets import Entry

MIN_PEOPLE = 4  # fewer do not show what strangers have in common on a set-up
_RIDGE = 20.0  # in saccade weight, about 15 s of reading
_WHITENING_PEOPLE, _WHITENING_FLOOR = 60.0, 2.0  # so that a small study is hardly whitened
_SCATTER_FLOOR = 2.0
_TINY = 1e-12
# The differences in the share of vertical movement within one task, and between two
_SAME_TASK_TILT, _OTHER_TASK_TILT = 0.12, 0.30


@dataclass(frozen=True, eq=False)
class Views:
    """Stretches of gaze, one a row, with what the cohort shares taken out."""

    directions: Floats  # unit vectors from the centre
    reliability: Floats  # the cosine with what endless gaze would give
    tilt: Floats  # the share of vertical movement, which tells tasks apart
    condition: NDArray[np.intp]  # one number for each data set, task and choice of eyes
    site: NDArray[np.intp]

    def __getitem__(self, rows: Sequence[int] | NDArray[np.intp] | slice) -> "Views":
        return Views(*(each[rows] for each in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Pairs:
    """Comparisons, in arrays of one shape."""

    cosine: Floats
    reliability: Floats  # the cosine to expect if nothing but chance differed
    unlike: Floats  # from 0 for one task, set-up and eye, to 1 for another

    def __getitem__(self, chosen: NDArray[np.bool_]) -> "Pairs":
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
        np.einsum("ij,ij->i", one.directions, other.directions),
        one.reliability * other.reliability,
        _other_task(abs(one.tilt - other.tilt)),
    )


def _other_task(tilt: Floats) -> Floats:
    return ((tilt - _SAME_TASK_TILT) / (_OTHER_TASK_TILT - _SAME_TASK_TILT)).clip(0, 1)


@dataclass(frozen=True, eq=False)
class RunningSums:
    """One file's pieces, added up from its start, so that any run of them is a difference."""

    sums: Floats  # the weight, and times that the LEVEL term and the offset from the centre
    scatter: float  # a run's mean is off by chance by a squared length of this over its weight
    usual_power: float  # the squared length of a usual file's offset
    condition: int
    site: int

    def inside(self, runs: NDArray[np.intp]) -> Views:
        """A view of each run, which is a row of (start, stop)."""
        return self._views(self.sums[runs[:, 1]] - self.sums[runs[:, 0]])

    def outside(self, runs: NDArray[np.intp]) -> Views:
        return self._views(self.sums[-1] - self.sums[runs[:, 1]] + self.sums[runs[:, 0]])

    def whole(self) -> Views:
        return self._views(self.sums[-1:])

    def _views(self, sums: Floats) -> Views:
        weight, offsets = sums[:, 0], sums[:, 2:]
        length = np.sqrt(np.einsum("ij,ij->i", offsets, offsets)) + _TINY
        # A brief, odd stretch lies far out, and is no surer for that.
        signal = np.minimum((length / weight) ** 2, self.usual_power)
        return Views(
            offsets / length[:, None],
            np.sqrt(signal / (signal + self.scatter / weight)),
            (1 - sums[:, 1] / weight) / 2,
            np.full(len(sums), self.condition),
            np.full(len(sums), self.site),
        )


class StudyCohort:
    """Removes what saccade size and direction explain, centres on each site, and whitens."""

    def __init__(self, entries: Sequence[Entry], files: Sequence[Pieces]) -> None:
        self._files = files
        products = sum((each.products for each in files), np.zeros(files[0].products.shape))
        self._slopes = np.linalg.solve(
            products[:, :SHAPE_TERMS] + _RIDGE * np.eye(SHAPE_TERMS), products[:, SHAPE_TERMS:]
        )
        totals = np.array([each.sums.sum(axis=0, dtype=np.float64) for each in files])
        means = self._unexplained(totals) / totals[:, :1]
        tasks = [(entry.dataset, entry.task) for entry in entries]
        self._conditions = numbered([(t, f.eyes) for t, f in zip(tasks, files, strict=True)])
        sizes = Counter(site for site, _ in {(entry.site, entry.person) for entry in entries})
        # Sites that are too small to be a cohort make one together.
        self._sites = numbered([e.site if sizes[e.site] >= MIN_PEOPLE else "" for e in entries])
        people = [entry.person for entry in entries]
        self._centres = _centres(means, people, [self._sites, numbered(tasks)])
        # First the axes on which one person's saccades scatter most, and then those on which many
        # files vary together, such as one of two trackers
        steady = _whitener(reduce(np.add, map(self._scatter, files)), _SCATTER_FLOOR)
        offsets = (means - self._centres) @ steady
        among = _whitener(
            offsets.T @ offsets, _WHITENING_PEOPLE / len(set(people)) + _WHITENING_FLOOR
        )
        self._whitener, powers = steady @ among, ((offsets @ among) ** 2).sum(axis=1)
        self._usual_powers = [np.median(powers[self._sites == s]) for s in np.unique(self._sites)]

    def sums(self, file: int) -> RunningSums:
        sums, site = self._files[file].sums.astype(np.float64), self._sites[file]
        weights = sums[:, :1]
        offsets = (self._unexplained(sums) - weights * self._centres[file]) @ self._whitener
        about_mean = offsets - weights * offsets.sum(axis=0) / weights.sum()
        running = np.zeros((len(sums) + 1, 2 + offsets.shape[1]))
        np.cumsum(np.hstack([weights, sums[:, [LEVEL]], offsets]), axis=0, out=running[1:])
        scatter = float((about_mean**2 / weights).sum()) / max(len(sums) - 1, 1)
        return RunningSums(
            running, scatter, self._usual_powers[site] + _TINY, self._conditions[file], site
        )

    def _scatter(self, file: Pieces) -> Floats:
        """How one person's gaze varies: the products of the steps from each piece to the next."""
        sums = file.sums.astype(np.float64)
        weights = sums[:, :1]
        steps = np.diff(self._unexplained(sums) / weights, axis=0) / np.sqrt(
            1 / weights[1:] + 1 / weights[:-1]
        )
        return np.asarray(steps.T @ steps)

    def _unexplained(self, sums: Floats) -> Floats:
        return sums[:, EMBEDDED] - sums[:, SHAPE] @ self._slopes


def numbered(keys: Sequence[Hashable]) -> NDArray[np.intp]:
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[key] for key in keys], np.intp)


def _centres(means: Floats, people: Sequence[str], groupings: Sequence[NDArray[np.intp]]) -> Floats:
    """For each file, the mean of its last group that has people enough. Each person counts once."""
    files = Counter(people)
    shares = np.array([1 / files[person] for person in people])
    centres = np.tile(np.average(means, 0, shares), (len(means), 1))
    for groups in groupings:
        for own in (np.flatnonzero(groups == group) for group in np.unique(groups)):
            if len({people[file] for file in own.tolist()}) >= MIN_PEOPLE:
                centres[own] = np.average(means[own], 0, shares[own])
    return centres


def _whitener(products: Floats, floor: float) -> Floats:
    """Shrinks the axes of most variance. A higher `floor` shrinks them less."""
    variances, axes = np.linalg.eigh(products)
    return np.asarray(axes / np.sqrt(variances / (variances.mean() + _TINY) + floor))
