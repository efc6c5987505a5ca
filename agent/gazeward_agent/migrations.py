"""Models of earlier formats, as today's. Their folders are not changed."""

from typing import Annotated

import msgspec
import numpy as np

from gazeward_agent.matchers.learned import matcher, pooling
from gazeward_agent.matchers.learned.twins import COPIES
from gazeward_agent.matchers.learned.waveforms import Layout
from gazeward_agent.model import Model
from gazeward_agent.scoring import calibration
from gazeward_agent.scoring.calibration import Calibration, DecisionRule, EvidencePart

_COHORT_FILE = "learned_cohort.json"
# Its thresholds saw imitated labs only, and real ones admit more.
_MARGIN = 1.0
# Today's column for each of format 1's measures of the network, after the amount
_MEASURES = [pooling.COSINE, pooling.NEARNESS, pooling.SCATTER, pooling.OTHER_TASK]
_IDENTITY = [pooling.AMOUNT, *_MEASURES, pooling.MEASURES]
_CONTINUITY = [pooling.AMOUNT, *_MEASURES, *(pooling.MEASURES - 1 + each for each in _MEASURES)]


class _Rule(msgspec.Struct):
    identity: Calibration
    continuity: Calibration
    threshold: float
    tail: float


class _Rules(msgspec.Struct):
    unfamiliar: _Rule


class _Evidence(msgspec.Struct):
    rules: dict[str, _Rules]


class _Learned(msgspec.Struct):
    layout: Layout


_Cohort = Annotated[list[list[float]], msgspec.Meta(min_length=1)]


def from_format_1(model: Model) -> Model:
    """Keeps each rule that held on any set-up. The others were safe in the model's own lab only."""
    parts, files = dict(model.manifest.parts), dict(model.files)
    rules = model.part(calibration.PART, _Evidence).rules
    parts[calibration.PART] = EvidencePart(
        {name: _rule(name, each.unfamiliar) for name, each in rules.items()}
    )
    if matcher.PART in parts:
        cohort = np.array(msgspec.json.decode(model.file(_COHORT_FILE), type=_Cohort))
        # No weight falls on a twin, so their centres, which format 1 lacks, do not matter.
        twins = [matcher.Twin(COPIES[1], [0.0] * cohort.shape[1])]
        layout = model.part(matcher.PART, _Learned).layout
        parts[matcher.PART] = matcher.LearnedPart(layout, matcher.focus_of(cohort), twins)
        del files[_COHORT_FILE]
    return Model.of(parts, files, model.manifest.fitted_on)


def _rule(name: str, old: _Rule) -> DecisionRule:
    identity, continuity = old.identity, old.continuity
    if name == "fused":
        identity = _widened(identity, _IDENTITY, pooling.MEASURES + 1)
        continuity = _widened(continuity, _CONTINUITY, 2 * pooling.MEASURES - 1)
    # With no enrolment, the earlier gaze stands in for one.
    return DecisionRule(identity, continuity, continuity, old.threshold, old.tail, _MARGIN)


def _widened(old: Calibration, columns: list[int], width: int) -> Calibration:
    weights = np.zeros((2, width))
    weights[:, columns] = old.first, old.second
    first, second = weights.tolist()
    return Calibration(old.half_amount, tuple(first), tuple(second))
