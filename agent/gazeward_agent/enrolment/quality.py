"""Whether recordings are good enough to enrol on."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gazeward_agent.liveness import Enrolled, History, LivenessGuard
from gazeward_agent.matchers.extraction import EYES, Take, best_tables, usable_s
from gazeward_agent.scoring.flaws import Flaw, beat_flaw, noise_flaw, rate_flaw
from gazeward_agent.signal.columns import KIND, SACCADE
from gazeward_agent.signal.tables import EVENTS, STEP_MS, STEPS, Tables
from gazeward_agent.signal.trace import trace_of
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Reason
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)

MIN_USABLE_S = 20.0
MIN_SACCADES = 20


class Assessment(NamedTuple):
    usable_s: float
    flaw: Flaw | None  # for which the recordings must be refused


def assess(takes: Sequence[Take]) -> Assessment:
    """The seconds of usable gaze in the better eye, and the first flaw that is found."""
    if not takes:
        return Assessment(0.0, Flaw("There is no gaze.", "Give a recording."))
    signals = [(each.rate_hz, best_tables(each)[STEPS]) for each in takes]
    flaws = (check(*each) for check in (rate_flaw, noise_flaw) for each in signals)
    by_eye = [[each.eyes[eye] for each in takes if eye in each.eyes] for eye in EYES]
    own = max(by_eye, key=lambda tables: sum(map(usable_s, tables)))
    flaw = next(filter(None, flaws), None) or _too_little(own) or _looped(takes)
    # Last, since a loop has a beat too.
    flaw = flaw or next(filter(None, (beat_flaw(trace_of(each.samples)) for each in takes)), None)
    return Assessment(sum(map(usable_s, own)), flaw)


def refuse_copies(labelled: Mapping[str, Take], held: Sequence[SampleBlock]) -> None:
    """Raises if a recording is part of another, since it would count as gaze but add none."""
    earlier = [("what is enrolled already", each) for each in held]
    for label, take in labelled.items():
        for other_label, other in earlier:
            shorter, longer = sorted(map(_gaze_bytes, (take.samples, other)), key=len)
            if shorter in longer:
                raise GazewardError(f"{label} repeats {other_label}: give a new recording.")
        earlier.append((label, take.samples))


def _gaze_bytes(recording: SampleBlock) -> bytes:
    return np.nan_to_num(recording.gaze_deg, nan=np.inf).tobytes()  # NaN has many bit patterns


def worth_keeping(labelled: dict[str, Take]) -> dict[str, Take]:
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


def _looped(takes: Sequence[Take]) -> Flaw | None:
    """A flaw if a recording repeats itself: a few seconds in a loop could pass for a minute."""
    for take in takes:
        trace, rate_hz = trace_of(take.samples), take.rate_hz
        guard, length = LivenessGuard(Enrolled([]), History()), round(rate_hz * STEP_MS / 1000)
        alarms = [guard.push(trace[i : i + length]) for i in range(0, len(trace), length)]
        if alarms.count(Reason.LOOPED_GAZE) > len(alarms) / 4:
            return Flaw("The recording repeats itself.", "Give one with each moment only once.")
    return None


def accepted_s(takes: Sequence[Take]) -> float:
    """The seconds of usable gaze. Raises GazewardError if it is not good enough to enrol on."""
    usable_s, flaw = assess(takes)
    if flaw:
        raise GazewardError(str(flaw))
    return usable_s
