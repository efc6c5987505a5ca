"""Error rates from scores.

Every function takes genuine scores first, and gives fractions. Higher scores are more alike. A
score at the threshold is accepted. NaN, a comparison that could not be made, is the lowest score.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import isotonic_regression
from scipy.special import xlogy

from gazeward_agent.signal.tables import Floats

# Doddington's rule of 30: with this many errors, a rate is within 30% at 90% confidence.
ERRORS_NEEDED = 30


class Roc(NamedTuple):
    """Both error rates at rising thresholds, and then above every score."""

    thresholds: Floats
    far: Floats
    frr: Floats


def lowest_for_nan(scores: ArrayLike) -> Floats:
    values = np.asarray(scores, np.float64)
    return np.where(np.isnan(values), -np.inf, values)


def roc(genuine: ArrayLike, impostor: ArrayLike) -> Roc:
    """Both error rates at each distinct score."""
    own, other = _sorted(genuine), _sorted(impostor)
    return _rates_at(np.union1d(own, other), own, other)


def roc_corners(genuine: ArrayLike, impostor: ArrayLike) -> Roc:
    """The same curve in far fewer points. It turns only at a genuine score, and just above one."""
    own, other = _sorted(genuine), _sorted(impostor)
    return _rates_at(np.unique(np.r_[-np.inf, own, np.nextafter(own, np.inf)]), own, other)


def eer(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The equal error rate as in FVC2000: the mean of FAR and FRR next to their crossing."""
    own, other = _sorted(genuine), _sorted(impostor)
    # The few genuine scores bracket the crossing, so most impostor scores are never visited.
    coarse = _rates_at(np.append(-np.inf, own), own, other)
    high = _crossing(coarse)
    bracket = coarse.thresholds[high - 1 : high + 1]
    inside = other[np.searchsorted(other, bracket[0]) : np.searchsorted(other, bracket[1])]
    fine = _rates_at(np.union1d(bracket, inside), own, other)
    after = _crossing(fine)
    before = after if fine.far[after] == fine.frr[after] else after - 1
    return float((fine.far + fine.frr)[before : after + 1].min() / 2)


def _sorted(scores: ArrayLike) -> Floats:
    if not np.size(scores):
        raise ValueError("error rates need both genuine and impostor scores")
    values = lowest_for_nan(scores).ravel()
    values.sort()
    return values


def _rates_at(thresholds: Floats, own: Floats, other: Floats) -> Roc:
    far = (other.size - np.searchsorted(other, thresholds)) / other.size
    frr = np.searchsorted(own, thresholds) / own.size
    return Roc(np.append(thresholds, np.inf), np.append(far, 0.0), np.append(frr, 1.0))


def _crossing(curve: Roc) -> int:
    return int(np.argmax(curve.far <= curve.frr))


def threshold_at_far(impostor: ArrayLike, far: float) -> float:
    """The lowest threshold that accepts no more than this share of impostors."""
    scores = lowest_for_nan(impostor).ravel()
    highest_refused = scores.size - 1 - int(far * scores.size + 1e-9)
    if highest_refused < 0:
        return -np.inf
    return float(np.nextafter(np.partition(scores, highest_refused)[highest_refused], np.inf))


def accepted(scores: ArrayLike, threshold: float) -> float:
    return float(np.mean(lowest_for_nan(scores) >= threshold))


def frr_at_far(genuine: ArrayLike, impostor: ArrayLike, far: float) -> float:
    return 1 - accepted(genuine, threshold_at_far(impostor, far))


def supports_far(pairs: int, far: float) -> bool:
    """Whether this many impostor pairs can measure so low a rate."""
    return pairs * far >= ERRORS_NEEDED


def ranks(scores: ArrayLike, mates: ArrayLike) -> NDArray[np.intp]:
    """Where each probe (row) puts its own template (the column in `mates`). Ties count against."""
    table = lowest_for_nan(scores)
    own = table[np.arange(len(table)), np.asarray(mates)]
    return np.asarray((table >= own[:, None]).sum(axis=1))


def cmc(scores: ArrayLike, mates: ArrayLike) -> Floats:
    """The identification rate at ranks 1, 2, ... up to the gallery's size."""
    probes, templates = np.shape(scores)
    counts = np.bincount(ranks(scores, mates), minlength=templates + 1)[1:]
    return np.asarray(np.cumsum(counts) / probes)


def d_prime(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """Holland's Eq. 2, over the comparisons that could be made; NaN if the scores do not vary."""
    own, other = (s[np.isfinite(s)] for s in map(lowest_for_nan, (genuine, impostor)))
    if not own.size or not other.size or own.var() + other.var() == 0:
        return np.nan
    return float(abs(own.mean() - other.mean()) / np.sqrt((own.var() + other.var()) / 2))


def cllr(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The cost in bits of believing these natural-log likelihood ratios: 1 is knowing nothing.

    Here NaN is a ratio of 1, since a window that cannot be scored is no evidence either way.
    """
    own, other = _even_for_nan(genuine), _even_for_nan(impostor)
    return float((np.logaddexp(0, -own).mean() + np.logaddexp(0, other).mean()) / (2 * np.log(2)))


def min_cllr(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """`cllr` after the best monotonic calibration, so what `cllr` adds to it is miscalibration."""
    _, far, frr = roc_corners(_even_for_nan(genuine), _even_for_nan(impostor))
    shares = np.diff([frr, -far])  # each class's, between one corner and the next
    own, other = shares[:, shares.any(axis=0)]
    posterior = isotonic_regression(own / (own + other), weights=own + other).x
    return float(abs(xlogy(own, posterior) + xlogy(other, 1 - posterior)).sum() / (2 * np.log(2)))


def _even_for_nan(log_ratios: ArrayLike) -> Floats:
    return np.where(np.isnan(log_ratios), 0.0, log_ratios)
