"""Fitting a matcher's rule, on people who fitted none of its matchers and on other labs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gazeward_agent.matchers.base import Matcher
from gazeward_agent.matchers.extraction import EYES, Extracted
from gazeward_agent.scoring.calibration import Calibration, DecisionRule, Scale
from gazeward_agent.signal.tables import Floats
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import Block, Condition, window_conditions
from gazeward_trainer.fitting.calibration import (
    Sample,
    Shares,
    fit_calibration,
    fit_threshold,
)
from gazeward_trainer.fitting.comparisons import DECIDING, Comparisons, Joints, Labelled, Recordings

# How much each kind of recording counts in a calibration. The labs' owners were enrolled in the
# same sitting, which flatters them, but their impostors are the real thing.
_HOME, _ALTERED, _LABS = Shares(0.55, 0.25), Shares(0.15, 0.25), Shares(0.3, 0.5)
_USUAL_PEOPLE = 6  # a condition with fewer is left out, if there is a larger one
# The next lab may be worse than any so far. This admits about half as many impostors.
_MARGIN = 0.6

# `verified` comes at a stream's best moment, so the fit looks at those as well as at all moments.
_PEAK_SHARE = 0.4
_OWNERS_PRIOR = 0.1  # low, so that the fit is best where owners part from the luckiest impostors


class Material(NamedTuple):
    home: Recordings
    altered: Sequence[Recordings]  # some of the same, as other set-ups would have recorded them
    labs: Mapping[str, Mapping[Entry, Extracted]]


class CalibrationTrials(NamedTuple):
    """One item for each condition."""

    identity: list[Labelled]
    joints: list[Joints]


class AllTrials(NamedTuple):
    home: CalibrationTrials
    altered: CalibrationTrials
    labs: dict[str, CalibrationTrials]


def trials_of(material: Material, matcher: Matcher) -> AllTrials:
    return AllTrials(
        _home_trials(matcher, [material.home]),
        _home_trials(matcher, material.altered),
        {lab: _lab_trials(matcher, lab, extracted) for lab, extracted in material.labs.items()},
    )


def _home_trials(matcher: Matcher, versions: Sequence[Recordings]) -> CalibrationTrials:
    trials = CalibrationTrials([], [])
    for recordings in versions:
        comparisons, conditions = Comparisons(matcher, recordings), _conditions(recordings)
        trials.identity.extend(comparisons.identity(each.blocks) for each in conditions)
        # Within a stream, a day does not pass.
        one_day = [each for each in conditions if each.setting.is_one_day]
        trials.joints.extend(comparisons.across_sessions(c.blocks) for c in one_day or conditions)
    return trials


def _conditions(recordings: Recordings) -> list[Condition]:
    conditions = window_conditions(recordings)
    return [c for c in conditions if len(c.blocks[0].probes) >= _USUAL_PEOPLE] or conditions


def _lab_trials(
    matcher: Matcher, lab: str, extracted: Mapping[Entry, Extracted]
) -> CalibrationTrials:
    """A lab's people are few, so each eye counts, and each recording enrols in its turn."""
    found: defaultdict[str, CalibrationTrials] = defaultdict(lambda: CalibrationTrials([], []))
    for eye in EYES:
        recordings = {
            entry: each.eyes[eye] for entry, each in extracted.items() if eye in each.eyes
        }
        comparisons = Comparisons(matcher, recordings)
        for condition in window_conditions(recordings):
            both_ways = [b for block in condition.blocks for b in (block, _reversed(block))]
            found[str(condition.setting)].identity.append(comparisons.identity(both_ways))
            found[str(condition.setting)].joints.append(comparisons.within_sessions(both_ways))
    if not found:
        raise GazewardError(f"The lab {lab} needs two people or more, each with two sessions.")
    return CalibrationTrials(
        [Labelled.joined(each.identity) for each in found.values()],
        [Joints.joined(each.joints) for each in found.values()],
    )


def _reversed(block: Block) -> Block:
    people = {entry.person for entry in block.probes}
    return Block(block.probes, tuple(each for each in block.gallery if each.person in people))


def fit_rules(trials: AllTrials, matcher: Matcher) -> dict[str | None, DecisionRule]:
    """The rule under None, and under each lab's name one that was fitted without it."""
    rules = {}
    for without in (None, *trials.labs):
        kept = [own for lab, own in trials.labs.items() if lab != without]
        labs = CalibrationTrials(
            [c for own in kept for c in own.identity], [c for own in kept for c in own.joints]
        )
        rules[without] = _fit_rule(trials.home, trials.altered, labs, matcher)
    return rules


def _fit_rule(
    home: CalibrationTrials, altered: CalibrationTrials, labs: CalibrationTrials, matcher: Matcher
) -> DecisionRule:
    kinds = ((home, _HOME), (altered, _ALTERED), (labs, _LABS))
    identity = fit_calibration(
        [s for kind, shares in kinds for s in _samples(kind.identity, shares, kind is home)],
        matcher.identity_columns,
        _OWNERS_PRIOR,
        _PEAK_SHARE,
    )
    continuity = fit_calibration(
        [s for kind, shares in kinds for s in _samples([j.enrolled for j in kind.joints], shares)],
        matcher.continuity_columns,
    )
    sameness = fit_calibration(
        [s for kind, shares in kinds for s in _samples([j.anonymous for j in kind.joints], shares)],
        matcher.sameness_columns,
    )
    # Imitated set-ups stand in for real labs only where there are none.
    threshold, tail = max(
        fit_threshold([_peaks(each, identity) for each in conditions])
        for conditions in (home.identity, labs.identity or altered.identity)
    )
    threshold = max(threshold, matcher.least_threshold)
    return DecisionRule(identity, continuity, sameness, threshold, tail, _MARGIN)


def _samples(conditions: Sequence[Labelled], shares: Shares, by_size: bool = False) -> list[Sample]:
    """`by_size`: a large condition is surer than a small one, but must not drown it."""
    sizes = [float(each.genuine.sum()) ** 0.25 if by_size else 1.0 for each in conditions]
    return [
        Sample(measures[own], measures[~own], Shares(*(s * size / sum(sizes) for s in shares)))
        for (measures, own), size in zip(conditions, sizes, strict=True)
    ]


def _peaks(trials: Labelled, calibration: Calibration) -> Floats:
    """The highest LLR that each impostor reached."""
    chosen = trials.measures[~trials.genuine][:, DECIDING]
    llrs = Scale(calibration)(chosen.reshape(-1, chosen.shape[2])).reshape(chosen.shape[:2])
    return np.asarray(np.fmax.reduce(llrs, axis=1))
