"""How good gaze is: whether it is enough to enrol on, and how well an enrolment covers a task."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from gazeward_agent.liveness.guard import Enrolled, History, LivenessGuard
from gazeward_agent.matchers.extraction import EYES, Prepared, best_tables, usable_s
from gazeward_agent.matchers.learned.pooling import TYPES
from gazeward_agent.recordings.tasks import saccade_types
from gazeward_agent.scoring.flaws import Flaw, beat_flaw, noise_flaw, rate_flaw
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.columns import KIND, SACCADE
from gazeward_agent.signal.quality import usual_noise_deg
from gazeward_agent.signal.tables import EVENTS, STEP_MS, STEPS, Tables
from gazeward_agent.signal.trace import trace_of
from gazeward_agent.store import Enrolment, Store
from gazeward_agent.store.names import adding_command
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Reason
from gazeward_protocol.samples import SampleBlock

MIN_USABLE_S = 20.0
MIN_SACCADES = 20
AMPLE_S = 50.0  # the advised minute, less its blinks
# In real recordings, owners are verified much less often once one of these limits is crossed.
AMPLE_SACCADES, AMPLE_TYPES, MOST_UNCOVERED = 80, 9, 0.3
_COVERING = 3  # saccades of one type

_DIRECTIONS = "rightward", "upward", "leftward", "downward"
_TYPE_NAMES = [
    f"{size} {to}" for size in ("tiny", "small", "medium", "large") for to in _DIRECTIONS
]

log = logging.getLogger(__name__)


class Assessment(NamedTuple):
    usable_s: float
    flaw: Flaw | None  # for which the recordings must be refused


def assess(prepared: Sequence[Prepared]) -> Assessment:
    """The seconds of usable gaze in the better eye, and the first flaw that is found."""
    if not prepared:
        return Assessment(0.0, Flaw("There is no gaze.", "Give a recording."))
    signals = [(each.rate_hz, best_tables(each)[STEPS]) for each in prepared]
    flaws = (check(*each) for check in (rate_flaw, noise_flaw) for each in signals)
    by_eye = [[each.eyes[eye] for each in prepared if eye in each.eyes] for eye in EYES]
    own = max(by_eye, key=lambda tables: sum(map(usable_s, tables)))
    flaw = next(filter(None, flaws), None) or _too_little(own) or _looped(prepared)
    # Last, since a loop has a beat too.
    beats = (beat_flaw(trace_of(each.samples)) for each in prepared)
    flaw = flaw or next(filter(None, beats), None)
    return Assessment(sum(map(usable_s, own)), flaw)


def refuse_copies(labelled: Mapping[str, Prepared], held: Sequence[SampleBlock]) -> None:
    """Raises if a recording is part of another, since it would count as gaze but add none."""
    earlier = [("what is enrolled already", each) for each in held]
    for label, recording in labelled.items():
        for other_label, other in earlier:
            shorter, longer = sorted(map(_gaze_bytes, (recording.samples, other)), key=len)
            if shorter in longer:
                raise GazewardError(f"{label} repeats {other_label}: give a new recording.")
        earlier.append((label, recording.samples))


def _gaze_bytes(recording: SampleBlock) -> bytes:
    return np.nan_to_num(recording.gaze_deg, nan=np.inf).tobytes()  # NaN has many bit patterns


def worth_keeping(labelled: dict[str, Prepared]) -> dict[str, Prepared]:
    """Leaves out recordings with no saccades, whose person cannot be told."""
    kept = {label: e for label, e in labelled.items() if any(map(_saccades_in, e.eyes.values()))}
    if not kept:
        return labelled  # for the assessment to say what is wrong
    for label in sorted(labelled.keys() - kept.keys()):
        log.warning("Leaving out %s: it holds too few eye movements.", label)
    return kept


def _saccades_in(tables: Tables) -> int:
    return int(np.count_nonzero(tables[EVENTS][:, KIND] == SACCADE))


def _too_little(own: Sequence[Tables]) -> Flaw | None:
    seconds = sum(map(usable_s, own))
    if seconds < MIN_USABLE_S:
        return Flaw(
            f"There is {seconds:.0f} s of usable gaze, and {MIN_USABLE_S:.0f} s is the least.",
            "Record a minute or more, with the eye in the camera's view throughout.",
        )
    saccades = sum(map(_saccades_in, own))
    if saccades < MIN_SACCADES:
        return Flaw(
            f"The eye made {saccades} clean saccades, and {MIN_SACCADES} is the least.",
            "Record while reading or following dots, not while holding the gaze still.",
        )
    return None


def _looped(prepared: Sequence[Prepared]) -> Flaw | None:
    """A flaw if a recording repeats itself: a few seconds in a loop could pass for a minute."""
    for recording in prepared:
        trace, rate_hz = trace_of(recording.samples), recording.rate_hz
        guard, length = LivenessGuard(Enrolled([]), History()), round(rate_hz * STEP_MS / 1000)
        alarms = [guard.push(trace[i : i + length]) for i in range(0, len(trace), length)]
        if alarms.count(Reason.LOOPED_GAZE) > len(alarms) / 4:
            return Flaw("The recording repeats itself.", "Give one with each moment only once.")
    return None


def accepted_s(prepared: Sequence[Prepared]) -> float:
    """The seconds of usable gaze. Raises GazewardError if it is not good enough to enrol on."""
    usable_s, flaw = assess(prepared)
    if flaw:
        raise GazewardError(str(flaw))
    return usable_s


class Fitness(msgspec.Struct, frozen=True):
    name: str
    usable_s: float  # of what the person enrolled, without any gaze that the agent has added
    noise_deg: float | None  # of the noisiest of those recordings
    saccades: list[int]  # of each type, in all of the gaze

    @property
    def shortage(self) -> Flaw | None:
        """The flaw of having too little gaze for any task, if it has that."""
        count = sum(self.saccades)
        if self.usable_s >= AMPLE_S and count >= AMPLE_SACCADES:
            return None
        return Flaw(
            f"The enrolment is thin, with {count} saccades in {self.usable_s:.0f} s of gaze. "
            f"Verifying is slow with under {AMPLE_SACCADES} saccades or {AMPLE_S:.0f} s.",
            f"Add some of the usual work, or a guided sitting, with {adding_command(self.name)}.",
        )

    @property
    def narrowness(self) -> Flaw | None:
        """The flaw of covering too few types of saccade for other tasks, if it has that."""
        if (types := sum(each >= _COVERING for each in self.saccades)) >= AMPLE_TYPES:
            return None
        return Flaw(
            f"Its saccades cover only {types} of {TYPES} types, by size and direction, so other "
            "tasks will be verified slowly.",
            f"Add a minute of each kind of work with {adding_command(self.name)}.",
        )

    def gap_for(self, task: list[int]) -> Flaw | None:
        """The flaw of not covering some work, whose count of each type of saccade is `task`."""
        uncovered = np.where(np.array(self.saccades) < _COVERING, task, 0)
        if (share := uncovered.sum() / max(sum(task), 1)) <= MOST_UNCOVERED:
            return None
        commonest = [_TYPE_NAMES[i] for i in np.argsort(-uncovered)[:2] if uncovered[i]]
        return Flaw(
            f"The enrolment is too thin for this task: {share:.0%} of its saccades are of types "
            f"that were hardly enrolled, above all {' and '.join(commonest)} ones.",
            f"Add a file of this task, or --passive gaze, with {adding_command(self.name)}.",
        )


def fitness_in(store: Store, scorer: Scorer, name: str) -> Fitness:
    def derive(enrolment: Enrolment) -> bytes:
        extracted = list(map(scorer.extract, enrolment.recordings))
        tables = list(map(best_tables, extracted[: len(enrolment.original)]))
        noise_deg = [usual_noise_deg(each[STEPS]) for each in tables if usable_s(each)]
        seconds = float(sum(map(usable_s, tables)))
        found = Fitness(name, seconds, max(noise_deg, default=None), saccade_types(extracted))
        return msgspec.json.encode(found)

    content = store.derived(name, f"{scorer.fingerprint} fitness", derive)
    return msgspec.json.decode(content, type=Fitness)
