"""Fitting a panel's rules, on people who fitted none of its matchers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.core.decision import MIN_VERIFY_S, RECENT_MS
from gazeward_agent.core.observing import Tables, during
from gazeward_agent.core.panels import FusedPanel, Panel
from gazeward_agent.core.rules import Calibration, Rule, Rules, Scale
from gazeward_agent.core.scorer import HEDGE
from gazeward_agent.matchers.base import Floats
from gazeward_agent.matchers.learned import pooling
from gazeward_trainer.datasets import Entry
from gazeward_trainer.evaluation.pairing import Block, window_conditions
from gazeward_trainer.fitting.calibration import fit_calibration, fit_threshold

Recordings = Mapping[Entry, Tables]

# Windows that grow from the start of a minute, as a new stream's does
_GROWING_MS = [1000.0 * s for s in (1, 2, 3, 3.5, 4, 5, 6, 8, 10, 13, 16, 20, 25, 30, 40, 50, 60)]
_DECIDING = np.array(_GROWING_MS) >= MIN_VERIFY_S * 1000
_EARLIER_MS = (4000.0, 15_000.0, 50_000.0)
_RECENT_MS = (1000.0, 2000.0, *RECENT_MS)  # the first two for gaze just after a gap
_JOINT_MS = 1e6  # where a made-up stream passes from one recording to the next
_IMPOSTORS_PER_JOINT = 4
# The network's false accepts come from a few look-alikes, and a small group may well hold none.
_MIN_FUSED_BAR = 2.5


class Labelled(NamedTuple):
    measures: Floats  # (pairs, looks at each pair, columns)
    genuine: NDArray[np.bool_]  # (pairs,)

    @classmethod
    def joined(cls, parts: Sequence["Labelled"]) -> "Labelled":
        return cls(*(np.concatenate(each) for each in zip(*parts, strict=True)))

    def fit(self, used: list[int]) -> Calibration:
        _, looks, columns = self.measures.shape
        return fit_calibration(self.measures.reshape(-1, columns), self.genuine.repeat(looks), used)

    def impostor_ratios(self, calibration: Calibration) -> Floats:
        chosen = self.measures[~self.genuine][:, _DECIDING]
        ratios = Scale(calibration)(chosen.reshape(-1, chosen.shape[2])).reshape(chosen.shape[:2])
        return np.nan_to_num(ratios, nan=-np.inf)


def fit_rules(home: Recordings, altered: Sequence[Recordings], panel: Panel) -> Rules:
    """`altered` has the same people again, as other set-ups would have recorded them."""
    encoded = [{e: panel.encode(t) for e, t in each.items()} for each in (home, *altered)]
    identity = [_identity_trials(panel, each) for each in encoded]
    continuity = [_continuity_trials(panel, each) for each in encoded]

    sharp, anywhere = (
        _columns(panel, [pooling.LIKENESS]),
        _columns(panel, [pooling.NEARNESS, pooling.SCATTER]),
    )
    familiar, unfamiliar = identity[0].fit(sharp[0]), Labelled.joined(identity).fit(anywhere[0])
    support = np.minimum(
        identity[0].impostor_ratios(familiar), identity[0].impostor_ratios(unfamiliar) + HEDGE
    )
    worst, tail = max(fit_threshold(each.impostor_ratios(unfamiliar).max(1)) for each in identity)
    threshold, own_tail = fit_threshold(support.max(axis=1))
    if isinstance(panel, FusedPanel):
        threshold = max(threshold, _MIN_FUSED_BAR)
    return Rules(
        Rule(familiar, continuity[0].fit(sharp[1]), threshold, own_tail),
        Rule(unfamiliar, Labelled.joined(continuity).fit(anywhere[1]), worst, tail),
    )


def _columns(panel: Panel, measures: list[int]) -> tuple[list[int], list[int]]:
    """Which measures the calibrations of identity and of continuity may use."""
    if not isinstance(panel, FusedPanel):
        return [1], [1, 2]
    cemb = pooling.MEASURES
    against_enrolment = [pooling.MEASURES - 1 + each for each in measures]
    shared = [*measures, pooling.OTHER_TASK]
    return [*shared, cemb], [*shared, *against_enrolment]


def _blocks(recordings: Recordings) -> Iterator[Block]:
    for condition in window_conditions(recordings):
        yield from condition.blocks


def _identity_trials(panel: Panel, encoded: Recordings) -> Labelled:
    parts = []
    for block in _blocks(encoded):
        templates = [panel.template([encoded[entry]]) for entry in block.gallery]
        people = np.array([entry.person for entry in block.gallery])
        for probe in block.probes:
            windows = (during(encoded[probe], 0.0, end_ms) for end_ms in _GROWING_MS)
            looks = [panel.identity(window, templates)[0] for window in windows]
            parts.append(Labelled(np.stack(looks, axis=1), people == probe.person))
    return Labelled.joined(parts)


def _continuity_trials(panel: Panel, encoded: Recordings) -> Labelled:
    """The owner's gaze, and then their own from another session, or someone else's.

    Both kinds cross a joint between recordings, so noticing a joint earns nothing. The enrolment
    is a third recording where there is one.
    """
    random, parts = np.random.default_rng(0), []
    one_day_pairs = any(each.setting.interval == "same day" for each in window_conditions(encoded))
    for block in _blocks(encoded):
        for first in block.gallery:
            own = [probe for probe in block.probes if probe.person == first.person]
            others = [probe for probe in block.probes if probe.person != first.person]
            if not own or (own[0].day != first.day and one_day_pairs):
                continue
            spare = [e for e in encoded if e.person == first.person and e not in (first, *own)]
            enrolled = encoded[spare[random.integers(len(spare))] if spare else first]
            template = panel.template([enrolled])
            chosen = [others[i] for i in random.permutation(len(others))[:_IMPOSTORS_PER_JOINT]]
            for second in own * _IMPOSTORS_PER_JOINT + chosen:
                looks = [
                    panel.continuity(window, np.array([[_JOINT_MS, _JOINT_MS]]), template)
                    for window in _joints(encoded[first], encoded[second], panel.lead, random)
                ]
                parts.append(Labelled(np.stack(looks, axis=1), np.array([second in own])))
    return Labelled.joined(parts)


def _joints(
    first: Tables, second: Tables, lead: str, random: np.random.Generator
) -> Iterator[Tables]:
    for recent_ms in _RECENT_MS:
        earlier = _stretch(first, lead, float(random.choice(_EARLIER_MS)), random)
        recent = _stretch(second, lead, recent_ms, random).copy()
        recent[:, 0] += _JOINT_MS
        yield {lead: np.vstack([earlier, recent])}


def _stretch(tables: Tables, lead: str, length_ms: float, random: np.random.Generator) -> Floats:
    last_ms = float(tables[lead][:, 0].max(initial=0.0))
    start_ms = random.uniform(0, max(last_ms - length_ms, 0.0))
    return during({lead: tables[lead]}, start_ms, start_ms + length_ms)[lead]
