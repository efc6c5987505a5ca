"""Who is compared with whom to fit a rule. Each condition is a list of groups."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from gazeward_agent.matchers.extraction import EYES, Extracted, best_tables, usable_s
from gazeward_agent.signal.tables import Tables
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import ONE_DAY, Block, grouped, window_conditions
from gazeward_trainer.datasets.visits import ENROLMENT_S, OTHER_DAY, Visits, visits_of
from gazeward_trainer.fitting.comparisons import Group

Recordings = Mapping[Entry, Tables]

_USUAL_PEOPLE = 6  # a condition with fewer is left out, if there is a larger one
_LEAST_PEOPLE = 3  # in a group of whole sittings


def home_groups(recordings: Recordings) -> list[list[Group]]:
    conditions = window_conditions(recordings)
    usual = [each for each in conditions if len(each.blocks[0].probes) >= _USUAL_PEOPLE]
    return [[_group(block, recordings) for block in each.blocks] for each in usual or conditions]


def lab_groups(lab: str, extracted: Mapping[Entry, Extracted]) -> list[list[Group]]:
    """A lab's people are few, so each eye counts."""
    found: defaultdict[str, list[Group]] = defaultdict(list)
    for dataset, entries in grouped(extracted, lambda entry: entry.dataset).items():
        own = {entry: extracted[entry] for entry in entries}
        visits = visits_of(own)
        rests = (each.sittings.get(ONE_DAY) for each in visits.values())
        is_long = median(usable_s(best_tables(e)) if e else 0.0 for e in rests) > 1.5 * ENROLMENT_S
        for condition, group in _of_sittings(visits) if is_long else _of_sessions(own):
            found[f"{dataset} {condition}"].append(group)
    if not found:
        raise GazewardError(f"The lab {lab} needs two people or more, each with two sessions.")
    return list(found.values())


def _of_sittings(visits: Mapping[str, Visits]) -> Iterator[tuple[str, Group]]:
    for interval in (ONE_DAY, OTHER_DAY):
        for eye in EYES:
            enrolments = {
                n: e.enrolment.eyes[eye] for n, e in visits.items() if eye in e.enrolment.eyes
            }
            played = ((name, visits[name].sittings.get(interval)) for name in enrolments)
            sittings = [(name, own.eyes[eye]) for name, own in played if own and eye in own.eyes]
            if len(sittings) >= _LEAST_PEOPLE:
                yield interval, Group(list(enrolments.items()), sittings)


def _of_sessions(extracted: Mapping[Entry, Extracted]) -> Iterator[tuple[str, Group]]:
    """Each recording enrols in its turn."""
    for eye in EYES:
        recordings = {entry: own.eyes[eye] for entry, own in extracted.items() if eye in own.eyes}
        for condition in window_conditions(recordings):
            for block in (each for own in condition.blocks for each in (own, _reversed(own))):
                yield str(condition.setting), _group(block, recordings)


def _reversed(block: Block) -> Block:
    people = {entry.person for entry in block.probes}
    return Block(block.probes, tuple(each for each in block.gallery if each.person in people))


def _group(block: Block, recordings: Recordings) -> Group:
    def tables(entries: Sequence[Entry]) -> list[tuple[str, Tables]]:
        return [(entry.person, recordings[entry]) for entry in entries]

    return Group(tables(block.gallery), tables(block.probes))
