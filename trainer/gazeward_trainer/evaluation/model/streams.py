"""The stream benchmark: owners, impostors, takeovers and controls."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

import msgspec

from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.alterations import PAUSE_S, TRIAL_S, Alteration, in_trials
from gazeward_trainer.datasets.pairing import Block, Condition, grouped
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.model.held_out import Recipe
from gazeward_trainer.evaluation.model.outcomes import (
    Outcomes,
    StreamFigures,
    takeover_figures,
    verification_figures,
)
from gazeward_trainer.evaluation.model.playing import Played, Stream, joined

MINUTE_S = 60.0

_Sessions: TypeAlias = Mapping[str, Sequence[Entry]]  # by person
_Loader: TypeAlias = Callable[[Entry], SampleBlock]


class Scenario(NamedTuple):
    name: str
    trials: bool = False
    joints: bool = False  # takeovers and controls, instead of owners and impostors
    alter: Alteration | None = None  # of the stream
    enrolled_alike: bool = False  # the enrolment is altered too: another lab
    colleagues: int = 0  # enrolled beside each owner, and then not counted as impostors
    max_impostors: int = 24  # for each enrolment, so that time grows with people and not pairs
    added: bool = False  # all of the enrolment day's recordings make one enrolment
    whole_day: bool = False  # each person's recordings of the day, joined


CONTINUOUS = Scenario("continuous")
USUAL = (
    CONTINUOUS,
    Scenario("continuous, takeovers", joints=True, max_impostors=8),
    Scenario("trials", trials=True),
    Scenario("trials, takeovers", trials=True, joints=True, max_impostors=8),
    Scenario("a day's recordings joined", whole_day=True),
)


class StreamResult(msgspec.Struct, frozen=True):
    dataset: str
    matcher: str
    scenarios: dict[str, StreamFigures]
    interval: str  # between the enrolment and the stream


class _Sitting(NamedTuple):
    """One stream, and the people whose enrolments it meets."""

    recording: SampleBlock
    sitter: str
    enrolled: Sequence[str]
    joint_s: float = 0.0


def hardest(conditions: Sequence[Condition]) -> Condition:
    """The best attended across days or, where nobody came back, the first of one day."""
    across = [each for each in conditions if not each.setting.is_one_day]
    return max(across, key=lambda each: len(each.blocks[0].probes), default=conditions[0])


def stream_result(
    recipe: Recipe, condition: Condition, scenarios: Sequence[Scenario], workers: Workers
) -> StreamResult:
    found = play(recipe, condition, scenarios, workers)
    figures = {scenario.name: summary(scenario, each) for scenario, each in found.items()}
    setting = condition.setting
    return StreamResult(setting.dataset, recipe.scorer.matcher.name, figures, setting.interval)


def play(
    recipe: Recipe, condition: Condition, scenarios: Sequence[Scenario], workers: Workers
) -> dict[Scenario, Outcomes]:
    job = partial(_play, recipe, condition.blocks)
    return dict(zip(scenarios, workers.map(job, scenarios, "Streams"), strict=True))


def summary(scenario: Scenario, outcomes: Outcomes) -> StreamFigures:
    return takeover_figures(outcomes) if scenario.joints else verification_figures(outcomes)


def _play(recipe: Recipe, blocks: Sequence[Block], scenario: Scenario) -> Outcomes:
    def load(entry: Entry, altered: bool = True) -> SampleBlock:
        recording = entry.load(recipe.bridge)
        return scenario.alter(recording) if scenario.alter and altered else recording

    # Only one circle's gaze is held at a time, however many people there are.
    @lru_cache(2 * scenario.max_impostors)
    def first_minute(entry: Entry) -> SampleBlock:
        recording = load(entry)
        return recording[: round(MINUTE_S * recording.stream.rate_hz)]

    blocks = blocks[:1] if scenario.alter else blocks
    sessions = _by_person(probe for block in blocks for probe in block.probes)
    enrolments = _by_person(entry for block in blocks for entry in block.gallery)
    scorer = recipe.scorer
    profiles = {}
    for person in sessions:
        own = [scorer.extract(load(entry, scenario.enrolled_alike)) for entry in enrolments[person]]
        groups = [own] if scenario.added else [[each] for each in own]
        profiles[person] = list(map(scorer.profile, groups))
    sites = {person: _site(scorer, profiles, person, scenario.colleagues) for person in sessions}

    outcomes, sittings = Outcomes(), _in_turns if scenario.joints else _alone
    for recording, sitter, people, joint_s in sittings(scenario, sessions, first_minute):
        stream = Stream(scorer, in_trials(recording) if scenario.trials else recording)
        for who in people:
            local, colleagues = sites[who]
            # An impostor's other eye is never compared, and would flatter the figure.
            met = [each for each in profiles[who] if who == sitter or stream.meets(each)]
            if sitter not in colleagues:
                side = outcomes.owners if who == sitter else outcomes.others
                side += [
                    Played.of(who, sitter, stream.verdicts({who: p}, local), joint_s) for p in met
                ]
    return outcomes


def _site(
    scorer: Scorer, profiles: Mapping[str, Sequence[Profile]], owner: str, count: int
) -> tuple[Scorer, list[str]]:
    """The scorer of a rig on which the next few people are enrolled too, and those people."""
    if not count:
        return scorer, []
    people = _circle(list(profiles), owner, count)
    return scorer.at_site({person: profiles[person][0] for person in people}), people[1:]


def _by_person(entries: Iterable[Entry]) -> _Sessions:
    return grouped(sorted(set(entries)), lambda entry: entry.person)


def _alone(scenario: Scenario, sessions: _Sessions, load: _Loader) -> Iterator[_Sitting]:
    """Each person's gaze, against their own enrolments and other people's."""
    for sitter, entries in sessions.items():
        own = list(map(load, entries))
        for recording in [joined(own)] if scenario.whole_day else own:
            yield _Sitting(
                recording, sitter, _circle(list(sessions), sitter, scenario.max_impostors)
            )


def _in_turns(scenario: Scenario, sessions: _Sessions, load: _Loader) -> Iterator[_Sitting]:
    """Each owner's first session, followed by a second: their own, or someone else's.

    Where nobody has two to stream, the halves of one stand in for them.
    """
    twice = [person for person, own in sessions.items() if len(own) > 1]

    def session(person: str, place: int) -> SampleBlock:
        if twice:
            return load(sessions[person][place])
        whole = load(sessions[person][0])
        return whole[len(whole) // 2 :] if place else whole[: len(whole) // 2]

    people = twice or list(sessions)
    for owner in people:
        first = session(owner, 0)
        if scenario.trials:  # the joint falls in a pause
            per_trial = round(TRIAL_S * first.stream.rate_hz)
            first = first[: len(first) // per_trial * per_trial]
        joint_s = float(first.time_ms[-1] - first.time_ms[0]) / 1000
        joint_s += PAUSE_S * (round(joint_s / TRIAL_S) - 1) if scenario.trials else 0.0
        for sitter in _circle(people, owner, scenario.max_impostors):
            second = session(sitter, 1)
            if (second.stream.rate_hz, second.stream.eyes) == (
                first.stream.rate_hz,
                first.stream.eyes,
            ):
                yield _Sitting(joined([first, second]), sitter, [owner], joint_s)


def _circle(people: list[str], person: str, others: int) -> list[str]:
    """This person and the next few."""
    start = people.index(person)
    return (people[start:] + people[:start])[: 1 + others]
