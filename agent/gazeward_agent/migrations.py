"""Models of earlier formats, as today's. Their folders are not changed, nor are their LLRs."""

from typing import Annotated, Any

import msgspec
import numpy as np

from gazeward_agent.matchers.learned import matcher
from gazeward_agent.matchers.learned import measures as m
from gazeward_agent.matchers.learned.twins import COPIES
from gazeward_agent.matchers.learned.waveforms import Layout
from gazeward_agent.model import Model
from gazeward_agent.scoring import calibration
from gazeward_agent.scoring.calibration import Calibration, DecisionRule, EvidencePart, Lab

_COHORT_FILE = "learned_cohort.json"
_IMITATED_LABS_MARGIN = 1.0  # format 1's thresholds saw no other lab, and real ones admit more
_SITTING_MARGIN = 1.0  # all their thresholds were for a minute of a stranger's gaze
# Today's column for each of the network's measures, after the amount
_MEASURES_1 = [m.COSINE, m.NEARNESS, m.SCATTER, m.OTHER_TASK]
_MEASURES_3 = list(range(m.COSINE, m.OWN_SIZE + 1))


class _Rule(msgspec.Struct):
    identity: Calibration
    continuity: Calibration
    threshold: float
    tail: float
    sameness: Calibration | None = None
    margin: float = _IMITATED_LABS_MARGIN


class _Rules1(msgspec.Struct):
    unfamiliar: _Rule  # the others were safe in the model's own lab only


class _Evidence1(msgspec.Struct):
    rules: dict[str, _Rules1]


class _Lab3(msgspec.Struct):
    people: list[str]
    rules_without: dict[str, _Rule]


class _Evidence3(msgspec.Struct):
    rules: dict[str, _Rule]
    labs: dict[str, _Lab3] = {}
    second_eye: float = 0.0


class _Learned1(msgspec.Struct):
    layout: Layout


_Cohort = Annotated[list[list[float]], msgspec.Meta(min_length=1)]


def migrated(model: Model) -> Model:
    """Format 2 is format 3, without fields whose defaults it was run with."""
    parts: dict[str, Any] = dict(model.manifest.parts)
    files, is_first = dict(model.files), model.manifest.format_version == 1
    parts[calibration.PART] = _evidence_of_1(model) if is_first else _evidence_of_3(model)
    if matcher.PART in parts:
        part = _learned_of_1(model) if is_first else model.part(matcher.PART, matcher.LearnedPart)
        plain = msgspec.structs.replace(part.pooling, type_prior=None, pursuit_deg_s=None)
        parts[matcher.PART] = msgspec.structs.replace(part, pooling=plain)
        files.pop(_COHORT_FILE, None)
    return Model.of(parts, files, model.manifest.fitted_on)


def _learned_of_1(model: Model) -> matcher.LearnedPart:
    cohort = np.array(msgspec.json.decode(model.file(_COHORT_FILE), type=_Cohort))
    # No weight falls on a twin, so their centres, which format 1 lacks, do not matter.
    twins = [matcher.Twin(COPIES[1], [0.0] * cohort.shape[1])]
    layout = model.part(matcher.PART, _Learned1).layout
    return matcher.LearnedPart(layout, matcher.focus_of(cohort), twins)


def _evidence_of_1(model: Model) -> EvidencePart:
    rules = model.part(calibration.PART, _Evidence1).rules
    return EvidencePart(
        _rules({name: each.unfamiliar for name, each in rules.items()}, _MEASURES_1)
    )


def _evidence_of_3(model: Model) -> EvidencePart:
    old = model.part(calibration.PART, _Evidence3)
    labs = {
        n: Lab(lab.people, _rules(lab.rules_without, _MEASURES_3)) for n, lab in old.labs.items()
    }
    return EvidencePart(_rules(old.rules, _MEASURES_3), labs, second_eye=old.second_eye)


def _rules(old: dict[str, _Rule], measures: list[int]) -> dict[str, DecisionRule]:
    rules = {}
    for name, rule in old.items():
        # Gaze was compared with the gaze before it and with the enrolment, which are now one sum.
        once, twice = ([0, *measures, m.SECOND_OPINION], [0, *measures, *measures])
        width = m.MEASURES
        if name != "fused":
            once, twice, width = [0, 1], [0, 1, 1], 2
        rules[name] = DecisionRule(
            _moved(rule.identity, once, width),
            _moved(rule.continuity, twice, width),
            _moved(rule.sameness or rule.continuity, twice, width),
            rule.threshold,
            rule.tail,
            rule.margin + _SITTING_MARGIN,
        )
    return rules


def _moved(old: Calibration, columns: list[int], width: int) -> Calibration:
    """With each weight added to its new column."""
    first, second = (np.bincount(columns, each, width).tolist() for each in (old.first, old.second))
    return Calibration(old.half_amount, tuple(first), tuple(second))
