"""Fitting a matcher's rule, on people who fitted none of its matchers and on other labs."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from gazeward_agent.decision.states import MIN_VERIFY_S
from gazeward_agent.matchers.base import Columns, Matcher
from gazeward_agent.matchers.extraction import Extracted
from gazeward_agent.scoring.calibration import Calibration, DecisionRule, FamiliarRule, Scale
from gazeward_agent.scoring.levels import Levels
from gazeward_agent.signal.tables import Floats
from gazeward_trainer.datasets import Entry
from gazeward_trainer.fitting.calibration import Sample, Shares, fit_calibration, fit_threshold
from gazeward_trainer.fitting.comparisons import LOOKS_S, Compared, Labelled, compared
from gazeward_trainer.fitting.groups import Recordings, home_groups, lab_groups

# How much each kind of recording counts in a calibration. The labs' owners were mostly enrolled in
# the same sitting, which flatters them, but their impostors are the real thing.
_HOME, _ALTERED, _LABS = Shares(0.45, 0.35), Shares(0.03, 0.03), Shares(0.45, 0.5)
_CONTINUED_SHARE = 0.3  # of the identity's calibration, for references that a sitting has added to
_OWNERS_PRIOR = 0.1  # low, so that the fit is best where owners part from the luckiest impostors
_HOME_SAFETY = 0.45  # the share of `false_accept` to aim at, where there are many people to go by
# The next lab may be worse than any so far. Where a matcher can tell that a set-up is strange, its
# margin grows from nothing to the larger of these...
_MARGIN, _STRANGE_MARGIN = 0.6, 3.0
_STRANGE_FROM, _STRANGE_UNTIL = 0.02, 0.09  # ...between these, above the home lab's median


class Material(NamedTuple):
    home: Recordings
    altered: Sequence[Recordings]  # some of the same, as other set-ups would have recorded them
    labs: Mapping[str, Mapping[Entry, Extracted]]


class AllTrials(NamedTuple):
    """One item for each condition."""

    home: list[Compared]
    altered: list[Compared]
    labs: dict[str, list[Compared]]


def trials_of(material: Material, matcher: Matcher) -> AllTrials:
    return AllTrials(
        [compared(matcher, each) for each in home_groups(material.home)],
        [compared(matcher, each) for own in material.altered for each in home_groups(own)],
        {
            lab: [compared(matcher, each) for each in lab_groups(lab, extracted)]
            for lab, extracted in material.labs.items()
        },
    )


def fit_rules(trials: AllTrials, matcher: Matcher) -> dict[str | None, DecisionRule]:
    """The rule under None, and under each lab's name one that was fitted without it."""
    rules = {}
    for without in (None, *trials.labs):
        labs = {lab: own for lab, own in trials.labs.items() if lab != without}
        rules[without] = _fit_rule(trials._replace(labs=labs), matcher)
    return rules


def _fit_rule(trials: AllTrials, matcher: Matcher) -> DecisionRule:
    continued = _samples(trials, lambda each: each.continued)
    identity = _fit_identity(trials, matcher.identity_columns)
    continuity = fit_calibration(continued, matcher.continuity_columns)
    sameness = fit_calibration(
        continued + _samples(trials, lambda each: each.anonymous), matcher.sameness_columns
    )
    usual = float(np.median(np.concatenate([each.strangeness for each in trials.home])))
    rule = DecisionRule(identity, continuity, sameness, 0.0, 0.0, _MARGIN)
    if np.isfinite(usual):
        strange = (usual + _STRANGE_FROM, usual + _STRANGE_UNTIL)
        rule = msgspec.structs.replace(rule, margin=_STRANGE_MARGIN, strange=strange)
    # Imitated set-ups stand in for real labs only where there are none.
    abroad = list(trials.labs.values()) or [[each] for each in trials.altered]
    threshold, tail = max(
        fit_threshold([_peaks(each, rule) for each in trials.home]),
        fit_threshold([np.concatenate([_peaks(each, rule) for each in lab]) for lab in abroad]),
    )
    strangers = [np.nanmean(_strangers_llrs(each, rule)) for each in trials.home]
    rule = msgspec.structs.replace(
        rule,
        threshold=max(threshold, matcher.least_threshold),
        tail=tail,
        stranger_llr=float(np.mean(strangers)),
    )
    # Only other labs show how much of the rule is owed to them.
    if trials.labs and matcher.familiar_columns:
        familiar = _fit_familiar(trials._replace(labs={}), matcher.familiar_columns, rule)
        return msgspec.structs.replace(rule, familiar=familiar)
    return rule


def _fit_familiar(trials: AllTrials, columns: Columns, usual: DecisionRule) -> FamiliarRule:
    """The main task is that of the condition with most pairs."""
    identity = _fit_identity(trials, columns)
    task = max(trials.home, key=lambda each: len(each.sittings)).tasks.mean(axis=0)
    rule = FamiliarRule(identity, 0.0, tuple((task / np.linalg.norm(task)).tolist()), [])
    own = [e for e in trials.home if np.median(e.tasks @ rule.task) >= rule.least_likeness]
    rescaled = msgspec.structs.replace(usual, identity=identity)
    threshold = fit_threshold(
        [_peaks(each, rescaled) for each in own or trials.home], _HOME_SAFETY
    )[0]
    setups = list(dict.fromkeys(each.setup for each in own))
    return msgspec.structs.replace(rule, relief=usual.threshold - threshold, setups=setups)


def _fit_identity(trials: AllTrials, columns: Columns) -> Calibration:
    enrolled = _samples(trials, lambda each: each.enrolled)
    continued = _samples(trials, lambda each: each.continued, _CONTINUED_SHARE)
    return fit_calibration(enrolled + continued, columns, _OWNERS_PRIOR)


def _samples(
    trials: AllTrials, chosen: Callable[[Compared], Labelled], weight: float = 1.0
) -> list[Sample]:
    """Labs count alike. A large condition is surer than a small one, but must not drown it."""
    parts = [(trials.home, _HOME, 1), (trials.altered, _ALTERED, 1)]
    parts += [(own, _LABS, len(trials.labs)) for own in trials.labs.values()]
    samples = []
    for conditions, shares, among in parts:
        sizes = [float(chosen(each).genuine.sum()) ** 0.25 for each in conditions]
        for (measures, own), size in zip(map(chosen, conditions), sizes, strict=True):
            share = weight * size / sum(sizes) / among
            samples.append(
                Sample(measures[own], measures[~own], Shares(*(s * share for s in shares)))
            )
    return samples


def _strangers_llrs(trials: Compared, rule: DecisionRule) -> Floats:
    """By pair, and by each look at which they could be verified."""
    chosen = trials.enrolled.measures[~trials.enrolled.genuine][:, LOOKS_S >= MIN_VERIFY_S]
    return Scale(rule.identity)(chosen.reshape(-1, chosen.shape[2])).reshape(chosen.shape[:2])


def _peaks(trials: Compared, rule: DecisionRule) -> Floats:
    """The highest score that each stranger's sitting reached against each enrolment."""
    others = ~trials.enrolled.genuine
    early = [Levels().early_extra(each) for each in LOOKS_S[LOOKS_S >= MIN_VERIFY_S]]
    scores = np.fmax.reduce(_strangers_llrs(trials, rule) - early, axis=1)
    if rule.strange:
        scores -= [rule.margin_for(each) for each in trials.strangeness[others]]
    peaks = np.full(trials.sittings.max() + 1, np.nan)
    np.fmax.at(peaks, trials.sittings[others], scores)
    return peaks
