"""Who meets whom in the sittings benchmark, and its figures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np

from gazeward_agent.matchers.extraction import Encoded
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import ONE_DAY
from gazeward_trainer.datasets.visits import ENROLMENT_S, OTHER_DAY, Visits, visits_of
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.model.held_out import Recipe, observe_all
from gazeward_trainer.evaluation.model.outcomes import StreamFigures
from gazeward_trainer.evaluation.model.scenarios import circle
from gazeward_trainer.evaluation.model.streams import StreamResult
from gazeward_trainer.evaluation.sittings.trials import SeatTrials, Tally

ALONE, WITH_COLLEAGUES = "no colleagues", "seven colleagues"
COLLEAGUES = 7
_MAX_STRANGERS = 16  # for each owner, so that time grows with people and not with pairs
_LEAST_PEOPLE = 3
_OWNERS_IN_A_JOB = 3

_SHARES = {
    "time_verified": "owners_time_verified_share",
    "learning_time_verified": "owners_time_verified_with_keep_fresh_share",
    "admitted": "strangers_admitted_share",
    "locked_from_empty": "strangers_locked_in_65_s_share",
    "verified_after_gap": "strangers_verified_after_a_gap_of_6_or_30_s_share",
    "still_verified": "strangers_still_verified_45_s_after_a_quick_swap_share",
    "verified_late": "strangers_verified_over_70_s_after_a_quick_swap_share",
    "locked_after_gap": "strangers_locked_in_65_s_after_a_gap_share",
    "locked_after_trusted": "strangers_locked_in_65_s_after_a_trusted_owner_share",
    "locked_quick": "strangers_locked_in_65_s_after_a_quick_swap_share",
    "locked_soon": "strangers_locked_in_30_s_after_a_gap_share",
}


class Person(NamedTuple):
    profile: Profile
    sittings: dict[str, Encoded]

    @classmethod
    def of(cls, scorer: Scorer, visits: Visits) -> "Person":
        sittings = {interval: scorer.encoded(own) for interval, own in visits.sittings.items()}
        return cls(scorer.profile([visits.enrolment]), sittings)


def sittings_study(
    recipe: Recipe, entries: Sequence[Entry], workers: Workers
) -> list[StreamResult]:
    """Of one data set: the rest of the enrolment's day, and another day if people came back."""
    visits = visits_of(observe_all(entries, recipe, workers)[0])
    everyone = {name: Person.of(recipe.scorer, own) for name, own in visits.items()}
    results = []
    for interval in (ONE_DAY, OTHER_DAY):
        owners = [name for name, each in everyone.items() if interval in each.sittings]
        if len(owners) < _LEAST_PEOPLE:
            continue
        jobs = list(_jobs(everyone, owners))
        found = list(workers.map(partial(_play, recipe, interval), jobs, "Sittings"))
        figures = {key: _figures(each[key] for each in found) for key in found[0]}
        name = recipe.scorer.matcher.name
        results.append(StreamResult(entries[0].dataset, name, figures, interval))
    if not results:
        raise GazewardError(
            f"It needs {_LEAST_PEOPLE} people or more, each with well over {ENROLMENT_S:g} s of "
            "gaze on one day, or with two days."
        )
    return results


class _Job(msgspec.Struct):
    owners: Sequence[str]
    people: Mapping[str, Person]  # they, and those who follow them in the circle


def _jobs(everyone: Mapping[str, Person], owners: Sequence[str]) -> Iterator[_Job]:
    names = list(everyone)
    for start in range(0, len(owners), _OWNERS_IN_A_JOB):
        own = owners[start : start + _OWNERS_IN_A_JOB]
        met = {each for owner in own for each in circle(names, owner, _MAX_STRANGERS)}
        yield _Job(own, {name: everyone[name] for name in names if name in met})


def _play(recipe: Recipe, interval: str, job: _Job) -> dict[str, Tally]:
    people = job.people
    counts = {ALONE: 0, WITH_COLLEAGUES: COLLEAGUES}
    found: dict[str, Tally] = {
        key: defaultdict(list) for key, count in counts.items() if count < len(people) - 1
    }
    for owner in job.owners:
        others = [people[name] for name in circle(list(people), owner, _MAX_STRANGERS)[1:]]
        enrolled = {owner: people[owner].profile}
        for key, tally in found.items():
            colleagues, rest = others[: counts[key]], others[counts[key] :]
            scorer = recipe.scorer.at_site(enrolled, [each.profile for each in colleagues])
            # A stranger's other eye would flatter the figures.
            sittings = [each.sittings[interval] for each in rest if interval in each.sittings]
            strangers = [each for each in sittings if enrolled[owner].for_eyes(each.eyes)]
            trials = SeatTrials(scorer, enrolled, people[owner].sittings[interval])
            trials.play_owner()
            trials.play_learning()
            trials.play_strangers(strangers)
            if key == list(found)[-1]:
                trials.play_takeovers(strangers)
            for name, values in trials.tally.items():
                tally[name] += values
    return found


def _figures(parts: Iterable[Tally]) -> StreamFigures:
    tally: Tally = defaultdict(list)
    for each in parts:
        for name, values in each.items():
            tally[name] += values
    hours = sum(tally["hours"])
    return {
        "owners": len(tally["hours"]),
        "strangers": len(tally["admitted"]),
        "takeovers": len(tally["locked_soon"]),
        "false_locks_per_hour": sum(tally["false_locks"]) / hours,
        "false_locks_with_trust_unlock_per_hour": sum(tally["trusted_false_locks"]) / hours,
        "false_locks_with_keep_fresh_per_hour": sum(tally["learning_false_locks"]) / hours,
        **{label: float(np.mean(tally[n])) if tally[n] else None for n, label in _SHARES.items()},
    }
