"""Labelled measures: owners and impostors, as a growing stream and a takeover would give them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.core.observing import STEPS, Tables, during
from gazeward_agent.matchers.base import Floats, Template
from gazeward_agent.scoring.identification import MIN_VERIFY_S
from gazeward_agent.scoring.panels import Panel
from gazeward_agent.signal.survey import Step
from gazeward_agent.verdict import STEP_MS
from gazeward_trainer.datasets import Entry
from gazeward_trainer.evaluation.pairing import Block

Recordings = Mapping[Entry, Tables]

# Windows that grow from the start of a minute, as a new stream's does. Pauses do not count.
_GROWING_S = np.array([1, 2, 3, 3.5, 4, 5, 6, 8, 10, 13, 16, 20, 25, 30, 40, 50, 60])
DECIDING = _GROWING_S >= MIN_VERIFY_S
_EARLIER_MS = (4000.0, 15_000.0, 50_000.0)
_RECENT_MS = (500.0, 1000.0, 2000.0, 3500.0, 6000.0, 10_000.0, 16_000.0, 24_000.0)
_JOINT_MS = 1e6  # where a made-up stream passes from one recording to the next
_IMPOSTORS_PER_JOINT = 4
_SAMPLES = Step._fields.index("samples")


class Labelled(NamedTuple):
    measures: Floats  # (pairs, looks at each pair, columns)
    genuine: NDArray[np.bool_]  # (pairs,)

    @classmethod
    def joined(cls, parts: Sequence["Labelled"]) -> "Labelled":
        return cls(*(np.concatenate(each) for each in zip(*parts, strict=True)))


class Comparisons:
    """Among some recordings, each of which is encoded and enrolled at most once."""

    def __init__(self, panel: Panel, recordings: Recordings) -> None:
        self._panel, self._entries = panel, list(recordings)
        self._encoded = cache(lambda entry: panel.encode(recordings[entry]))
        self._template = cache(lambda entry: panel.template([recordings[entry]]))
        self._looks = cache(self._growing)

    def identity(self, blocks: Sequence[Block]) -> Labelled:
        parts = []
        for block in blocks:
            templates = list(map(self._template, block.gallery))
            people = np.array([entry.person for entry in block.gallery])
            for probe in block.probes:
                looks = [self._panel.identity(each, templates)[0] for each in self._looks(probe)]
                parts.append(Labelled(np.stack(looks, axis=1), people == probe.person))
        return Labelled.joined(parts)

    def _growing(self, probe: Entry) -> list[Template]:
        tables = self._encoded(probe)
        ends_ms = tables[STEPS][tables[STEPS][:, _SAMPLES] > 0, 0] + STEP_MS
        steps = np.minimum(_GROWING_S * 1000 // STEP_MS, len(ends_ms)).astype(np.intp)
        return [
            self._panel.summary([during(tables, 0.0, end_ms)])
            for end_ms in np.append(0.0, ends_ms)[steps]
        ]

    def continuity(self, blocks: Sequence[Block], *, enrolled: bool) -> Labelled:
        """The owner's gaze, and then their own from another session, or someone else's.

        Both kinds cross a joint between recordings, so noticing a joint earns nothing. The
        enrolment is a third recording where there is one.
        """
        random, parts = np.random.default_rng(0), []
        for block in blocks:
            for first in block.gallery:
                own = [probe for probe in block.probes if probe.person == first.person]
                others = [probe for probe in block.probes if probe.person != first.person]
                if not own:
                    continue
                spare = [e for e in self._entries if e.person == first.person]
                spare = [entry for entry in spare if entry not in (first, *own)] or [first]
                template = self._template(spare[random.integers(len(spare))]) if enrolled else None
                chosen = [others[i] for i in random.permutation(len(others))[:_IMPOSTORS_PER_JOINT]]
                for second in own * _IMPOSTORS_PER_JOINT + chosen:
                    looks = [
                        self._panel.continuity(window, np.array([_JOINT_MS]), template)
                        for window in self._joints(first, second, random)
                    ]
                    parts.append(Labelled(np.stack(looks, axis=1), np.array([second in own])))
        return Labelled.joined(parts)

    def _joints(self, first: Entry, second: Entry, random: np.random.Generator) -> Iterator[Tables]:
        for recent_ms in _RECENT_MS:
            earlier = self._stretch(first, float(random.choice(_EARLIER_MS)), random)
            recent = self._stretch(second, recent_ms, random).copy()
            recent[:, 0] += _JOINT_MS
            yield {self._panel.lead: np.vstack([earlier, recent])}

    def _stretch(self, entry: Entry, length_ms: float, random: np.random.Generator) -> Floats:
        rows = self._encoded(entry)[self._panel.lead]
        start_ms = random.uniform(0, max(float(rows[:, 0].max(initial=0.0)) - length_ms, 0.0))
        return during({"": rows}, start_ms, start_ms + length_ms)[""]
