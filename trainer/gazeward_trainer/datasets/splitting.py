"""Which people train the matchers, which set the thresholds, and which are kept for a test."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import Entry

MIN_PEOPLE = 8
_MIN_CALIBRATORS, _MAX_CALIBRATORS = 4, 40
_MIN_TESTERS, _MAX_TESTERS = 2, 12
_ONE_DAY_STRIDE = 5


class Fold(NamedTuple):
    number: int  # from 1
    of: int


class Roles(NamedTuple):
    """Nobody has two."""

    trainers: list[Entry]  # fit the matchers
    calibrators: list[Entry]  # fit the calibration and the thresholds
    testers: list[Entry]  # fit nothing


def split(entries: Sequence[Entry], hold_out: Fold | None = None) -> Roles:
    """Of those with two sessions, the testers are `hold_out`, or else a few."""
    two_days, one_day, once = _by_attendance(entries)
    paired = [*two_days, *one_day]
    if len(paired) < MIN_PEOPLE:
        raise GazewardError(
            f"Training takes {MIN_PEOPLE} people or more with two sessions of a task each, and "
            f"there are {len(paired)} (and {len(once)} with one session)."
        )
    if hold_out:  # every fold gets its share of the people who came on two days
        testers = set(paired[hold_out.number - 1 :: hold_out.of])
    else:
        testers = set(paired[-min(max(len(paired) // 5, _MIN_TESTERS), _MAX_TESTERS) :])
    calibrators = _calibrators(
        *([p for p in own if p not in testers] for own in (two_days, one_day))
    )
    sure = [entry for entry in entries if not entry.is_guessed]
    return Roles(
        [entry for entry in entries if entry.person not in calibrators | testers],
        [entry for entry in sure if entry.person in calibrators],
        [entry for entry in sure if entry.person in testers],
    )


def _calibrators(two_days: list[str], one_day: list[str]) -> set[str]:
    """Enrolments are days old in use, so two-day people come first. The rest add their tasks."""
    if len(two_days) >= 3 * _MIN_CALIBRATORS:
        return set([*two_days[::3], *one_day[::_ONE_DAY_STRIDE]][:_MAX_CALIBRATORS])
    pool = two_days + one_day
    return set(pool[:: 3 if len(pool) >= 3 * _MIN_CALIBRATORS else 2][:_MAX_CALIBRATORS])


def _by_attendance(entries: Sequence[Entry]) -> tuple[list[str], list[str], list[str]]:
    """People with a task on two days, with two sessions of one on a day, and the rest."""
    sittings = defaultdict(set)
    for entry in entries:
        if not entry.is_guessed:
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
