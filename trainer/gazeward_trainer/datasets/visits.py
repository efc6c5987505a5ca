"""Long recordings as a seat would meet them: a short enrolment, and then whole sittings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gazeward_agent.matchers.extraction import Extracted, best_tables, usable_s
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import ONE_DAY, grouped, in_order
from gazeward_trainer.datasets.splicing import after_gaze_ms, part, spliced

ENROLMENT_S = 90.0
BETWEEN_RUNS_S = 6.0
OTHER_DAY = "another day"
_LEAST_SITTING_S = 30.0


class Visits(NamedTuple):
    enrolment: Extracted
    sittings: dict[str, Extracted]  # the rest of the enrolment's day, and another day


def visits_of(extracted: Mapping[Entry, Extracted]) -> dict[str, Visits]:
    """Each person enrols on the best attended of their days, and returns on the next best."""
    attendance = Counter(day for _, day in {(entry.person, entry.day) for entry in extracted})
    people = {}
    for name, own in grouped(in_order(extracted), lambda entry: entry.person).items():
        by_day = grouped(own, lambda entry: entry.day)
        first, *later = (
            _whole([extracted[entry] for entry in by_day[day]])
            for day in sorted(by_day, key=lambda day: -attendance[day])[:2]
        )
        cut_ms = after_gaze_ms(first, ENROLMENT_S)
        days = zip((ONE_DAY, OTHER_DAY), [part(first, cut_ms), *later], strict=False)
        people[name] = Visits(
            part(first, 0.0, cut_ms),
            {key: gaze for key, gaze in days if usable_s(best_tables(gaze)) >= _LEAST_SITTING_S},
        )
    return dict(sorted(people.items()))


def are_alike(a: Extracted, b: Extracted) -> bool:
    """Whether one stream could hold both."""
    return (round(a.rate_hz), list(a.eyes)) == (round(b.rate_hz), list(b.eyes))


def _whole(runs: Sequence[Extracted]) -> Extracted:
    return spliced([each for each in runs if are_alike(each, runs[0])], BETWEEN_RUNS_S)
