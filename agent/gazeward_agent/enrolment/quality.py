"""Whether recordings are good enough to enrol on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazeward_agent.liveness import Enrolled, History, LivenessGuard
from gazeward_agent.matchers.extraction import EYES, Extracted, best_tables, usable_s
from gazeward_agent.scoring.identification import margins
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.columns import KIND, SACCADE
from gazeward_agent.signal.quality import (
    are_padded,
    noise_limit_deg,
    supports_rate,
    usual_noise_deg,
)
from gazeward_agent.signal.tables import EVENTS, STEP_MS, STEPS, Tables
from gazeward_agent.signal.trace import trace_of
from gazeward_protocol.events import Reason
from gazeward_protocol.samples import SampleBlock

MIN_USABLE_S = 20.0
MIN_SACCADES = 20


@dataclass(frozen=True)
class Assessment:
    usable_s: float
    needed_s: float
    problem: str | None = None  # if set, the recordings must be refused
    advice: str | None = None


def assess(scorer: Scorer, recordings: Sequence[SampleBlock]) -> Assessment:
    extracted = [scorer.extract(each) for each in recordings]
    if fault := next(filter(None, map(signal_fault, extracted)), None):
        return Assessment(0, MIN_USABLE_S, *fault)
    if not extracted:
        return Assessment(0, MIN_USABLE_S, "There is no gaze.", "Give a recording.")
    by_eye = [[each.eyes[eye] for each in extracted if eye in each.eyes] for eye in EYES]
    own = max(by_eye, key=lambda tables: sum(map(usable_s, tables)))
    fault = _too_noisy(extracted) or _too_little(own) or _looped(recordings)
    return Assessment(sum(map(usable_s, own)), MIN_USABLE_S, *fault or ())


def matches(scorer: Scorer, profile: Profile, recording: SampleBlock) -> bool:
    """Whether this gaze, taken whole, clears the threshold for that profile."""
    return bool(margins(scorer, scorer.extract(recording), [profile])[1][0] >= 0)


def signal_fault(extracted: Extracted) -> tuple[str, str] | None:
    """Why nothing at all can be said of this gaze, and what to do."""
    rate_hz = extracted.rate_hz
    if not supports_rate(rate_hz):
        return f"The gaze was sampled at {rate_hz:g} Hz.", "Record at 250 to 2000 Hz."
    if are_padded(rate_hz, best_tables(extracted)[STEPS]):
        return (
            f"The gaze claims {rate_hz:g} Hz, but is held or interpolated from a slower tracker.",
            "Record at a true 250 to 2000 Hz, and do not resample.",
        )
    return None


def _too_noisy(extracted: Sequence[Extracted]) -> tuple[str, str] | None:
    for each in extracted:
        tables = best_tables(each)
        if not usable_s(tables):
            continue
        noise_deg, limit_deg = usual_noise_deg(tables[STEPS]), noise_limit_deg(each.rate_hz)
        if noise_deg > limit_deg:
            return (
                f"The noise is {noise_deg:.2f} degrees, over the limit of {limit_deg:.2f}.",
                "Focus the camera, set the pupil and corneal thresholds, and record again.",
            )
    return None


def _too_little(own: Sequence[Tables]) -> tuple[str, str] | None:
    seconds = sum(map(usable_s, own))
    if seconds < MIN_USABLE_S:
        return (
            f"There is {seconds:.0f} s of usable gaze, and {MIN_USABLE_S:.0f} s is the least.",
            "Record a minute or more, with the eye in the camera's view throughout.",
        )
    saccades = sum(int(np.count_nonzero(each[EVENTS][:, KIND] == SACCADE)) for each in own)
    if saccades < MIN_SACCADES:
        return (
            f"The eye made {saccades} clean saccades, and {MIN_SACCADES} is the least.",
            "Record while reading or following dots, not while holding the gaze still.",
        )
    return None


def _looped(recordings: Sequence[SampleBlock]) -> tuple[str, str] | None:
    """A few seconds over and over would pass for a minute of gaze."""
    for recording in recordings:
        trace, rate_hz = trace_of(recording), recording.stream.rate_hz
        guard, length = LivenessGuard(Enrolled([]), History()), round(rate_hz * STEP_MS / 1000)
        alarms = [guard.push(trace[i : i + length]) for i in range(0, len(trace), length)]
        if alarms.count(Reason.LOOPED_GAZE) > len(alarms) / 4:
            return "The recording repeats itself.", "Give one in which each moment is there once."
    return None
