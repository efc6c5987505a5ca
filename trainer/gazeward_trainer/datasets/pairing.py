"""Which recordings are enrolled, and which are tested against them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import TypeVar

from gazeward_trainer.datasets import Entry, same_recording

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")
# Each half of a split needs impostors enough to fit a fusion on.
MIN_PEOPLE_TO_SPLIT = 10
READING = "TEX"
ONE_DAY = "same day"


@dataclass(frozen=True)
class Block:
    """Every probe meets every enrolment. Nobody is enrolled twice, and each probe's owner once."""

    gallery: tuple[Entry, ...]
    probes: tuple[Entry, ...]

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self.gallery + self.probes


@dataclass(frozen=True)
class Setting:
    dataset: str
    task: str  # "TEX", or "TEX to RAN"
    interval: str  # "same day", or "day 2 to 3"

    def __str__(self) -> str:
        return f"{self.dataset} {self.task}, {self.interval}"

    @property
    def is_one_day(self) -> bool:
        return self.interval == ONE_DAY

    @property
    def words(self) -> str:
        """For naming files."""
        return f"{self.dataset} {self.task} {self.interval}"


@dataclass(frozen=True)
class Condition:
    """Blocks whose scores are pooled into one error rate."""

    setting: Setting
    blocks: tuple[Block, ...]

    @property
    def entries(self) -> list[Entry]:
        return sorted({entry for block in self.blocks for entry in block.entries})


# day -> session's place in the day -> person -> recording
_Calendar = dict[str, list[dict[str, Entry]]]


def paper_conditions(
    entries: Iterable[Entry], least_people: int = MIN_PEOPLE_TO_SPLIT
) -> list[Condition]:
    """For each task, one block in which probe i and enrolment i are the same person.

    That is sessions 1 and 2 of the best attended day, since mixing days would mix stimuli. Where
    nobody came twice in a day, it is the first session of two days.
    """
    conditions = []
    for (dataset, task), calendar in _calendars(entries).items():
        for interval, blocks in _intervals(calendar, calendar):
            block = max(blocks, key=lambda block: len(block.probes))
            if len(block.probes) >= least_people:
                enrolled = {entry.person: entry for entry in block.gallery}
                paired = Block(tuple(enrolled[e.person] for e in block.probes), block.probes)
                conditions.append(Condition(Setting(dataset, task, interval), (paired,)))
                break
    return conditions


def window_conditions(entries: Iterable[Entry]) -> list[Condition]:
    """Each task on the same day and on other days; then reading against each other task.

    Data sets never meet, so neither do a BioEye file and its GazeBase twin.
    """
    calendars = _calendars(entries)
    conditions = [
        Condition(Setting(dataset, task, interval), blocks)
        for (dataset, task), calendar in calendars.items()
        for interval, blocks in _intervals(calendar, calendar)
    ]
    for dataset, keys in grouped(calendars, lambda key: key[0]).items():
        first, *others = (task for _, task in keys)
        for other in others:
            for enrolled, tested in ((first, other), (other, first)):
                found = _intervals(calendars[dataset, enrolled], calendars[dataset, tested])
                for interval, blocks in islice(found, 1):
                    setting = Setting(dataset, f"{enrolled} to {tested}", interval)
                    conditions.append(Condition(setting, blocks))
    return conditions


def _intervals(enrolled: _Calendar, tested: _Calendar) -> Iterator[tuple[str, tuple[Block, ...]]]:
    days = [day for day in enrolled if day in tested]
    if enrolled is tested or any(len(tested[day]) > 1 for day in days):
        pairs = [(enrolled[day][0], tested[day][1]) for day in days if len(tested[day]) > 1]
    else:  # two tasks, done once each
        pairs = [(enrolled[day][0], tested[day][0]) for day in days]
    if blocks := _blocks(pairs):
        yield ONE_DAY, blocks
    first = max(enrolled, key=lambda day: len(enrolled[day][0]))
    for day in tested:
        pairs = [(gallery, probes) for gallery in enrolled[first] for probes in tested[day]]
        if day != first and (blocks := _blocks(pairs)):
            yield f"day {first} to {day}", blocks


def _blocks(pairs: Iterable[tuple[dict[str, Entry], dict[str, Entry]]]) -> tuple[Block, ...]:
    blocks = (
        Block(tuple(gallery.values()), tuple(e for who, e in probes.items() if who in gallery))
        for gallery, probes in pairs
    )
    return tuple(block for block in blocks if len(block.probes) > 1)


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """The entries by day and session, with each recording once."""
    return _without_twins(sorted(entries, key=lambda e: (_natural(e.day), _natural(e.session), e)))


def _calendars(entries: Iterable[Entry]) -> dict[tuple[str, str], _Calendar]:
    ordered = in_order(entries)
    visits = _visits(ordered)
    calendars: dict[tuple[str, str], _Calendar] = defaultdict(dict)
    sittings = grouped(ordered, lambda e: (e.dataset, e.task, visits[e], e.person))
    for (dataset, task, day, person), recordings in sittings.items():
        # Two files of one session were made in one sitting, and are no test of each other.
        sessions = [files[0] for files in grouped(recordings, lambda e: e.session).values()]
        places = calendars[dataset, task].setdefault(day, [])
        for index, entry in enumerate(sessions):
            # A published session keeps its place when the one before it is missing.
            place = max(index, int(_is_published(entry) and entry.session == "2"))
            places.extend({} for _ in range(place + 1 - len(places)))
            places[place][person] = entry
    return {
        key: dict(sorted(calendars[key].items(), key=lambda item: _natural(item[0])))
        for key in sorted(calendars, key=lambda key: (key[0], key[1] != READING, key[1]))
    }


def _without_twins(entries: Sequence[Entry]) -> list[Entry]:
    """A manifest can put one recording in a data set twice, at two sampling rates."""
    twins = {
        later
        for own in grouped(entries, lambda entry: (entry.dataset, entry.person)).values()
        for earlier, later in combinations(own, 2)
        if same_recording(earlier, later)
    }
    return [entry for entry in entries if entry not in twins]


def _visits(ordered: Sequence[Entry]) -> dict[Entry, str]:
    """Number each person's days, since their dates differ. A published round keeps its name."""
    visits = {}
    for own in grouped(ordered, lambda entry: (entry.dataset, entry.person)).values():
        days = list(dict.fromkeys(entry.day for entry in own))
        for entry in own:
            visits[entry] = entry.day if _is_published(entry) else str(days.index(entry.day) + 1)
    return visits


def _is_published(entry: Entry) -> bool:
    origin = entry.origin
    return origin is not None and (origin.day, origin.session) == (entry.day, entry.session)


def _natural(text: str) -> str:
    """Sorts "s2" before "s10"."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), text)


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
