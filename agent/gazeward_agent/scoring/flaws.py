"""Finds what makes a recording's signal unfit to judge anybody by, and says so in words."""

from typing import NamedTuple

from gazeward_agent.signal.meter import USABLE_MS
from gazeward_agent.signal.quality import (
    are_padded,
    beat_of,
    noise_limit_deg,
    supports_rate,
    usual_noise_deg,
)
from gazeward_agent.signal.tables import Rows
from gazeward_agent.signal.trace import Trace

# Real recordings reach about half of this, and a minute of lines drawn from 60 Hz twice it or more.
_MAX_BEAT = 30.0


class Flaw(NamedTuple):
    problem: str
    advice: str

    def __str__(self) -> str:
        return f"{self.problem} {self.advice}"


def rate_flaw(rate_hz: float, steps: Rows) -> Flaw | None:
    if not supports_rate(rate_hz):
        return Flaw(f"The gaze was sampled at {rate_hz:g} Hz.", "Record at 250 to 2000 Hz.")
    return padding_flaw(rate_hz) if are_padded(rate_hz, steps) else None


def beat_flaw(trace: Trace) -> Flaw | None:
    """Notices interpolation even under added noise. That takes a whole recording."""
    return padding_flaw(trace.rate_hz) if beat_of(trace) > _MAX_BEAT else None


def padding_flaw(rate_hz: float) -> Flaw:
    return Flaw(
        f"The gaze claims {rate_hz:g} Hz, but is held or interpolated from a slower tracker.",
        "Record at a true 250 to 2000 Hz, and do not resample.",
    )


def noise_flaw(rate_hz: float, steps: Rows) -> Flaw | None:
    limit_deg = noise_limit_deg(rate_hz)
    if not steps[:, USABLE_MS].any() or (noise_deg := usual_noise_deg(steps)) <= limit_deg:
        return None
    return Flaw(
        f"The noise is {noise_deg:.2f} degrees, over the limit of {limit_deg:.2f}.",
        "Focus the camera, set the pupil and corneal thresholds, and record again.",
    )
