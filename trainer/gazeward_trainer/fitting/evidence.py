"""Fitting a panel's rule, on people who fitted none of its matchers and on other labs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gazeward_agent.core.observing import Observed
from gazeward_agent.matchers.base import Floats
from gazeward_agent.matchers.learned import pooling
from gazeward_agent.scoring.calibration import Calibration, Rule, Scale
from gazeward_agent.scoring.panels import FusedPanel, Panel
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import Entry
from gazeward_trainer.evaluation.pairing import Block, Condition, window_conditions
from gazeward_trainer.fitting.calibration import (
    Columns,
    Sample,
    Shares,
    fit_calibration,
    fit_threshold,
)
from gazeward_trainer.fitting.comparisons import DECIDING, Comparisons, Labelled, Recordings

# How much each kind of recording counts in a calibration. The labs' owners were enrolled in the
# same sitting, which flatters them, but their impostors are the real thing.
_HOME, _ALTERED, _LABS = Shares(0.55, 0.25), Shares(0.15, 0.25), Shares(0.3, 0.5)
_USUAL_PEOPLE = 6  # a condition with fewer is left out, if there is a larger one
# The network's false accepts come from a few look-alikes, and a small group may well hold none.
_MIN_FUSED_THRESHOLD = 2.5
# The next lab may be worse than any so far. This admits about half as many impostors.
_MARGIN = 0.6

# `verified` comes at a stream's best moment, so the fit looks at those as well as at all moments.
_PEAK_SHARE = 0.4
_OWNERS_PRIOR = 0.1  # low, so that the fit is best where owners part from the luckiest impostors

_LIKENESS = [pooling.COSINE, pooling.CENTRED_COSINE, pooling.NEARNESS]
_CONTEXT = [pooling.OTHER_TASK, pooling.SCATTER]
_FUSED_IDENTITY = Columns(
    [*_LIKENESS, pooling.CROSS_TASK_COSINE, pooling.MEASURES],
    [*_CONTEXT, pooling.NEAREST_TWIN, pooling.OWN_NEAREST_TWIN, pooling.OWN_SIZE],
)
_FUSED_CONTINUITY = Columns(
    [*_LIKENESS, *(pooling.MEASURES - 1 + each for each in _LIKENESS)], _CONTEXT
)
_FUSED_SAMENESS = Columns([pooling.COSINE, pooling.NEARNESS], _CONTEXT)


class Material(NamedTuple):
    home: Recordings
    altered: Sequence[Recordings]  # some of the same, as other set-ups would have recorded them
    labs: Mapping[str, Mapping[Entry, Observed]]


class Trials(NamedTuple):
    """One Labelled for each condition."""

    home: list[Labelled]
    altered: list[Labelled]
    labs: dict[str, list[Labelled]]
    continuity: list[Labelled]
    sameness: list[Labelled]


def trials_of(material: Material, panel: Panel) -> Trials:
    trials = Trials([], [], {}, [], [])
    for recordings in (material.home, *material.altered):
        comparisons, conditions = Comparisons(panel, recordings), _conditions(recordings)
        found = trials.home if recordings is material.home else trials.altered
        found += [comparisons.identity(each.blocks) for each in conditions]
        # Within a stream, a day does not pass.
        one_day = [each for each in conditions if each.setting.is_one_day]
        for each in one_day or conditions:
            trials.continuity.append(comparisons.continuity(each.blocks, enrolled=True))
            trials.sameness.append(comparisons.continuity(each.blocks, enrolled=False))
    for lab, observed in material.labs.items():
        trials.labs[lab] = _lab_trials(panel, lab, observed)
    return trials


def _conditions(recordings: Recordings) -> list[Condition]:
    conditions = window_conditions(recordings)
    return [c for c in conditions if len(c.blocks[0].probes) >= _USUAL_PEOPLE] or conditions


def _lab_trials(panel: Panel, lab: str, observed: Mapping[Entry, Observed]) -> list[Labelled]:
    """A lab's people are few, so each eye counts, and each recording enrols in its turn."""
    found: dict[str, list[Labelled]] = {}
    for eye in ("L", "R"):
        recordings = {entry: each.eyes[eye] for entry, each in observed.items() if eye in each.eyes}
        comparisons = Comparisons(panel, recordings)
        for condition in window_conditions(recordings):
            both_ways = [b for block in condition.blocks for b in (block, _reversed(block))]
            found.setdefault(str(condition.setting), []).append(comparisons.identity(both_ways))
    if not found:
        raise GazewardError(f"The lab {lab} needs two people or more, each with two sessions.")
    return list(map(Labelled.joined, found.values()))


def _reversed(block: Block) -> Block:
    people = {entry.person for entry in block.probes}
    return Block(block.probes, tuple(each for each in block.gallery if each.person in people))


def fit_rules(trials: Trials, panel: Panel) -> dict[str | None, Rule]:
    """The rule under None, and under each lab's name one that was fitted without it."""
    fused = isinstance(panel, FusedPanel)
    continuity = fit_calibration(
        _samples(trials.continuity, [1.0] * len(trials.continuity), Shares()),
        _FUSED_CONTINUITY if fused else Columns([1, 2]),
    )
    sameness = fit_calibration(
        _samples(trials.sameness, [1.0] * len(trials.sameness), Shares()),
        _FUSED_SAMENESS if fused else Columns([1]),
    )
    rules = {}
    for without in (None, *trials.labs):
        labs = [each for lab, own in trials.labs.items() if lab != without for each in own]
        # A large condition is surer than a small one, but must not drown it.
        sizes = [float(each.genuine.sum()) ** 0.25 for each in trials.home]
        identity = fit_calibration(
            _samples(trials.home, sizes, _HOME)
            + _samples(trials.altered, [1.0] * len(trials.altered), _ALTERED)
            + _samples(labs, [1.0] * len(labs), _LABS),
            _FUSED_IDENTITY if fused else Columns([1]),
            _OWNERS_PRIOR,
            _PEAK_SHARE,
        )
        # Imitated set-ups stand in for real labs only where there are none.
        threshold, tail = max(
            fit_threshold([_peaks(each, identity) for each in kind])
            for kind in (trials.home, labs or trials.altered)
        )
        threshold = max(threshold, _MIN_FUSED_THRESHOLD) if fused else threshold
        rules[without] = Rule(identity, continuity, sameness, threshold, tail, _MARGIN)
    return rules


def _samples(conditions: Sequence[Labelled], sizes: Sequence[float], of: Shares) -> list[Sample]:
    return [
        Sample(measures[genuine], measures[~genuine], Shares(*(s * size / sum(sizes) for s in of)))
        for (measures, genuine), size in zip(conditions, sizes, strict=True)
    ]


def _peaks(trials: Labelled, calibration: Calibration) -> Floats:
    """The highest ratio that each impostor reached."""
    chosen = trials.measures[~trials.genuine][:, DECIDING]
    ratios = Scale(calibration)(chosen.reshape(-1, chosen.shape[2])).reshape(chosen.shape[:2])
    return np.asarray(np.fmax.reduce(ratios, axis=1))
