"""Encoded saccades, pooled and compared. Sums add up, so no saccade is ever encoded twice."""

import numpy as np

from gazeward_agent.compiled import kernel
from gazeward_agent.matchers.base import Floats, Rows

# Columns of an encoded row, and of a sum of rows. TASK_WEIGHT multiplies UPRIGHT; WEIGHT multiplies
# the embedding, and its squared length, under the focus, in POWER.
WEIGHT, TASK_WEIGHT, UPRIGHT, POWER, EMBEDDING = 1, 2, 3, 4, 5

# Columns of a comparison
AMOUNT, LIKENESS, NEARNESS, SCATTER, OTHER_TASK = range(MEASURES := 5)

# Reading is a few percent vertical, and jumping dots a third. Short windows vary by the first.
_SAME_TASK_TILT, _OTHER_TASK_TILT = 0.08, 0.22


def amount(rows: Rows) -> float:
    return float(rows[:, WEIGHT].sum())


@kernel
def total(rows: Rows) -> Floats:
    sums = np.zeros(rows.shape[1])
    for row in rows:
        for column in range(len(sums)):
            sums[column] += row[column]
    return sums


@kernel
def compare(a: Floats, b: Floats, focus: Floats, shared: float, out: Floats) -> None:
    """Fill in the measures for two sums.

    `focus` weighs the axes of a distance, and `shared` is the cosine that anyone would have.

    Likeness is the cosine about the population's centre. It is the sharper, but reads a shift that
    moves everyone as likeness. Nearness, from the distance, needs no centre. Scatter is how
    much single saccades differ within each side, which no distance can stay far below.
    """
    aa = ab = bb = apart = 0.0
    within = a[POWER] + b[POWER]
    for axis, weight in enumerate(focus):
        x, y = a[EMBEDDING + axis] / a[WEIGHT], b[EMBEDDING + axis] / b[WEIGHT]
        aa, ab, bb = aa + x * x, ab + x * y, bb + y * y
        apart += weight * (x - y) ** 2
        within -= weight * (a[WEIGHT] * x * x + b[WEIGHT] * y * y)
    tilt = abs(a[UPRIGHT] / a[TASK_WEIGHT] - b[UPRIGHT] / b[TASK_WEIGHT])
    other = (tilt - _SAME_TASK_TILT) / (_OTHER_TASK_TILT - _SAME_TASK_TILT)
    out[AMOUNT] = a[WEIGHT] * b[WEIGHT] / (a[WEIGHT] + b[WEIGHT])
    out[LIKENESS] = (ab / np.sqrt(aa * bb) - shared) / (1 - shared)
    out[NEARNESS] = -np.log(apart + 1e-6)
    out[SCATTER] = np.log(abs(within) / (a[WEIGHT] + b[WEIGHT]) + 1e-6)
    out[OTHER_TASK] = min(max(other, 0.0), 1.0)


@kernel
def rivals(sums: Floats, cohort: Floats, count: int) -> Floats:
    """The mean and SD of the cosines with the nearest of a cohort, one unit vector a column."""
    embedding = sums[EMBEDDING:]
    cosines = np.zeros(cohort.shape[1])
    for axis in range(len(embedding)):
        for member in range(len(cosines)):
            cosines[member] += embedding[axis] * cohort[axis, member]
    length = np.sqrt((embedding * embedding).sum())
    if not length > 0:
        return np.full(2, np.nan)
    nearest = np.partition(cosines / -length, count - 1)[:count]
    return np.array([-nearest.mean(), nearest.std() + 1e-3])


@kernel
def against_many(
    rows: Rows, enrolled: Floats, cohort: Floats, count: int, focus: Floats, shared: float
) -> Floats:
    """Measures for each enrolled row, which is a sum followed by its `rivals`.

    Likeness is given in SDs above each side's rivals, since resembling a common type says less.
    """
    sums = total(rows)
    own = rivals(sums, cohort, count)
    measures = np.empty((len(enrolled), MEASURES))
    for out, other in zip(measures, enrolled):  # noqa: B905 (numba's zip has no `strict`)
        compare(sums, other[:-2], focus, shared, out)
        out[LIKENESS] = (out[LIKENESS] - own[0]) / own[1] + (out[LIKENESS] - other[-2]) / other[-1]
    return measures


@kernel
def across_splits(
    rows: Rows, splits: Floats, enrolled: Floats, focus: Floats, shared: float
) -> Floats:
    """For each split, the measures of the recent rows against the earlier, then the enrolled."""
    everything = total(rows)
    measures = np.empty((len(splits), 2 * MEASURES - 1))
    for index in range(len(splits)):
        until, since = np.searchsorted(rows[:, 0], splits[index])
        recent = total(rows[since:])
        earlier = everything - (recent if until == since else total(rows[until:]))
        # The second comparison overwrites the first one's amount, which is not kept.
        compare(recent, enrolled[:-2], focus, shared, measures[index, MEASURES - 1 :])
        compare(recent, earlier, focus, shared, measures[index])
        if until == 0:
            measures[index] = np.nan
    return measures
