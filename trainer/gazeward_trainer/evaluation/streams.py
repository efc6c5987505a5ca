"""The stream benchmark: owners, impostors, takeovers and controls, enrolled on another day."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

from gazeward_agent.core.scorer import Scorer
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.alterations import FOR_TESTING, PAUSE_S, TRIAL_S, in_trials
from gazeward_trainer.datasets import Entry
from gazeward_trainer.evaluation.held_out import Recipe
from gazeward_trainer.evaluation.outcomes import (
    Outcomes,
    StreamFigures,
    takeover_figures,
    verification_figures,
)
from gazeward_trainer.evaluation.pairing import Block, grouped, window_conditions
from gazeward_trainer.evaluation.playing import Played, Stream, joined
from gazeward_trainer.extraction import Workers

MINUTE_S = 60.0
_MAX_IMPOSTORS = 24  # for each enrolment, so that time grows with the people and not the pairs
_COLLEAGUES = 6

_Sessions: TypeAlias = Mapping[str, Sequence[Entry]]  # by person
_Loader: TypeAlias = Callable[[Entry], SampleBlock]


class Scenario(NamedTuple):
    name: str
    trials: bool = False
    joints: bool = False  # takeovers and controls, instead of owners and impostors
    alteration: str | None = None  # of the stream
    enrolled_alike: bool = False  # the enrolment is altered too: another lab
    calibrated: bool = False
    added: bool = False  # all of the enrolment day's recordings make one enrolment
    whole_day: bool = False  # each person's recordings of the day, joined


USUAL = (
    Scenario("continuous"),
    Scenario("continuous, takeovers", joints=True),
    Scenario("trials", trials=True),
    Scenario("trials, takeovers", trials=True, joints=True),
    Scenario("a day's recordings joined", whole_day=True),
)
ALTERED = (
    Scenario("two sessions enrolled", added=True),
    *(Scenario(f"stream {name}", alteration=name) for name in FOR_TESTING),
    *(Scenario(f"lab {name}", alteration=name, enrolled_alike=True) for name in FOR_TESTING),
    *(
        Scenario(f"lab {name}, calibrated", alteration=name, enrolled_alike=True, calibrated=True)
        for name in ("unfiltered", "noisy", "500 Hz", "ringing")
    ),
)


class _Sitting(NamedTuple):
    """One stream, and the people whose enrolments it meets."""

    recording: SampleBlock
    sitter: str
    enrolled: Sequence[str]
    joint_s: float = 0.0


def stream_benchmark(
    recipe: Recipe, entries: Sequence[Entry], workers: Workers
) -> dict[str, StreamFigures]:
    found = play(recipe, entries, USUAL, workers)
    return {scenario.name: summary(scenario, outcomes) for scenario, outcomes in found.items()}


def play(
    recipe: Recipe, entries: Sequence[Entry], scenarios: Sequence[Scenario], workers: Workers
) -> dict[Scenario, Outcomes]:
    conditions = [c for c in window_conditions(entries) if c.setting.interval != "same day"]
    if not conditions:
        raise GazewardError("It needs two people or more who did the same task on two days.")
    blocks = max(conditions, key=lambda each: len(each.blocks[0].probes)).blocks
    job = partial(_play, recipe, blocks, entries)
    return dict(zip(scenarios, workers.map(job, scenarios, "Streams"), strict=True))


def summary(scenario: Scenario, outcomes: Outcomes) -> StreamFigures:
    return takeover_figures(outcomes) if scenario.joints else verification_figures(outcomes)


def _play(
    recipe: Recipe, blocks: Sequence[Block], entries: Sequence[Entry], scenario: Scenario
) -> Outcomes:
    def load(entry: Entry, altered: bool = True) -> SampleBlock:
        recording = entry.load(recipe.bridge)
        if scenario.alteration and altered:
            return FOR_TESTING[scenario.alteration](recording)
        return recording

    # Only one circle's gaze is held at a time, however many people there are.
    @lru_cache(2 * _MAX_IMPOSTORS)
    def first_minute(entry: Entry) -> SampleBlock:
        recording = load(entry)
        return recording[: round(MINUTE_S * recording.stream.rate_hz)]

    blocks = blocks[:1] if scenario.alteration else blocks
    sessions = _by_person(probe for block in blocks for probe in block.probes)
    enrolments = _by_person(entry for block in blocks for entry in block.gallery)
    scorer = recipe.scorer
    if scenario.calibrated:
        others = {entry.person: entry for entry in entries if entry.person not in sessions}
        site = [load(entry) for entry in list(others.values())[:_COLLEAGUES]]
        scorer = Scorer(scorer.model, scorer.settings, site)
    profiles = {}
    for person in sessions:
        own = [scorer.observe(load(entry, scenario.enrolled_alike)) for entry in enrolments[person]]
        groups = [own] if scenario.added else [[each] for each in own]
        profiles[person] = list(map(scorer.profile, groups))

    outcomes, sittings = Outcomes(), _in_turns if scenario.joints else _alone
    for recording, sitter, people, joint_s in sittings(scenario, sessions, first_minute):
        observed = scorer.observe(in_trials(recording) if scenario.trials else recording)
        stream = Stream(scorer, observed)
        for who in people:
            side = outcomes.owners if who == sitter else outcomes.others
            side += [Played.of(who, sitter, stream.verdicts(p), joint_s) for p in profiles[who]]
    return outcomes


def _by_person(entries: Iterable[Entry]) -> _Sessions:
    return grouped(sorted(set(entries)), lambda entry: entry.person)


def _alone(scenario: Scenario, sessions: _Sessions, load: _Loader) -> Iterator[_Sitting]:
    """Each person's gaze, against their own enrolments and other people's."""
    for sitter, entries in sessions.items():
        own = list(map(load, entries))
        for recording in [joined(own)] if scenario.whole_day else own:
            yield _Sitting(recording, sitter, _circle(list(sessions), sitter))


def _in_turns(scenario: Scenario, sessions: _Sessions, load: _Loader) -> Iterator[_Sitting]:
    """Each owner's first session, followed by a second: their own, or someone else's."""
    twice = [person for person, own in sessions.items() if len(own) > 1]
    for owner in twice:
        first = load(sessions[owner][0])
        if scenario.trials:  # the joint falls in a pause
            per_trial = round(TRIAL_S * first.stream.rate_hz)
            first = first[: len(first) // per_trial * per_trial]
        joint_s = float(first.time_ms[-1] - first.time_ms[0]) / 1000
        joint_s += PAUSE_S * (round(joint_s / TRIAL_S) - 1) if scenario.trials else 0.0
        for sitter in _circle(twice, owner):
            yield _Sitting(joined([first, load(sessions[sitter][1])]), sitter, [owner], joint_s)


def _circle(people: list[str], person: str) -> list[str]:
    """This person and the next few."""
    start = people.index(person)
    return (people[start:] + people[:start])[: 1 + _MAX_IMPOSTORS]
