"""Intervals from resampling people, since the windows of one person are not independent."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal.tables import Floats
from gazeward_protocol.compiled import kernel
from gazeward_trainer.evaluation.scores import Scores, people_of

RESAMPLES = 1000
_PERCENTILES = (2.5, 97.5)


def eer_interval(tables: Sequence[Scores], seed: int) -> tuple[float, float]:
    """The 95% percentile interval of the pooled EER.

    It is NaN if all resamples agree. They do when there are no errors, which proves no certainty.
    """
    draws = _draws(len(people_of(tables)), seed)
    low, high = np.nanpercentile(resampled_eers(tables, draws), _PERCENTILES)
    return (float(low), float(high)) if low < high else (np.nan, np.nan)


def eer_difference(
    first: Sequence[Scores], second: Sequence[Scores], seed: int
) -> tuple[tuple[float, float], float]:
    """The 95% interval of the second EER less the first, and the two-sided p of no difference.

    Both matchers meet the same resamples, so what is due to who was recorded cancels out.
    """
    draws = _draws(len(people_of(first)), seed)
    differences = resampled_eers(second, draws) - resampled_eers(first, draws)
    differences = differences[~np.isnan(differences)]
    low, high = np.percentile(differences, _PERCENTILES).tolist()
    rarer = min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0))
    return (low, high), min(2 * (int(rarer) + 1) / (len(differences) + 1), 1.0)


def share_interval(
    pairs: Sequence[tuple[str, str]], values: Sequence[float]
) -> tuple[float, float] | tuple[None, None]:
    """The 95% interval of a mean of values. Each belongs to two people, or to one person twice."""
    if len(set(values)) < 2:
        return None, None
    people, places = np.unique(pairs, return_inverse=True)
    sums, counts = np.zeros((2, len(people), len(people)))
    cells = tuple(places.reshape(-1, 2).T)
    np.add.at(sums, cells, values)
    np.add.at(counts, cells, 1)
    draws = _draws(len(people), seed=0)
    total, count = (np.add(*_drawn_totals(draws, each)) for each in (sums, counts))
    low, high = np.percentile(total[count > 0] / count[count > 0], _PERCENTILES)
    return float(low), float(high)


def resampled_eers(tables: Sequence[Scores], draws: NDArray[np.int64]) -> Floats:
    """An EER for each row of `draws`: how often each person, in sorted order, was drawn."""
    people = people_of(tables)
    columns = [np.searchsorted(people, table.people).astype(np.int32) for table in tables]
    placed = list(zip(tables, columns, strict=True))
    pairs = np.zeros((len(people), len(people)))
    for table, own in placed:
        pairs[np.ix_(own, own)] += np.bincount(table.mates, minlength=len(own))[:, None]

    # Each of these is as long as all the scores, so none is copied more than it must be.
    negated = np.concatenate([-table.values.ravel() for table in tables])
    negated[np.isnan(negated)] = np.inf
    order = np.argsort(negated)
    negated.sort()
    tested = np.concatenate([own[table.mates].repeat(len(own)) for table, own in placed])[order]
    enrolled = np.concatenate([np.tile(own, len(table.mates)) for table, own in placed])[order]

    resamples = zip(draws.astype(np.float64), *_drawn_totals(draws, pairs), strict=True)
    return np.array([_weighted_eer(negated, tested, enrolled, *each) for each in resamples])


def _draws(people: int, seed: int) -> NDArray[np.int64]:
    return np.random.default_rng(seed).multinomial(people, [1 / people] * people, RESAMPLES)


def _drawn_totals(draws: NDArray[np.int64], by_pair: Floats) -> tuple[Floats, Floats]:
    """For each draw, the sums of a people-by-people table on its diagonal and off it.

    A person counts as often as drawn, both as a probe and as an enrolment, and two draws of one
    person are not each other's impostors.
    """
    own = by_pair.diagonal()
    return draws @ own, ((draws @ (by_pair - np.diag(own))) * draws).sum(axis=1)


@kernel
def _weighted_eer(
    scores: Floats,
    tested: NDArray[np.int32],
    enrolled: NDArray[np.int32],
    weights: Floats,
    genuine: float,
    impostor: float,
) -> float:
    """`metrics.eer` of scores from the best down, stopping at the crossing, which comes early."""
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
