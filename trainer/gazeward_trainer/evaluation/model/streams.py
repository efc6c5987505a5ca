"""The stream benchmark: owners, impostors, takeovers and controls."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import msgspec
import numpy as np

from gazeward_agent.model import load_model
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.alterations import Alteration, in_trials
from gazeward_trainer.datasets.pairing import Block, Condition, grouped, window_conditions
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.model.held_out import Recipe
from gazeward_trainer.evaluation.model.outcomes import (
    Outcomes,
    StreamFigures,
    takeover_figures,
    verification_figures,
)
from gazeward_trainer.evaluation.model.playing import Played, Stream
from gazeward_trainer.evaluation.model.scenarios import (
    ALONE,
    CONTINUOUS,
    WITH_COLLEAGUES,
    Scenario,
    Sessions,
    circle,
    trials_of,
)

MINUTE_S = 60.0
_PEOPLE_IN_A_JOB = 5

_Profiles: TypeAlias = Mapping[str, Sequence[Profile]]  # by person
_MIN_OWNERS_SHARE = 0.7
# Five times the default target, since one look-alike among a few people is bad luck.
_MAX_IMPOSTORS_SHARE = 0.05
_MORE = "Train on more people, or use the shipped model."


class StreamResult(msgspec.Struct, frozen=True):
    dataset: str
    matcher: str
    scenarios: dict[str, StreamFigures]
    interval: str  # between the enrolment and the stream


def hardest(conditions: Sequence[Condition]) -> Condition:
    """The condition across days with most people. If nobody came back, the first of one day."""
    across = [each for each in conditions if not each.setting.is_one_day]
    return max(across, key=lambda each: len(each.blocks[0].probes), default=conditions[0])


def stream_result(
    recipe: Recipe, condition: Condition, scenarios: Sequence[Scenario], workers: Workers
) -> StreamResult:
    found = play(recipe, condition, scenarios, workers)
    figures = {scenario.name: summary(scenario, each) for scenario, each in found.items()}
    setting = condition.setting
    return StreamResult(setting.dataset, recipe.scorer.matcher.name, figures, setting.interval)


def over_labs(results: Sequence[StreamResult]) -> dict[str, StreamFigures]:
    """The lab benchmark's means. Each data set counts once, however many pairs it has."""
    figures = {}
    for scenario in (ALONE, WITH_COLLEAGUES):
        owners, impostors = (
            [v for each in results if (v := each.scenarios[scenario.name][name]) is not None]
            for name in ("owners_verified_share", "impostors_ever_verified_share")
        )
        figures[scenario.name] = {
            "mean_owners_verified_share": float(np.mean(owners)) if owners else None,
            "mean_impostors_verified_share": float(np.mean(impostors)) if impostors else None,
            "most_impostors_verified_share": max(impostors, default=None),
        }
    return figures


class _ScenarioGroup(NamedTuple):
    """Scenarios that can share their enrolments, since they alter the gaze in the same way."""

    recipe: Recipe
    scenarios: Sequence[Scenario]
    sessions: Sessions


def play(
    recipe: Recipe, condition: Condition, scenarios: Sequence[Scenario], workers: Workers
) -> dict[Scenario, Outcomes]:
    found = {scenario: Outcomes() for scenario in scenarios}
    for alike in grouped(scenarios, lambda s: (s.alter, s.enrolled_alike, s.added)).values():
        for part in _play_alike(recipe, condition.blocks, alike, workers):
            for scenario, outcomes in zip(alike, part, strict=True):
                found[scenario].owners += outcomes.owners
                found[scenario].others += outcomes.others
    return found


def summary(scenario: Scenario, outcomes: Outcomes) -> StreamFigures:
    return takeover_figures(outcomes) if scenario.joints else verification_figures(outcomes)


def _play_alike(
    recipe: Recipe, blocks: Sequence[Block], scenarios: Sequence[Scenario], workers: Workers
) -> Iterable[list[Outcomes]]:
    """Play them in jobs of a few people. A job carries only the profiles that those people meet."""
    blocks = blocks[:1] if scenarios[0].alter else blocks
    sessions = _by_person(probe for block in blocks for probe in block.probes)
    enrolments = _by_person(entry for block in blocks for entry in block.gallery)
    people, enrol = list(sessions), partial(_profiles, recipe, scenarios[0])
    enrolled = workers.map(enrol, [enrolments[person] for person in people], "Enrolling")
    profiles = dict(zip(people, enrolled, strict=True))
    reach = _PEOPLE_IN_A_JOB + max(each.max_impostors + each.colleagues for each in scenarios)
    jobs = [
        (
            people[i : i + _PEOPLE_IN_A_JOB],
            {p: profiles[p] for p in circle(people, people[i], reach)},
        )
        for i in range(0, len(people), _PEOPLE_IN_A_JOB)
    ]
    return workers.map(partial(_play, _ScenarioGroup(recipe, scenarios, sessions)), jobs, "Streams")


def _profiles(recipe: Recipe, scenario: Scenario, entries: Sequence[Entry]) -> list[Profile]:
    alter = scenario.alter if scenario.enrolled_alike else None
    own = [_load(recipe, entry, alter) for entry in entries]
    return list(map(recipe.scorer.profile, [own] if scenario.added else [[each] for each in own]))


def _load(recipe: Recipe, entry: Entry, alter: Alteration | None) -> SampleBlock:
    recording = entry.load(recipe.bridge)
    return alter(recording) if alter else recording


def _play(group: _ScenarioGroup, job: tuple[Sequence[str], _Profiles]) -> list[Outcomes]:
    (recipe, scenarios, sessions), (people, profiles) = group, job

    @cache
    def first_minute(entry: Entry) -> SampleBlock:
        recording = _load(recipe, entry, scenarios[0].alter)
        return recording[: round(MINUTE_S * recording.stream.rate_hz)]

    @cache
    def site(owner: str, count: int) -> tuple[Scorer, list[str]]:
        """The scorer of a rig on which the next few people are enrolled too, and those people."""
        if not count:
            return recipe.scorer, []
        known = circle(list(sessions), owner, count)
        return recipe.scorer.at_site({each: profiles[each][0] for each in known}), known[1:]

    found = [Outcomes() for _ in scenarios]
    for person in people:
        for scenario, outcomes in zip(scenarios, found, strict=True):
            for trial in trials_of(person, scenario, sessions, first_minute):
                recording, sitter, enrolled, joint_s = trial
                stream = Stream(
                    recipe.scorer, in_trials(recording) if scenario.trials else recording
                )
                met = [
                    (who, site(who, scenario.colleagues)[0], profile)
                    for who in enrolled
                    if sitter not in site(who, scenario.colleagues)[1]
                    for profile in profiles[who]
                    # An impostor's other eye is never compared, and would flatter the figure.
                    if who == sitter or stream.meets(profile)
                ]
                for who, scorer, profile in met:
                    verdicts = stream.verdicts({who: profile}, scorer)
                    side = outcomes.owners if who == sitter else outcomes.others
                    side.append(Played.of(who, sitter, verdicts, joint_s))
    return found


def _by_person(entries: Iterable[Entry]) -> Sessions:
    return grouped(sorted(set(entries)), lambda entry: entry.person)


class Acceptance(NamedTuple):
    summary: str
    fault: str | None  # why the model must not be used


def try_out(folder: Path, testers: Sequence[Entry], workers: Workers) -> Acceptance:
    """Play a new model the streams of the people whom its training kept back."""
    testers = list(workers.extract(testers, len, "Reading").results)
    if not (conditions := window_conditions(testers)):
        fault = "It is untested: fewer than two of those kept back have two readable sessions."
        return Acceptance("Nobody could be tested.", f"{fault} {_MORE}")
    condition = hardest(conditions)
    recipe = Recipe(CoreSettings(model=folder), load_model(folder).fingerprint, workers.settings)
    (outcomes,) = play(recipe, condition, [CONTINUOUS], workers).values()
    owners, others = outcomes.owners, outcomes.others
    verified, admitted = (sum(each.verified_s > 0 for each in side) for side in (owners, others))
    summary = (
        f"On {len({each.sitter for each in owners})} people kept back ({condition.setting}), "
        f"{verified} of {len(owners)} owners' minutes and {admitted} of {len(others)} impostors' "
        "were verified."
    )
    if admitted > _MAX_IMPOSTORS_SHARE * len(others):
        return Acceptance(summary, f"It verifies too many impostors. {_MORE}")
    if verified < _MIN_OWNERS_SHARE * len(owners):
        return Acceptance(summary, f"It verifies too few owners. {_MORE}")
    return Acceptance(summary, None)
