"""Labelled measures: owners and strangers, as a seat would compare them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers.base import Matcher, Template
from gazeward_agent.signal.meter import USABLE_MS, Step
from gazeward_agent.signal.quality import Setup
from gazeward_agent.signal.tables import STEP_MS, STEPS, Floats, Tables, during

# The gaze in a stretch as it grows. Pauses do not count.
LOOKS_S = np.array([3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 30, 40, 50, 60, 80, 110, 150, 200.0])
_WINDOW_S = 60.0
_RECENT_S = LOOKS_S[LOOKS_S <= 40]  # in which a change of person is sought
_EARLIER_S = (8.0, 25.0)  # what there is to compare those with, early in a stretch
_STRETCH_S, _MOST_STRETCHES = 80.0, 6  # a long sitting is entered at several points


class Group(NamedTuple):
    """People who could sit at one seat. All tables are extracted, and of the same eye."""

    enrolments: Sequence[tuple[str, Tables]]
    sittings: Sequence[tuple[str, Tables]]


class Labelled(NamedTuple):
    measures: Floats  # (pairs, looks at each pair, columns); NaN where the gaze has run out
    genuine: NDArray[np.bool_]  # (pairs,)

    @classmethod
    def joined(cls, parts: Sequence["Labelled"]) -> "Labelled":
        return cls(*(np.concatenate(each) for each in zip(*parts, strict=True)))


class Compared(NamedTuple):
    """One condition's trials."""

    enrolled: Labelled  # growing stretches against enrolments
    sittings: NDArray[np.intp]  # for each of those pairs, a number for its sitting and enrolment
    strangeness: Floats  # and the enrolment's
    continued: Labelled  # the same against an enrolment and the sitting's earlier gaze
    anonymous: Labelled  # and against a little earlier gaze alone
    tasks: Floats  # of each enrolment
    setup: Setup  # their median


class _Sitting:
    """Encoded gaze, on a clock that counts only time with an eye."""

    def __init__(self, matcher: Matcher, person: str, tables: Tables) -> None:
        self._matcher, self.person, self._tables = matcher, person, matcher.encoded(tables)
        steps = tables[STEPS]
        self._ends_ms = np.append(0.0, steps[:, 0] + STEP_MS)
        self._gaze_s = np.append(0.0, steps[:, USABLE_MS].cumsum() / 1000)
        self.length_s = float(self._gaze_s[-1])

    def sums(self, from_s: float, to_s: float) -> Template:
        return self._matcher.sums(self._part(from_s, to_s)[self._matcher.table()])

    def looks(self, from_s: float, looks_s: Floats) -> Iterator[Template]:
        """A stretch's summary as it grows, up to the first look that has all the gaze."""
        for to_s in (from_s + looks_s)[: looks_s.searchsorted(self.length_s - from_s) + 1]:
            start_s = max(from_s, to_s - _WINDOW_S)
            summary = self._matcher.summary([self._part(start_s, to_s)])
            older = start_s > from_s and self.sums(from_s, start_s)
            yield self._matcher.added(summary, older) if older else summary

    def _part(self, from_s: float, to_s: float) -> Tables:
        places = np.minimum(self._gaze_s.searchsorted([from_s, to_s]), len(self._gaze_s) - 1)
        return during(self._tables, *self._ends_ms[places])


def compared(matcher: Matcher, groups: Sequence[Group]) -> Compared:
    enrolled, continued, anonymous, pairs, strangeness = [], [], [], [], []
    tasks, setups, count = [], [], 0
    for group in groups:
        templates = [(person, matcher.enrol([own])) for person, own in group.enrolments]
        own_strangeness = [matcher.strangeness(each) for _, each in templates]
        tasks += [matcher.task(each) for _, each in templates]
        setups += [_setup_of(own) for _, own in group.enrolments]
        sittings = [_Sitting(matcher, *each) for each in group.sittings]
        for sitting in sittings:
            stretches = int(np.clip(sitting.length_s // _STRETCH_S, 1, _MOST_STRETCHES))
            starts = [(sitting, sitting.length_s * i / stretches) for i in range(stretches)]
            enrolled.append(_against(matcher, templates, starts, LOOKS_S))
            pairs.append(np.tile(count + np.arange(len(templates)), stretches))
            strangeness.append(np.tile(own_strangeness, stretches))
            count += len(templates)
        for share in (1 / 3, 2 / 3):
            starts = [(each, share * each.length_s) for each in sittings]
            enrolments = dict(templates)
            references = [
                (each.person, matcher.added(enrolments[each.person], each.sums(0.0, at_s)))
                for each, at_s in starts
            ]
            continued.append(_against(matcher, references, starts, _RECENT_S))
            for earlier_s in _EARLIER_S:
                earlier = [(e.person, e.sums(at_s - earlier_s, at_s)) for e, at_s in starts]
                anonymous.append(_against(matcher, earlier, starts, _RECENT_S, quick=True))
    return Compared(
        Labelled.joined(enrolled),
        np.concatenate(pairs),
        np.concatenate(strangeness),
        Labelled.joined(continued),
        Labelled.joined(anonymous),
        np.array(tasks),
        Setup(*np.median(setups, axis=0).tolist()),
    )


def _setup_of(tables: Tables) -> Setup:
    samples = tables[STEPS][:, Step._fields.index("samples")].max(initial=0.0)
    return Setup.of(samples * 1000 / STEP_MS, [tables[STEPS]])


def _against(
    matcher: Matcher,
    references: Sequence[tuple[str, Template]],
    starts: Sequence[tuple[_Sitting, float]],
    looks_s: Floats,
    *,
    quick: bool = False,
) -> Labelled:
    """A stretch from each start, against each reference."""
    compare = matcher.against([template for _, template in references], quick=quick)
    people, parts = np.array([person for person, _ in references]), []
    for sitting, from_s in starts:
        looks = [compare(each)[0] for each in sitting.looks(from_s, looks_s)]
        looks += [np.full_like(looks[0], np.nan)] * (len(looks_s) - len(looks))
        parts.append(Labelled(np.stack(looks, axis=1), people == sitting.person))
    return Labelled.joined(parts)
