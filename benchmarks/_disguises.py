"""Disguised copies of a recording, for measuring what the agent's liveness guard notices."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.liveness.guard import Enrolled, History, LivenessGuard
from gazeward_agent.signal.tables import STEP_MS, Floats
from gazeward_agent.signal.trace import Trace
from gazeward_protocol.events import Reason
from gazeward_trainer.evaluation.liveness.artificial import red_noise

_DRIFT_S = 0.5


@dataclass(frozen=True, kw_only=True)
class Disguise:
    shift_deg: float = 0.0
    gains: tuple[float, float] = (1.0, 1.0)  # negative mirrors
    turn_deg: float = 0.0
    noise_deg: float = 0.0  # SD of white noise
    drift_deg: float = 0.0  # SD of slow noise
    rate_hz: float | None = None
    speed: float = 1.0
    piece_s: float | None = None  # spliced from pieces this long, each from a random place
    seamless: bool = False  # each piece starts where the last ended

    def play(self, source: Trace, start_s: float, seconds: float, seed: int = 0) -> Trace:
        """`seconds` of playback, which goes round again at the source's end."""
        rng = np.random.default_rng(seed)
        rate_hz = self.rate_hz or source.rate_hz
        time_ms = np.arange(round(seconds * rate_hz), dtype=np.float64) * (1000 / rate_hz)
        at = round(start_s * source.rate_hz) + time_ms * (self.speed * source.rate_hz / 1000)
        if self.piece_s:
            piece = (time_ms / (1000 * self.piece_s)).astype(int)
            at += rng.integers(len(source), size=piece[-1] + 1)[piece]
        x, y = (
            np.interp(at % len(source), np.arange(len(source)), axis) * gain
            for axis, gain in zip((source.x_deg, source.y_deg), self.gains, strict=True)
        )
        turned = (x + 1j * y) * np.exp(1j * np.radians(self.turn_deg))
        if self.seamless:
            turned = _without_seams(turned, at % len(source))
        gaze = np.array([turned.real, turned.imag]) + self.shift_deg
        gaze += self.noise_deg * rng.standard_normal(gaze.shape)
        gaze += self.drift_deg * red_noise(len(at), np.exp(-1 / (_DRIFT_S * rate_hz)), rng).T
        return Trace(rate_hz, time_ms, gaze[0], gaze[1], time_ms == 0)


def _without_seams(gaze: NDArray[np.complex128], at: Floats) -> NDArray[np.complex128]:
    """Take out the jump wherever the source's samples `at` skip."""
    skips = abs(np.diff(at) - np.median(np.diff(at))) > 1
    jumps = np.where(skips, np.nan_to_num(np.diff(gaze)), 0)
    return np.asarray(gaze - np.append(0, jumps.cumsum()))


DISGUISES = {
    "none": Disguise(),
    "shifted and rescaled": Disguise(shift_deg=3, gains=(1.25, 0.85)),
    "mirrored": Disguise(gains=(-1, -1)),
    "turned by 5 deg": Disguise(turn_deg=5),
    "resampled to 500 Hz": Disguise(rate_hz=500),
    "10% slower": Disguise(speed=0.9),
    "noise of 0.03 deg": Disguise(noise_deg=0.03),
    "noise of 0.1 deg": Disguise(noise_deg=0.1),
    "noise of 0.3 deg": Disguise(noise_deg=0.3),
    "drift of 0.2 deg": Disguise(drift_deg=0.2),
    "spliced every 2 s": Disguise(piece_s=2),
    "spliced every 1 s": Disguise(piece_s=1),
    "spliced every 0.5 s": Disguise(piece_s=0.5),
    "spliced every 0.25 s": Disguise(piece_s=0.25),
    "seamless pieces of 0.5 s": Disguise(piece_s=0.5, seamless=True),
    "seamless pieces of 0.25 s": Disguise(piece_s=0.25, seamless=True),
    "seamless pieces of 1 s, noise of 0.03 deg": Disguise(piece_s=1, seamless=True, noise_deg=0.03),
    "seamless pieces of 1 s, noise of 0.1 deg": Disguise(piece_s=1, seamless=True, noise_deg=0.1),
    "backwards": Disguise(speed=-1),
    "25% faster": Disguise(speed=1.25),
    "turned by 30 deg": Disguise(turn_deg=30),
    "noise of 0.2 deg": Disguise(noise_deg=0.2),
    "several at once": Disguise(
        shift_deg=2, gains=(-0.9, 1.1), noise_deg=0.05, rate_hz=500, speed=1.03
    ),
}


def steps_of(trace: Trace) -> list[Trace]:
    """An unbroken trace in the pieces that the core gives to the guard."""
    samples = round(STEP_MS * trace.rate_hz / 1000)
    return [trace[start : start + samples] for start in range(0, len(trace), samples)]


def alarms(enrolment: list[Trace], live: Trace) -> list[Reason | None]:
    """What a fresh guard says at each step."""
    guard = LivenessGuard(Enrolled(enrolment), History())
    return [guard.push(step) for step in steps_of(live)]
