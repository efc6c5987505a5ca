"""Intervals from resampling people, since the windows of one person are not independent."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.compiled import kernel
from gazeward_agent.matchers.base import Floats
from gazeward_trainer.evaluation.scores import Scores
from gazeward_trainer.metrics import lowest_for_nan

RESAMPLES = 1000


def eer_interval(tables: Sequence[Scores], seed: int) -> tuple[float, float]:
    """The 95% percentile interval of the pooled EER.

    NaN if the resamples all agree, as they do without errors: that is no certainty.
    """
    people = len({person for table in tables for person in table.people})
    draws = np.random.default_rng(seed).multinomial(people, [1 / people] * people, RESAMPLES)
    low, high = np.nanpercentile(resampled_eers(tables, draws), (2.5, 97.5))
    return (float(low), float(high)) if low < high else (np.nan, np.nan)


def share_interval(
    pairs: Sequence[tuple[str, str]], values: Sequence[float]
) -> tuple[float, float] | tuple[None, None]:
    """The same for the mean of one value for each pair of people, who may be one person."""
    if len(set(values)) < 2:
        return None, None
    people, places = np.unique(pairs, return_inverse=True)
    first, second = places.reshape(-1, 2).T
    count = len(people)
    draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, RESAMPLES)
    weights = draws[:, first] * np.where(first == second, 1, draws[:, second])
    weights = weights[weights.any(axis=1)]
    low, high = np.percentile(weights @ np.array(values) / weights.sum(axis=1), (2.5, 97.5))
    return float(low), float(high)


def resampled_eers(tables: Sequence[Scores], draws: NDArray[np.int64]) -> Floats:
    """An EER for each row of `draws`: how often each person, in sorted order, was drawn.

    A person counts that often both as a probe and as an enrolment, and two draws of one person are
    not each other's impostors.
    """
    people = sorted({person for table in tables for person in table.people})
    pairs = np.zeros((len(people), len(people)))
    tested, enrolled = [], []
    for table in tables:
        columns = np.searchsorted(people, table.people).astype(np.int32)
        tested.append(np.repeat(columns[table.mates], len(columns)))
        enrolled.append(np.tile(columns, len(table.mates)))
        pairs[np.ix_(columns, columns)] += np.bincount(table.mates, minlength=len(columns))[:, None]
    scores = lowest_for_nan(np.concatenate([table.values.ravel() for table in tables]))
    order = np.argsort(scores)[::-1]
    falling = scores[order], np.concatenate(tested)[order], np.concatenate(enrolled)[order]

    weights = draws.astype(np.float64)
    genuine = weights @ pairs.diagonal()
    np.fill_diagonal(pairs, 0)
    impostor = ((weights @ pairs) * weights).sum(axis=1)
    return np.array(
        [_weighted_eer(*falling, *draw) for draw in zip(weights, genuine, impostor, strict=True)]
    )


@kernel
def _weighted_eer(
    scores: Floats,
    tested: NDArray[np.int32],
    enrolled: NDArray[np.int32],
    weights: Floats,
    genuine: float,
    impostor: float,
) -> float:
    """`metrics.eer`, lowering the threshold and stopping at the crossing, which comes early."""
    if genuine == 0 or impostor == 0:
        return np.nan
    refused, admitted, before = genuine, 0.0, 1.0
    for i in range(len(scores)):
        if tested[i] == enrolled[i]:
            refused -= weights[tested[i]]
        else:
            admitted += weights[tested[i]] * weights[enrolled[i]]
        if i + 1 < len(scores) and scores[i + 1] == scores[i]:
            continue
        far, frr = admitted / impostor, refused / genuine
        if far >= frr:
            return far if far == frr else min(before, far + frr) / 2
        before = far + frr
    return np.nan
