"""What the stream benchmark plays, and against whom."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.alterations import PAUSE_S, TRIAL_S, Alteration
from gazeward_trainer.evaluation.model.playing import joined

Sessions: TypeAlias = Mapping[str, Sequence[Entry]]  # by person
_Loader: TypeAlias = Callable[[Entry], SampleBlock]


class Scenario(NamedTuple):
    name: str
    trials: bool = False
    joints: bool = False  # join two sessions, to make takeovers and controls
    alter: Alteration | None = None  # applied to the stream
    enrolled_alike: bool = False  # alter the enrolment too, as if both were from another lab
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
# The lab benchmark
ALONE = Scenario("one enrolled", max_impostors=40)
WITH_COLLEAGUES = Scenario("five colleagues enrolled", max_impostors=40, colleagues=5)


class Trial(NamedTuple):
    """One stream, and the people whose enrolments it meets."""

    recording: SampleBlock
    sitter: str
    enrolled: Sequence[str]
    joint_s: float = 0.0


def trials_of(
    person: str, scenario: Scenario, sessions: Sessions, load: _Loader
) -> Iterator[Trial]:
    return (_in_turns if scenario.joints else _alone)(person, scenario, sessions, load)


def _alone(sitter: str, scenario: Scenario, sessions: Sessions, load: _Loader) -> Iterator[Trial]:
    """A person's gaze, against their own enrolments and other people's."""
    own = list(map(load, sessions[sitter]))
    people = circle(list(sessions), sitter, scenario.max_impostors)
    for recording in [joined(own)] if scenario.whole_day else own:
        yield Trial(recording, sitter, people)


def _in_turns(owner: str, scenario: Scenario, sessions: Sessions, load: _Loader) -> Iterator[Trial]:
    """An owner's first session, followed by a second: their own, or someone else's.

    Where nobody has two to stream, the halves of one stand in for them.
    """
    twice = [person for person, own in sessions.items() if len(own) > 1]

    def session(person: str, place: int) -> SampleBlock:
        if twice:
            return load(sessions[person][place])
        whole = load(sessions[person][0])
        return whole[len(whole) // 2 :] if place else whole[: len(whole) // 2]

    people = twice or list(sessions)
    if owner not in people:
        return
    first = session(owner, 0)
    if scenario.trials:  # the joint falls in a pause
        per_trial = round(TRIAL_S * first.stream.rate_hz)
        first = first[: len(first) // per_trial * per_trial]
    joint_s = float(first.time_ms[-1] - first.time_ms[0]) / 1000
    joint_s += PAUSE_S * (round(joint_s / TRIAL_S) - 1) if scenario.trials else 0.0
    for sitter in circle(people, owner, scenario.max_impostors):
        second = session(sitter, 1)
        if (second.stream.rate_hz, second.stream.eyes) == (
            first.stream.rate_hz,
            first.stream.eyes,
        ):
            yield Trial(joined([first, second]), sitter, [owner], joint_s)


def circle(people: list[str], person: str, others: int) -> list[str]:
    """This person and the next few."""
    start = people.index(person)
    return (people[start:] + people[:start])[: 1 + others]
