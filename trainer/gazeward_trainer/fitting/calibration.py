"""Fitting a calibration to labelled measures, and a threshold to impostors' best moments."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from gazeward_agent.matchers.base import Columns
from gazeward_agent.scoring.calibration import REFERENCE_FALSE_ACCEPT, Calibration
from gazeward_agent.signal.tables import Floats
from gazeward_protocol.errors import GazewardError

_MAX_LOOKS = 1200  # of each side of a sample
# The comparisons of a few people repeat each other, so they weigh as this many independent ones.
_EFFECTIVE_ROWS = 20_000
_MIN_WEIGHT = 0.02  # for one SD of a sign of likeness, whatever a few people suggest
_HALF_AMOUNT_PERCENTILE = 20
_DIGITS = 5
_TAIL_SHARE = 0.025
# Thresholds from so few people err either way, and only one way is safe.
_SAFETY = 0.2


class Shares(NamedTuple):
    genuine: float = 1.0
    impostor: float = 1.0


class Sample(NamedTuple):
    """One condition's measures, of shape (pairs, looks, columns), and how much each side counts."""

    genuine: Floats
    impostor: Floats
    shares: Shares = Shares()


def fit_calibration(samples: Sequence[Sample], columns: Columns, prior: float = 0.5) -> Calibration:
    """Logistic regression, on the amount in column 0 and on `columns`.

    The fit is best near the odds at which the share `prior` of pairs being genuine is overcome.
    """
    own, own_weights = _pooled([(each.genuine, each.shares.genuine) for each in samples])
    other, other_weights = _pooled([(each.impostor, each.shares.impostor) for each in samples])
    table, used = np.concatenate([own, other]), [*columns.likeness, *columns.context]
    half_amount = float(np.percentile(table[:, 0], _HALF_AMOUNT_PERCENTILE))
    mean, sd = table.mean(axis=0)[used], table.std(axis=0)[used] + 1e-6
    g = table[:, :1] / (table[:, :1] + half_amount)
    terms = np.hstack([np.ones_like(g), (table[:, used] - mean) / sd])
    # Weights for very little gaze and for plenty; in between, they mix.
    design = np.hstack([g * (1 - g) * terms, g * g * terms])
    lowest = [None, *[_MIN_WEIGHT] * len(columns.likeness), *[None] * len(columns.context)] * 2
    signs = np.repeat([1.0, -1.0], [len(own), len(other)])
    shares = np.concatenate([prior * own_weights, (1 - prior) * other_weights])
    little, plenty = _logistic(design, signs, shares, prior, lowest).reshape(2, -1)
    standard = np.array([little, plenty - little])
    weights = np.zeros((2, table.shape[1]))
    weights[:, used] = standard[:, 1:] / sd
    weights[:, 0] = standard[:, 0] - weights[:, used] @ mean
    first, second = weights.round(_DIGITS).tolist()
    return Calibration(half_amount, tuple(first), tuple(second))


def _pooled(sides: Sequence[tuple[Floats, float]]) -> tuple[Floats, Floats]:
    """Complete looks, and weights for them that add up to 1."""
    random, tables, weights = np.random.default_rng(0), [], []
    for pairs, weight in sides:
        usable = np.argwhere(np.isfinite(pairs).all(axis=2))
        tables.append(pairs[tuple(usable[random.permutation(len(usable))[:_MAX_LOOKS]].T)])
        weights.append(np.full(len(tables[-1]), weight / max(len(tables[-1]), 1)))
    if sum(map(len, tables)) < 2:
        raise GazewardError("Too few usable recordings to calibrate on: give more, or longer ones.")
    return np.concatenate(tables), np.concatenate(weights) / sum(map(np.sum, weights))


def _logistic(
    design: Floats,
    signs: Floats,
    shares: Floats,
    prior: float,
    lowest: list[float | None],
) -> Floats:
    """The weights with the least cross-entropy. scikit-learn's regression takes no bounds."""

    def cost(weights: Floats) -> tuple[float, Floats]:
        against = -signs * (design @ weights + logit(prior))
        value = shares @ np.logaddexp(0, against) + weights @ weights / _EFFECTIVE_ROWS
        slope = (-signs * shares * expit(against)) @ design + 2 * weights / _EFFECTIVE_ROWS
        return float(value), slope

    bounds = [(each, None) for each in lowest]
    return np.asarray(minimize(cost, np.ones(len(bounds)), jac=True, bounds=bounds, tol=1e-8).x)


def fit_threshold(conditions: Sequence[Floats], safety: float = _SAFETY) -> tuple[float, float]:
    """A Rule's threshold and tail, from the highest ratio that each impostor's sitting reached.

    Conditions count alike. The highest few percent are taken to fall off exponentially, which is
    steadier than counting them.
    """
    finite = [each[np.isfinite(each)] for each in conditions]
    peaks = np.concatenate(finite)
    if len(peaks) < 2:
        raise GazewardError("Too few impostor pairs to set a threshold: give more people.")
    order = np.argsort(-peaks)
    shares = np.concatenate([np.full(len(each), 1 / max(len(each), 1)) for each in finite])[order]
    peaks, shares = peaks[order], shares / shares.sum()
    count = min(max(int(shares.cumsum().searchsorted(_TAIL_SHARE)), 3), len(peaks) - 1)
    tail = float(np.average(peaks[:count], weights=shares[:count]) - peaks[count])
    rarer = math.log(shares[:count].sum() / (safety * REFERENCE_FALSE_ACCEPT))
    # A true likelihood ratio has a tail of 1, so stricter targets never get a shorter one.
    return float(peaks[count]) + tail * rarer, max(tail, 1.0)
