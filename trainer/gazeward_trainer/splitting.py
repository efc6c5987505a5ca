"""Which people train the matchers, which set the thresholds, and which are kept for a test."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import Entry

MIN_PEOPLE = 8
_MIN_CALIBRATORS, _MAX_CALIBRATORS = 4, 40


class Fold(NamedTuple):
    number: int  # from 1
    of: int


def without_fold(entries: Sequence[Entry], fold: Fold) -> list[Entry]:
    """Every fold gets its share of the people who came on two days."""
    held_out = set([*chain(*_by_attendance(entries))][fold.number - 1 :: fold.of])
    return [entry for entry in entries if entry.person not in held_out]


def split(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """The matchers' people, and a third of the best attended for calibration and thresholds."""
    two_days, one_day, once = _by_attendance(entries)
    if len(two_days) + len(one_day) < MIN_PEOPLE:
        raise GazewardError(
            f"Training takes {MIN_PEOPLE} people or more with two sessions of a task each, and "
            f"there are {len(two_days) + len(one_day)} (and {len(once)} with one session)."
        )
    # Enrolments are days old in use, so thresholds come from two-day people where there are enough.
    pool = two_days if len(two_days) >= 3 * _MIN_CALIBRATORS else two_days + one_day
    stride = 3 if len(pool) >= 3 * _MIN_CALIBRATORS else 2
    calibrators = set(pool[::stride][:_MAX_CALIBRATORS])
    return (
        [entry for entry in entries if entry.person not in calibrators],
        [entry for entry in entries if entry.person in calibrators],
    )


def _by_attendance(entries: Sequence[Entry]) -> tuple[list[str], list[str], list[str]]:
    """People with a task on two days, with two sessions of one on a day, and the rest."""
    sittings = defaultdict(set)
    for entry in entries:
        sittings[entry.person, entry.dataset, entry.task].add((entry.day, entry.session))
    returned = defaultdict(set)
    for (person, dataset, _), own in sittings.items():
        if len({day for day, _ in own}) > 1:
            returned[dataset].add(person)
    # Only people of one data set can be each other's impostors.
    two_days = max(returned.values(), key=len, default=set())
    one_day = {person for (person, _, _), own in sittings.items() if len(own) > 1} - two_days
    once = {entry.person for entry in entries} - two_days - one_day
    return sorted(two_days), sorted(one_day), sorted(once)
