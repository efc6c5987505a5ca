"""How a simulated eye gets from one look to the next, and what a tracker makes of it."""

import math

import numpy as np

from gazeward_bridge.geometry import Gaze
from gazeward_bridge.simulator.person import Look, SimulatedPerson

_REFERENCE_DEG = 3.0
_NOISE_MEMORY_S = 0.128
_LID_MS = 45.0
_STEP_DEG = 0.003  # an EyeLink reports tenths of a pixel


class SimulatedEye:
    def __init__(self, person: SimulatedPerson, rate_hz: float, rng: np.random.Generator) -> None:
        self._person, self._rate_hz, self._rng = person, rate_hz, rng
        self._at_deg = np.zeros(2)
        self._colour = _noise_filter(person, rate_hz)
        self._white = rng.standard_normal((len(self._colour) - 1, 2))
        self._offset_deg = rng.normal(0, 0.4, 2)  # this sitting's calibration error

    def look(self, look: Look) -> Gaze:
        """The tracked gaze during the saccade to this look and the fixation on it."""
        *target_deg, dwell_ms = look
        moving = self._saccade(np.array(target_deg) - self._at_deg, dwell_ms)
        gaze = self._at_deg + moving + self._drift(len(moving))
        self._at_deg = gaze[-1].copy()
        gaze += self._offset_deg + self._noise(len(gaze))
        if self._rng.random() < self._person.blinks_per_min * dwell_ms / 60_000:
            gaze = np.concatenate([gaze, gaze[-1] + self._blink()])
        tracked: Gaze = np.round(gaze / _STEP_DEG) * _STEP_DEG
        return tracked

    def _saccade(self, jump_deg: Gaze, dwell_ms: float) -> Gaze:
        person, rng, side = self._person, self._rng, int(jump_deg[0] > 0)
        amplitude_deg = max(math.hypot(*jump_deg), 1e-6)
        size = amplitude_deg / _REFERENCE_DEG
        duration_ms = person.duration_ms[side] * max(size, 0.15) ** person.duration_power
        duration_ms *= rng.lognormal(0, 0.11)
        time_ms = self._times(duration_ms + dwell_ms) + rng.random() * 1000 / self._rate_hz
        phase = np.minimum(time_ms / duration_ms, 1.0)

        # Speed follows a beta density, whose peak comes earlier in larger saccades.
        peak_at = person.peak_at[side] * max(size, 1.0) ** -0.1 * rng.lognormal(0, 0.08)
        speed = (phase**peak_at * (1 - phase) ** (1 - peak_at)) ** person.pointedness + 1e-300
        done = np.cumsum(speed) / speed.sum()

        after_ms = np.maximum(time_ms - 0.7 * duration_ms, 0.0)
        wobble = np.sin(2e-3 * np.pi * person.wobble_hz * after_ms)
        wobble *= np.exp(-after_ms / person.wobble_decay_ms) * -np.expm1(-after_ms / 4)
        glide = -np.expm1(-after_ms / person.glide_ms)
        vigour = 1.3 * math.tanh(size) * rng.lognormal(0, 0.25)
        along = amplitude_deg * done + vigour * (
            person.wobble_deg[side] * wobble + person.glide_deg[side] * glide
        )
        across = rng.normal(person.curvature[side], 0.015) * amplitude_deg * 4 * done * (1 - done)
        x, y = jump_deg / amplitude_deg
        return np.column_stack([along * x - across * y, along * y + across * x])

    def _drift(self, count: int) -> Gaze:
        steady = self._rng.normal(self._person.drift_deg_s, 0.3) / self._rate_hz
        step_deg = self._person.wander_deg / math.sqrt(self._rate_hz)
        steps = self._rng.normal(steady, step_deg, (count + 1, 2))
        return np.cumsum((steps[1:] + steps[:-1]) / 2, axis=0)

    def _noise(self, count: int) -> Gaze:
        white = np.concatenate([self._white, self._rng.standard_normal((count, 2))])
        self._white = white[count:]
        coloured = np.column_stack([np.convolve(axis, self._colour, "valid") for axis in white.T])
        noise: Gaze = coloured * np.sqrt(self._person.noise_deg2_hz)
        return noise

    def _blink(self) -> Gaze:
        """The lid covers the pupil from above, so gaze seems to plunge before it is lost."""
        plunge_deg = self._rng.normal([0.0, -12.0], [1.5, 3.0])
        closing = np.outer((self._times(_LID_MS) / _LID_MS) ** 3, plunge_deg)
        opening = np.outer((1 - self._times(2 * _LID_MS) / (2 * _LID_MS)) ** 4, plunge_deg)
        shut_ms = self._person.blink_ms * self._rng.lognormal(0, 0.3)
        shut = np.full((len(self._times(shut_ms)), 2), np.nan)
        blink: Gaze = np.concatenate([closing, shut, opening])
        blink += self._noise(len(blink))
        return blink

    def _times(self, duration_ms: float) -> Gaze:
        return np.arange(0.0, duration_ms, 1000 / self._rate_hz)


def _noise_filter(person: SimulatedPerson, rate_hz: float) -> Gaze:
    """Gives white noise a falling spectrum with a bump of tremor, and unit density at 100 Hz."""
    taps = 2 * round(_NOISE_MEMORY_S * rate_hz / 2)
    hz = np.maximum(np.fft.rfftfreq(taps, 1 / rate_hz), 10.0)
    density = (hz / 100) ** -person.noise_slope / (1 + (hz / 170) ** 3)
    density *= 1 + person.tremor_gain * np.exp(-(((hz - person.tremor_hz) / 15) ** 2))
    response = np.fft.fftshift(np.fft.irfft(np.sqrt(density * rate_hz / 2)))
    return response * np.hanning(taps)
