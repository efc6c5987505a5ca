"""Labelled measures: owners and impostors, as a growing stream and a takeover would give them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers.base import Matcher, Template
from gazeward_agent.scoring.identification import MIN_GAZE_S
from gazeward_agent.signal.meter import Step
from gazeward_agent.signal.tables import STEP_MS, STEPS, Floats, Rows, Tables, between, during
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import Block

Recordings = Mapping[Entry, Tables]

# Windows that grow from the start of a minute, as a new stream's does. Pauses do not count.
_GROWING_S = np.array([1, 2, 3, 3.5, 4, 5, 6, 8, 10, 13, 16, 20, 25, 30, 40, 50, 60])
DECIDING = _GROWING_S >= MIN_GAZE_S
_EARLIER_MS = (4000.0, 15_000.0, 50_000.0)
_RECENT_MS = (500.0, 1000.0, 2000.0, 3500.0, 6000.0, 10_000.0, 16_000.0, 24_000.0)
_JOINT_MS = np.array([1e12])  # where a made-up stream passes from one recording to the next
_IMPOSTORS_PER_JOINT = 4
_SAMPLES = Step._fields.index("samples")


class Labelled(NamedTuple):
    measures: Floats  # (pairs, looks at each pair, columns)
    genuine: NDArray[np.bool_]  # (pairs,)

    @classmethod
    def joined(cls, parts: Sequence["Labelled"]) -> "Labelled":
        return cls(*(np.concatenate(each) for each in zip(*parts, strict=True)))


class Joints(NamedTuple):
    """Is the gaze after a joint from whoever gave that before it?"""

    enrolled: Labelled  # knowing that person's enrolment
    anonymous: Labelled

    @classmethod
    def joined(cls, parts: Sequence["Joints"]) -> "Joints":
        return cls(*map(Labelled.joined, zip(*parts, strict=True)))


class Comparisons:
    """Among some recordings, each of which is encoded and enrolled at most once."""

    def __init__(self, matcher: Matcher, recordings: Recordings) -> None:
        self._matcher, self._entries = matcher, list(recordings)
        self._encoded = cache(lambda entry: matcher.encoded(recordings[entry]))
        self._template = cache(lambda entry: matcher.enrol([recordings[entry]]))
        self._looks = cache(self._growing)

    def identity(self, blocks: Sequence[Block]) -> Labelled:
        parts = []
        for block in blocks:
            templates = list(map(self._template, block.gallery))
            people = np.array([entry.person for entry in block.gallery])
            for probe in block.probes:
                looks = [self._matcher.measures(each, templates)[0] for each in self._looks(probe)]
                parts.append(Labelled(np.stack(looks, axis=1), people == probe.person))
        return Labelled.joined(parts)

    def _growing(self, probe: Entry) -> list[Template]:
        tables = self._encoded(probe)
        ends_ms = tables[STEPS][tables[STEPS][:, _SAMPLES] > 0, 0] + STEP_MS
        steps = np.minimum(_GROWING_S * 1000 // STEP_MS, len(ends_ms)).astype(np.intp)
        return [
            self._matcher.summary([during(tables, 0.0, end_ms)])
            for end_ms in np.append(0.0, ends_ms)[steps]
        ]

    def across_sessions(self, blocks: Sequence[Block]) -> Joints:
        """The owner's gaze, and then their own from another session, or someone else's.

        Both kinds cross a joint between recordings, so noticing a joint earns nothing. The
        enrolment is a third recording where there is one.
        """
        random = np.random.default_rng(0)
        found: list[Joints] = []
        for block in blocks:
            later = [(probe.person, self._rows(probe)) for probe in block.probes]
            for first in block.gallery:
                own = [e for e in self._entries if e.person == first.person and e != first]
                spare = [entry for entry in own if entry not in block.probes] or [first]
                enrolled = spare[random.integers(len(spare))]
                found += self._joints(enrolled, self._rows(first), later, random)
        return Joints.joined(found)

    def within_sessions(self, blocks: Sequence[Block]) -> Joints:
        """The same for people with only two recordings: one enrols, and the other is halved."""
        random = np.random.default_rng(0)
        found: list[Joints] = []
        for block in blocks:
            halves = {e.person: np.array_split(self._rows(e), 2) for e in block.probes}
            later = [(person, own[1]) for person, own in halves.items()]
            for enrolled in (entry for entry in block.gallery if entry.person in halves):
                found += self._joints(enrolled, halves[enrolled.person][0], later, random)
        return Joints.joined(found)

    def _rows(self, entry: Entry) -> Rows:
        return self._encoded(entry)[self._matcher.table()]

    def _joints(
        self,
        enrolled: Entry,
        earlier: Rows,
        later: Sequence[tuple[str, Rows]],
        random: np.random.Generator,
    ) -> Iterator[Joints]:
        own = [each for each in later if each[0] == enrolled.person]
        others = [each for each in later if each[0] != enrolled.person]
        chosen = [others[i] for i in random.permutation(len(others))[:_IMPOSTORS_PER_JOINT]]
        for person, rows in own * _IMPOSTORS_PER_JOINT + chosen if own else []:
            windows = [_join(earlier, rows, ms, random) for ms in _RECENT_MS]
            with_it, without = (
                np.stack(
                    [self._matcher.continuity(w, _JOINT_MS, template) for w in windows], axis=1
                )
                for template in (self._template(enrolled), None)
            )
            genuine = np.array([person == enrolled.person])
            yield Joints(Labelled(with_it, genuine), Labelled(without, genuine))


def _join(earlier: Rows, later: Rows, recent_ms: float, random: np.random.Generator) -> Rows:
    recent = _stretch(later, recent_ms, random).copy()
    recent[:, 0] = _JOINT_MS
    return np.vstack([_stretch(earlier, float(random.choice(_EARLIER_MS)), random), recent])


def _stretch(rows: Rows, length_ms: float, random: np.random.Generator) -> Rows:
    """From one of the rows on, so that it does not fall into a pause."""
    if not len(rows):
        return rows
    roomy = max(int(rows[:, 0].searchsorted(rows[-1, 0] - length_ms)), 1)
    start_ms = rows[random.integers(roomy), 0]
    return between(rows, start_ms, start_ms + length_ms)
