"""The model's part that turns measures into calibrated evidence, and its thresholds."""

import math
from typing import Annotated

import msgspec
import numpy as np

from gazeward_agent.compiled import kernel
from gazeward_agent.scoring.levels import Levels
from gazeward_agent.scoring.site import SiteRule
from gazeward_agent.signal.tables import Floats

PART = "evidence"
REFERENCE_FALSE_ACCEPT = 0.01


class Calibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A log-likelihood ratio that is linear in the measures, and 0 when there is no gaze.

    With g = amount / (amount + half_amount), it is (g * first + g^2 * second) . (1, measures).
    """

    half_amount: Annotated[float, msgspec.Meta(gt=0)]
    first: tuple[float, ...]
    second: tuple[float, ...]


class DecisionRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    identity: Calibration  # is this window the enrolled person's?
    continuity: Calibration  # is its end from the enrolled person who gave its start?
    sameness: Calibration  # is its end from whoever gave its start?
    threshold: float  # for REFERENCE_FALSE_ACCEPT, on the set-ups that it was fitted on
    tail: float  # how much higher it must be to admit e times fewer
    margin: float  # added for a lab of which nothing is known

    def least_threshold(self, false_accept: float) -> float:
        return self.threshold + self.tail * math.log(REFERENCE_FALSE_ACCEPT / false_accept)


# For a matcher that no model was trained with: its score as it is
_RAW = Calibration(0.0, (0.0, 1.0), (0.0, 0.0))
_NO_OPINION = Calibration(1.0, (0.0,) * 3, (0.0,) * 3)
UNCALIBRATED = DecisionRule(_RAW, _NO_OPINION, _NO_OPINION, math.inf, 0.0, 0.0)


class Lab(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Another lab that the rules were fitted on."""

    people: list[str]
    rules_without: dict[
        str, DecisionRule
    ]  # fitted on everything else, so that the lab can still test


class EvidencePart(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rules: dict[str, DecisionRule]  # by the matcher's rule
    labs: dict[str, Lab] = {}
    site: SiteRule = SiteRule()
    levels: Levels = Levels()
    second_eye: float = 0.0  # the share by which an equal second eye adds to an LLR


class Scale:
    """A Calibration, ready to apply."""

    def __init__(self, calibration: Calibration) -> None:
        self._half_amount = calibration.half_amount
        self._weights = np.array([calibration.first, calibration.second])

    def __call__(self, measures: Floats) -> Floats:
        """An LLR for each row of (amount, measures...)."""
        return _apply(measures, self._half_amount, self._weights)


@kernel
def _apply(measures: Floats, half_amount: float, weights: Floats) -> Floats:
    if measures.shape[1] != weights.shape[1]:
        raise ValueError("the calibration was fitted on other measures")
    llrs = np.empty(len(measures))
    for i, row in enumerate(measures):
        g = row[0] / (row[0] + half_amount)
        total = weights[0, 0] + g * weights[1, 0]
        for j in range(1, len(row)):
            total += row[j] * (weights[0, j] + g * weights[1, j])
        llrs[i] = g * total
    return llrs
