"""How alike two sums of saccades are, in several ways. docs/research/method.md explains them."""

from typing import TypeAlias

import numpy as np

from gazeward_agent.matchers.learned.pooling import (
    ALL,
    EMBEDDING,
    LARGE,
    POWER,
    TASK_WEIGHT,
    TYPES,
    UPRIGHT,
    WEIGHT,
    add_up,
)
from gazeward_agent.signal.arithmetic import dot
from gazeward_agent.signal.tables import Floats, Rows
from gazeward_protocol.compiled import kernel, subroutine, summing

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
    OVERLAP,
    COVER,
    LENGTH,
    OWN_LENGTH,
    SECOND_OPINION,  # left for another matcher to fill in
) = range(MEASURES := 15)

# How much each axis counts in a distance, and `task_tilts`, `type_prior` and `no_opinion`
Metric: TypeAlias = tuple[Floats, tuple[float, float], float, float]

_TINY = 1e-6
# A calibration forgives a poor match across tasks. Below these it would forgive anything.
_LEAST_OVERLAP, _LEAST_COVER = 0.72, 0.3


@kernel
def against_each(probe: Floats, references: Floats, twins: Floats, metric: Metric) -> Floats:
    """The measures of one table of sums against each of many, with each one's twins."""
    measures, like = np.empty((len(references), MEASURES)), np.empty(twins.shape[2])
    for i in range(len(references)):
        _compare(probe, references[i], twins[i], like, measures[i], metric)
    return measures


@kernel
def across_moments(
    rows: Rows, moments_ms: Floats, before: Floats, twins: Floats, metric: Metric
) -> Floats:
    """For each moment, in order, the rows since against `before` and the rows up to then."""
    measures, like = np.empty((len(moments_ms), MEASURES)), np.empty(twins.shape[1])
    everything, recent, earlier = before.copy(), before.copy(), before.copy()
    for i in range(len(recent)):
        for column in range(recent.shape[1]):
            recent[i, column] = 0.0
    add_up(rows, everything)
    cut = len(rows)
    for index in range(len(moments_ms) - 1, -1, -1):
        stop = cut
        while cut and rows[cut - 1, 0] >= moments_ms[index]:
            cut -= 1
        add_up(rows[cut:stop], recent)
        for i in range(len(recent)):
            for column in range(recent.shape[1]):
                earlier[i, column] = everything[i, column] - recent[i, column]
        _compare(recent, earlier, twins, like, measures[index], metric)
        if not cut and not before[ALL, WEIGHT]:  # all that is left of `earlier` is rounding
            measures[index, AMOUNT] = np.nan
    return measures


@subroutine
def _compare(
    probe_sums: Floats,
    own_sums: Floats,
    twins: Floats,
    like: Floats,
    out: Floats,
    metric: Metric,
) -> None:
    """`twins` holds the centre of the enrolment's twins, and then each as a unit vector."""
    focus, tilts, type_prior, no_opinion = metric
    probe, own, centre = probe_sums[ALL], own_sums[ALL], twins[0]
    x, y, per_x, per_y = probe[EMBEDDING:], own[EMBEDDING:], 1 / probe[WEIGHT], 1 / own[WEIGHT]
    out[OVERLAP], out[COVER] = _like_with_like(probe_sums, own_sums, type_prior, like)
    xx, xl, ll = dot(x, x) * per_x**2, dot(x, like) * per_x, dot(like, like)
    xc, lc, cc, yy = dot(x, centre) * per_x, dot(like, centre), dot(centre, centre), dot(y, y)
    x_centred, like_centred = xx - 2 * xc + cc + _TINY, ll - 2 * lc + cc + _TINY
    apart, within = _distances(probe, own, like, focus)
    tilt = abs(probe[UPRIGHT] / probe[TASK_WEIGHT] - own[UPRIGHT] / own[TASK_WEIGHT])
    other_task = (tilt - tilts[0]) / (tilts[1] - tilts[0])
    out[AMOUNT] = probe[WEIGHT] * own[WEIGHT] / (probe[WEIGHT] + own[WEIGHT])
    out[COSINE] = xl / np.sqrt(xx * ll)
    out[CENTRED_COSINE] = (xl - xc - lc + cc) / np.sqrt(x_centred * like_centred)
    out[NEARNESS] = -np.log(apart + _TINY)
    out[SCATTER] = np.log(abs(within) / (probe[WEIGHT] + own[WEIGHT]) + _TINY)
    out[OTHER_TASK] = min(max(other_task, 0.0), 1.0)
    out[CROSS_TASK_COSINE] = out[OTHER_TASK] * out[COSINE]
    out[NEAREST_TWIN] = _nearest(x, twins) * per_x / np.sqrt(xx)
    out[OWN_NEAREST_TWIN] = _nearest(y, twins) / np.sqrt(yy)
    out[OWN_SIZE] = own[LARGE] * per_y
    out[LENGTH], out[OWN_LENGTH] = np.log(xx), np.log(yy * per_y**2)
    out[SECOND_OPINION] = no_opinion


@subroutine
def _like_with_like(probe: Floats, own: Floats, prior: float, like: Floats) -> tuple[float, float]:
    """Fill in the reference's mean, had it the probe's types of saccade.

    A type of which it has much less than `prior` is stood in for by its mean over all. Returns
    how alike the two mixes of types are, and how well the reference covers the probe's.
    """
    overlap = cover = rest = 0.0
    for axis in range(len(like)):
        like[axis] = 0.0
    for kind in range(TYPES):
        share, held = probe[kind, WEIGHT] / probe[ALL, WEIGHT], max(own[kind, WEIGHT], 0.0)
        overlap += np.sqrt(share * held / own[ALL, WEIGHT])
        each, embedding = share / (held + prior), own[kind, EMBEDDING:]
        cover, rest = cover + each * held, rest + share - each * held
        for axis in range(len(like)):
            like[axis] += each * embedding[axis]
    rest, embedding = rest / own[ALL, WEIGHT], own[ALL, EMBEDDING:]
    for axis in range(len(like)):
        like[axis] += rest * embedding[axis]
    return max(overlap, _LEAST_OVERLAP), max(cover, _LEAST_COVER)


@summing
def _distances(probe: Floats, own: Floats, like: Floats, focus: Floats) -> tuple[float, float]:
    """Under the focus: the probe's squared distance from `like`, and the scatter of both sums."""
    x, y, per_x, per_y = probe[EMBEDDING:], own[EMBEDDING:], 1 / probe[WEIGHT], 1 / own[WEIGHT]
    apart = about = 0.0
    for axis in range(len(focus)):
        apart += focus[axis] * (x[axis] * per_x - like[axis]) ** 2
        about += focus[axis] * (x[axis] ** 2 * per_x + y[axis] ** 2 * per_y)
    return apart, probe[POWER] + own[POWER] - about


@subroutine
def _nearest(embedding: Floats, twins: Floats) -> float:
    best = -np.inf
    for index in range(1, len(twins)):
        best = max(best, dot(embedding, twins[index]))
    return best
