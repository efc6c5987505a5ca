"""Encoded saccades, pooled and compared. Sums add up, so no saccade is ever encoded twice."""

import numpy as np

from gazeward_agent.compiled import kernel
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


@kernel
def total(rows: Rows) -> Floats:
    sums = np.zeros(rows.shape[1])
    for row in rows:
        for column in range(len(sums)):
            sums[column] += row[column]
    return sums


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
    x, y, centre = probe[EMBEDDING:] / probe[WEIGHT], own[EMBEDDING:] / own[WEIGHT], twins[0]
    xx, xy, yy = _dot(x, x), _dot(x, y), _dot(y, y)
    xc, yc, cc = _dot(x, centre), _dot(y, centre), _dot(centre, centre)
    x_centred, y_centred = xx - 2 * xc + cc + _TINY, yy - 2 * yc + cc + _TINY
    apart, within = 0.0, probe[POWER] + own[POWER]
    for axis, weight in enumerate(focus):
        apart += weight * (x[axis] - y[axis]) ** 2
        within -= weight * (probe[WEIGHT] * x[axis] ** 2 + own[WEIGHT] * y[axis] ** 2)
    tilt = abs(probe[UPRIGHT] / probe[TASK_WEIGHT] - own[UPRIGHT] / own[TASK_WEIGHT])
    other_task = (tilt - tilts[0]) / (tilts[1] - tilts[0])
    out[AMOUNT] = probe[WEIGHT] * own[WEIGHT] / (probe[WEIGHT] + own[WEIGHT])
    out[COSINE] = xy / np.sqrt(xx * yy)
    out[CENTRED_COSINE] = (xy - xc - yc + cc) / np.sqrt(x_centred * y_centred)
    out[NEARNESS] = -np.log(apart + _TINY)
    out[SCATTER] = np.log(abs(within) / (probe[WEIGHT] + own[WEIGHT]) + _TINY)
    out[OTHER_TASK] = min(max(other_task, 0.0), 1.0)
    out[CROSS_TASK_COSINE] = out[OTHER_TASK] * out[COSINE]
    out[NEAREST_TWIN] = _nearest(x, twins) / np.sqrt(xx)
    out[OWN_NEAREST_TWIN] = _nearest(y, twins) / np.sqrt(yy)
    out[OWN_SIZE] = own[LARGE] / own[WEIGHT]


@kernel
def _dot(a: Floats, b: Floats) -> float:
    """numba's own would need scipy."""
    result = 0.0
    for axis in range(len(a)):
        result += a[axis] * b[axis]
    return result


@kernel
def _nearest(embedding: Floats, twins: Floats) -> float:
    best = -np.inf
    for index in range(1, len(twins)):
        best = max(best, _dot(embedding, twins[index]))
    return best


@kernel
def against_many(
    probe: Floats, enrolled: Floats, twins: Floats, focus: Floats, tilts: tuple[float, float]
) -> Floats:
    """The measures for each enrolled sum, with its twins."""
    measures = np.empty((len(enrolled), MEASURES))
    for index in range(len(enrolled)):
        compare(probe, enrolled[index], twins[index], focus, tilts, measures[index])
    return measures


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
    everything, recent, cut = total(rows), np.zeros(rows.shape[1]), len(rows)
    measures = np.full((len(moments_ms), 2 * MEASURES - 1), np.nan)
    for index in range(len(moments_ms) - 1, -1, -1):
        stop = cut
        while cut and rows[cut - 1, 0] >= moments_ms[index]:
            cut -= 1
        recent += total(rows[cut:stop])
        if 0 < cut < len(rows):
            earlier, out = everything - recent, measures[index]
            # The second comparison overwrites the first one's amount, which is not kept.
            compare(
                recent,
                enrolled if len(enrolled) else earlier,
                twins,
                focus,
                tilts,
                out[MEASURES - 1 :],
            )
            compare(recent, earlier, twins, focus, tilts, out)
    return measures
