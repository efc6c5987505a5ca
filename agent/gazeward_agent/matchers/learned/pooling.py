"""Encoded saccades, pooled and compared. Sums add up, so no saccade is ever encoded twice."""

import numpy as np

from gazeward_agent.compiled import kernel, subroutine, summing
from gazeward_agent.signal.arithmetic import dot
from gazeward_agent.signal.tables import Floats, Rows

# Columns of an encoded row, and of a sum of rows. TASK_WEIGHT multiplies UPRIGHT. WEIGHT multiplies
# LARGE, the embedding, and its squared length, under the focus, in POWER.
WEIGHT, TASK_WEIGHT, UPRIGHT, LARGE, POWER, EMBEDDING = range(1, 7)

# Columns of a comparison; docs/how-it-works.md explains them.
(
    AMOUNT,
    COSINE,
    CENTRED_COSINE,
    NEARNESS,
    CROSS_TASK_COSINE,
    SCATTER,
    OTHER_TASK,
    NEAREST_TWIN,
    OWN_NEAREST_TWIN,
    OWN_SIZE,
) = range(MEASURES := 10)

_TINY = 1e-6


def total(rows: Rows) -> Floats:
    sums = np.zeros(rows.shape[1])
    _add_up(rows, sums)
    return sums


@kernel
def _add_up(rows: Rows, sums: Floats) -> None:
    for row in rows:
        for column in range(len(sums)):
            sums[column] += row[column]


@kernel
def compare(
    probe: Floats,
    own: Floats,
    twins: Floats,
    focus: Floats,
    tilts: tuple[float, float],
    out: Floats,
) -> None:
    """Fill in the measures for two sums.

    `twins` holds the centre of the enrolment's twins, and then each as a unit vector. `focus`
    weighs the axes of a distance.
    """
    x, y, centre = probe[EMBEDDING:], own[EMBEDDING:], twins[0]
    per_x, per_y = 1 / probe[WEIGHT], 1 / own[WEIGHT]
    xx, xy, yy = dot(x, x) * per_x**2, dot(x, y) * per_x * per_y, dot(y, y) * per_y**2
    xc, yc, cc = dot(x, centre) * per_x, dot(y, centre) * per_y, dot(centre, centre)
    x_centred, y_centred = xx - 2 * xc + cc + _TINY, yy - 2 * yc + cc + _TINY
    apart, within = _distances(probe, own, focus)
    tilt = abs(probe[UPRIGHT] / probe[TASK_WEIGHT] - own[UPRIGHT] / own[TASK_WEIGHT])
    other_task = (tilt - tilts[0]) / (tilts[1] - tilts[0])
    out[AMOUNT] = probe[WEIGHT] * own[WEIGHT] / (probe[WEIGHT] + own[WEIGHT])
    out[COSINE] = xy / np.sqrt(xx * yy)
    out[CENTRED_COSINE] = (xy - xc - yc + cc) / np.sqrt(x_centred * y_centred)
    out[NEARNESS] = -np.log(apart + _TINY)
    out[SCATTER] = np.log(abs(within) / (probe[WEIGHT] + own[WEIGHT]) + _TINY)
    out[OTHER_TASK] = min(max(other_task, 0.0), 1.0)
    out[CROSS_TASK_COSINE] = out[OTHER_TASK] * out[COSINE]
    out[NEAREST_TWIN] = _nearest(x, twins) * per_x / np.sqrt(xx)
    out[OWN_NEAREST_TWIN] = _nearest(y, twins) * per_y / np.sqrt(yy)
    out[OWN_SIZE] = own[LARGE] / own[WEIGHT]


@summing
def _distances(probe: Floats, own: Floats, focus: Floats) -> tuple[float, float]:
    """Under the focus: the squared distance between the means, and the scatter about them."""
    x, y, per_x, per_y = probe[EMBEDDING:], own[EMBEDDING:], 1 / probe[WEIGHT], 1 / own[WEIGHT]
    apart = about = 0.0
    for axis in range(len(focus)):
        apart += focus[axis] * (x[axis] * per_x - y[axis] * per_y) ** 2
        about += focus[axis] * (x[axis] ** 2 * per_x + y[axis] ** 2 * per_y)
    return apart, probe[POWER] + own[POWER] - about


@subroutine
def _nearest(embedding: Floats, twins: Floats) -> float:
    best = -np.inf
    for index in range(1, len(twins)):
        best = max(best, dot(embedding, twins[index]))
    return best


@kernel
def across_moments(
    rows: Rows,
    moments_ms: Floats,
    enrolled: Floats,
    twins: Floats,
    focus: Floats,
    tilts: tuple[float, float],
) -> Floats:
    """For each moment, in order, the measures of the rows since against those before it.

    Those against the enrolled sum follow or, if that is empty, the same again.
    """
    sums, measures = np.empty((3, rows.shape[1])), np.empty((len(moments_ms), 2 * MEASURES - 1))
    everything, recent, earlier, cut = sums[0], sums[1], sums[2], len(rows)
    for column in range(len(recent)):
        everything[column] = recent[column] = 0.0
    _add_up(rows, everything)
    for index in range(len(moments_ms) - 1, -1, -1):
        stop, out = cut, measures[index]
        while cut and rows[cut - 1, 0] >= moments_ms[index]:
            cut -= 1
        _add_up(rows[cut:stop], recent)
        for column in range(len(recent)):  # with no rows on either side, the amount is NaN
            earlier[column] = everything[column] - recent[column] if 0 < cut < len(rows) else np.nan
        # The second comparison overwrites the first one's amount, which is not kept.
        own = enrolled if len(enrolled) else earlier
        compare(recent, own, twins, focus, tilts, out[MEASURES - 1 :])
        compare(recent, earlier, twins, focus, tilts, out)
    return measures
