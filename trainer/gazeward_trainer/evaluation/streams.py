"""The stream benchmark: owners, impostors, takeovers and controls, enrolled on another day."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from gazeward_agent.core.observing import Observed
from gazeward_agent.core.scorer import Profile, Scorer
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.alterations import FOR_TESTING, PAUSE_S, TRIAL_S, in_trials
from gazeward_trainer.datasets import Entry
from gazeward_trainer.evaluation.bootstrap import share_interval
from gazeward_trainer.evaluation.held_out import Recipe
from gazeward_trainer.evaluation.pairing import Block, window_conditions
from gazeward_trainer.evaluation.playing import Played, Stream, joined
from gazeward_trainer.extraction import Workers

MINUTE_S = 60.0
SOON_S = 30.0
_MAX_IMPOSTORS = 24  # for each enrolment, so that time grows with the people and not the pairs
_COLLEAGUES = 6

Figures = dict[str, float | int | None]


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


@dataclass
class Outcomes:
    """Lists, so that folds can be pooled."""

    owners: list[Played] = field(default_factory=list)
    others: list[Played] = field(default_factory=list)


def stream_benchmark(
    recipe: Recipe, entries: Sequence[Entry], workers: Workers
) -> dict[str, Figures]:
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


def _play(
    recipe: Recipe, blocks: Sequence[Block], entries: Sequence[Entry], scenario: Scenario
) -> Outcomes:
    def load(entry: Entry, altered: bool) -> SampleBlock:
        recording = entry.load(recipe.bridge)
        return (
            FOR_TESTING[scenario.alteration](recording)
            if scenario.alteration and altered
            else recording
        )

    blocks = blocks[:1] if scenario.alteration else blocks
    tested = {probe.person for block in blocks for probe in block.probes}
    scorer = recipe.scorer
    if scenario.calibrated:
        others = {entry.person: entry for entry in entries if entry.person not in tested}
        site = [load(entry, True) for entry in list(others.values())[:_COLLEAGUES]]
        scorer = Scorer(scorer.model, scorer.settings, site)
    enrolled: dict[str, list[Observed]] = {person: [] for person in sorted(tested)}
    for entry in sorted({e for block in blocks for e in block.gallery if e.person in tested}):
        enrolled[entry.person].append(scorer.observe(load(entry, scenario.enrolled_alike)))
    profiles = {
        person: [scorer.profile(own)] if scenario.added else [scorer.profile([e]) for e in own]
        for person, own in enrolled.items()
    }
    sessions: dict[str, list[SampleBlock]] = {person: [] for person in profiles}
    for entry in sorted({probe for block in blocks for probe in block.probes}):
        sessions[entry.person].append(_first_minute(load(entry, True)))
    return (_joints if scenario.joints else _sittings)(scorer, scenario, profiles, sessions)


def _sittings(
    scorer: Scorer,
    scenario: Scenario,
    profiles: Mapping[str, Sequence[Profile]],
    sessions: Mapping[str, Sequence[SampleBlock]],
) -> Outcomes:
    outcomes = Outcomes()
    for sitter, own in sessions.items():
        for recording in [joined(own)] if scenario.whole_day else own:
            stream = Stream(
                scorer, scorer.observe(in_trials(recording) if scenario.trials else recording)
            )
            for enrolled in _circle(list(profiles), sitter):
                side = outcomes.owners if enrolled == sitter else outcomes.others
                side += [
                    Played.of(enrolled, sitter, stream.verdicts(p)) for p in profiles[enrolled]
                ]
    return outcomes


def _joints(
    scorer: Scorer,
    scenario: Scenario,
    profiles: Mapping[str, Sequence[Profile]],
    sessions: Mapping[str, Sequence[SampleBlock]],
) -> Outcomes:
    outcomes = Outcomes()
    twice = [person for person, own in sessions.items() if len(own) > 1]
    for owner in twice:
        first = sessions[owner][0]
        if scenario.trials:  # the joint falls in a pause
            per_trial = round(TRIAL_S * first.stream.rate_hz)
            first = first[: len(first) // per_trial * per_trial]
        joint_s = float(first.time_ms[-1] - first.time_ms[0]) / 1000
        joint_s += PAUSE_S * (round(joint_s / TRIAL_S) - 1) if scenario.trials else 0.0
        for sitter in _circle(twice, owner):
            whole = joined([first, sessions[sitter][1]])
            stream = Stream(scorer, scorer.observe(in_trials(whole) if scenario.trials else whole))
            side = outcomes.owners if sitter == owner else outcomes.others
            side += [Played.of(owner, sitter, stream.verdicts(p), joint_s) for p in profiles[owner]]
    return outcomes


def _circle(people: list[str], person: str) -> list[str]:
    """This person and the next few."""
    start = people.index(person)
    return (people[start:] + people[:start])[: 1 + _MAX_IMPOSTORS]


def _first_minute(recording: SampleBlock) -> SampleBlock:
    return recording[: round(MINUTE_S * recording.stream.rate_hz)]


def summary(scenario: Scenario, outcomes: Outcomes) -> Figures:
    return _takeovers(outcomes) if scenario.joints else _verifications(outcomes)


def _verifications(outcomes: Outcomes) -> Figures:
    waits_s = [np.inf if (s := each.first_verified_s) is None else s for each in outcomes.owners]
    admitted = [each for each in outcomes.others if each.verified_s]
    return {
        "owners": len(waits_s),
        **_share("owners_verified", outcomes.owners, lambda each: each.verified_s > 0),
        "owners_verified_within_30_s_share": _mean([each <= SOON_S for each in waits_s]),
        "median_time_to_verify_s": _median(waits_s),
        "owners_ever_rejected_share": _mean([each.ever_rejected for each in outcomes.owners]),
        "owners_failing_once_or_more_people": len(
            {e.enrolled for e in outcomes.owners if not e.verified_s}
        ),
        "impostors": len(outcomes.others),
        **_share("impostors_ever_verified", outcomes.others, lambda each: each.verified_s > 0),
        "impostors_ever_rejected_share": _mean([each.ever_rejected for each in outcomes.others]),
        "false_accepts_on_the_worst_3_owners_share": _concentration(admitted),
    }


def _takeovers(outcomes: Outcomes) -> Figures:
    counted = [each for each in outcomes.others if each.verified_at_joint]
    catches_s = list(map(_catch_s, counted))
    controls = outcomes.owners
    hours = sum(each.length_s for each in controls) / 3600
    return {
        "takeovers": len(counted),
        **_share("caught_within_30_s", counted, lambda each: _catch_s(each) <= SOON_S),
        "median_time_to_catch_s": _median(catches_s),
        "never_caught_share": _mean(np.isinf(catches_s).tolist()),
        "controls": len(controls),
        "controls_ever_rejected_share": _mean([each.ever_rejected for each in controls]),
        **_share("controls_time_verified", controls, lambda each: each.verified_s / each.length_s),
        "false_locks_per_hour": sum(each.locks for each in controls) / hours if hours else None,
    }


def _catch_s(takeover: Played) -> float:
    return np.inf if takeover.caught_s is None else takeover.caught_s


def _share(name: str, streams: Sequence[Played], value: Callable[[Played], float]) -> Figures:
    """A mean over streams, with its 95% interval over people."""
    values = list(map(value, streams))
    low, high = share_interval([(each.enrolled, each.sitter) for each in streams], values)
    return {f"{name}_share": _mean(values), f"{name}_from_share": low, f"{name}_to_share": high}


def _concentration(errors: Sequence[Played]) -> float | None:
    worst = Counter(each.enrolled for each in errors).most_common(3)
    return sum(count for _, count in worst) / len(errors) if errors else None


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None


def _median(values: Sequence[float]) -> float | None:
    """None, too, if half or more never got there."""
    middle = float(np.median(values)) if values else np.inf
    return middle if np.isfinite(middle) else None
