"""Fitting a calibration to labelled measures, and a threshold to impostors' best moments."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from gazeward_agent.core.rules import REFERENCE_FALSE_ACCEPT, Calibration
from gazeward_agent.matchers.base import Floats
from gazeward_protocol.errors import GazewardError

_MAX_ROWS = 30_000
# The comparisons of a few people repeat each other, so they weigh as this many independent ones.
_EFFECTIVE_ROWS = 3000
# Every measure is a sign of likeness, so none may count against it, whatever a few people suggest.
_MIN_WEIGHT = 0.1  # for one SD
_TAIL_SHARE = 0.025
# Thresholds from so few people err either way, and only one way is safe.
_SAFETY = 0.4


def fit_calibration(measures: Floats, genuine: NDArray[np.bool_], used: list[int]) -> Calibration:
    """Logistic regression at even odds, on the amount in column 0 and the `used` columns."""
    complete = np.isfinite(measures).all(axis=1)
    sides = [measures[complete & (genuine == side)] for side in (True, False)]
    if min(map(len, sides)) < 2:
        raise GazewardError("Too few usable recordings to calibrate on: give more, or longer ones.")
    own, other = (side[:: 1 + len(side) // _MAX_ROWS] for side in sides)
    table = np.vstack([own, other])
    half_amount = float(np.percentile(table[:, 0], 25))
    values = table[:, used]
    mean, sd = values.mean(axis=0), values.std(axis=0) + 1e-6
    g = table[:, :1] / (table[:, :1] + half_amount)
    terms = np.column_stack([np.ones(len(table)), (values - mean) / sd])
    # Weights for very little gaze and for plenty; in between, they mix.
    design = np.hstack([g * (1 - g) * terms, g * g * terms])
    lowest = [None, *[_MIN_WEIGHT] * len(used)] * 2
    little, plenty = _logistic(design[: len(own)], design[len(own) :], lowest).reshape(2, -1)
    standard = np.array([little, plenty - little])
    weights = np.zeros((2, measures.shape[1]))
    weights[:, used] = standard[:, 1:] / sd
    weights[:, 0] = standard[:, 0] - weights[:, used] @ mean
    first, second = weights.tolist()
    return Calibration(half_amount, tuple(first), tuple(second))


def _logistic(own: Floats, other: Floats, lowest: list[float | None]) -> Floats:
    """The weights with the least Cllr. scikit-learn's regression takes no bounds."""

    def cost(weights: Floats) -> tuple[float, Floats]:
        value, slope = weights @ weights / _EFFECTIVE_ROWS, 2 * weights / _EFFECTIVE_ROWS
        for rows in (-own, other):
            against = rows @ weights
            value += np.logaddexp(0, against).mean()
            slope += expit(against) @ rows / len(rows)
        return float(value), slope

    bounds = [(each, None) for each in lowest]
    return np.asarray(minimize(cost, np.ones(len(bounds)), jac=True, bounds=bounds, tol=1e-9).x)


def fit_threshold(peaks: Floats) -> tuple[float, float]:
    """A Rule's threshold and tail, from the highest support that each impostor's minute reached.

    The highest few percent are taken to fall off exponentially: steadier than counting them.
    """
    ordered = np.sort(peaks[np.isfinite(peaks)])[::-1]
    count = min(max(round(_TAIL_SHARE * len(ordered)), 3), len(ordered) - 1)
    if count < 1:
        raise GazewardError("Too few impostor pairs to set a threshold: give more people.")
    tail = float(ordered[:count].mean() - ordered[count])
    rarer = math.log(count / len(ordered) / (_SAFETY * REFERENCE_FALSE_ACCEPT))
    # A true likelihood ratio has a tail of 1, so stricter targets never get a shorter one.
    return float(ordered[count]) + tail * rarer, max(tail, 1.0)
