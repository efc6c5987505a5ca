"""The model's part that turns measures into calibrated evidence, and its thresholds."""

import math
from typing import Annotated

import msgspec
import numpy as np

from gazeward_agent.scoring.levels import Levels
from gazeward_agent.signal.quality import Setup
from gazeward_agent.signal.tables import Floats
from gazeward_protocol.compiled import kernel

PART = "evidence"
REFERENCE_FALSE_ACCEPT = 0.01


class Calibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A log-likelihood ratio that is linear in the measures, and 0 when there is no gaze.

    With g = amount / (amount + half_amount), it is (g * first + g^2 * second) . (1, measures).
    """

    half_amount: Annotated[float, msgspec.Meta(gt=0)]
    first: tuple[float, ...]
    second: tuple[float, ...]


class FamiliarRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """For an enrolment with the training people's main task and set-up.

    There the measures that guard against a strange set-up only add noise, and strangers score low.
    """

    identity: Calibration
    relief: float  # off the threshold
    task: tuple[float, ...]  # as `Matcher.task` gives it
    setups: list[Setup]
    least_likeness: float = 0.93  # of the tasks
    other_task: float = 1.5  # strangers are luckier at another task, so its LLRs lose up to this

    def calibration(self, other_task_column: int) -> Calibration:
        """Returns `identity`, with that loss on the measure that is 1 for another task."""
        first = list(self.identity.first)
        first[other_task_column] -= self.other_task
        return msgspec.structs.replace(self.identity, first=tuple(first))

    def covers(self, task: Floats, setup: Setup) -> bool:
        likeness = float(task @ self.task)
        return likeness >= self.least_likeness and any(map(setup.is_like, self.setups))


class DecisionRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    identity: Calibration  # is this gaze the enrolled person's?
    continuity: Calibration  # is it from the verified person who gave the gaze before it?
    sameness: Calibration  # is it from whoever gave the gaze before it?
    threshold: float  # for REFERENCE_FALSE_ACCEPT
    tail: float  # how much higher it must be to admit e times fewer
    margin: float  # taken off the LLR on a set-up unlike the training people's...
    # ...as an enrolment's strangeness goes from the first of these to the second; None: on any
    strange: tuple[float, float] | None = None
    stranger_llr: float = -4.0  # the mean, on the training people's set-up
    familiar: FamiliarRule | None = None

    def margin_for(self, strangeness: float) -> float:
        if self.strange is None or math.isnan(strangeness):
            return self.margin
        return float(np.interp(strangeness, self.strange, (0.0, self.margin)))

    def threshold_for(self, false_accept: float) -> float:
        return self.threshold + self.tail * math.log(REFERENCE_FALSE_ACCEPT / false_accept)


# For a matcher that no model was trained with: its score as it is
_RAW = Calibration(0.0, (0.0, 1.0), (0.0, 0.0))
_NO_OPINION = Calibration(1.0, (0.0, 0.0), (0.0, 0.0))
UNCALIBRATED = DecisionRule(_RAW, _NO_OPINION, _NO_OPINION, math.inf, 0.0, 0.0)


class CohortRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the people known at a site normalise a score. Amounts are in nats."""

    weight: float = 0.35  # of the level at which they score, if they are many
    half_people: float = 2.0  # so many have half that weight
    margin_share: float = 1.25  # they replace the margin for a strange set-up: eight, all of it
    # They also score low if they did another task, and a stranger at the owner's task does not.
    max_relief: float = 0.5
    luck: float = 1.0  # a look-alike's best moment lies this far above their whole recording
    max_rise: float = 3.0  # two names may be one person, who must still be able to get in
    rival: float = 1.0  # gaze that matches somebody else this much better is not verified

    def share_of(self, people: int) -> float:
        return people / (people + self.half_people)


class Lab(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Another lab that the rules were fitted on."""

    people: list[str]
    rules_without: dict[
        str, DecisionRule
    ]  # fitted on everything else, so that the lab can still test


class EvidencePart(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rules: dict[str, DecisionRule]  # by the matcher's rule
    labs: dict[str, Lab] = {}
    cohort: CohortRule = CohortRule()
    levels: Levels = Levels()
    second_eye: float = 0.0  # the share by which an equal second eye adds to an LLR


class Scale:
    """A Calibration, ready to apply."""

    def __init__(self, calibration: Calibration, second_eye: float = 0.0) -> None:
        self._half_amount, self._second_eye = calibration.half_amount, second_eye
        self._weights = np.array([calibration.first, calibration.second])

    def __call__(self, measures: Floats) -> Floats:
        """An LLR for each row of (amount, measures...)."""
        return _apply(measures, self._half_amount, self._weights)

    def over_eyes(self, llrs: Floats, amounts: Floats) -> Floats:
        """From a row for each eye: little more than their mean, since two eyes share so much."""
        if len(llrs) < 2:
            return np.asarray(llrs[0]) if len(llrs) else np.full(llrs.shape[1], np.nan)
        weights = np.where(np.isnan(llrs), 0.0, amounts)
        with np.errstate(invalid="ignore"):
            mean = np.nansum(llrs * weights, axis=0) / weights.sum(axis=0)
            evenness = weights.min(axis=0) / weights.max(axis=0)
            return np.asarray(mean * (1 + self._second_eye * evenness))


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
