"""Artificial eyes that look where a real recording looked, so that only their motion differs."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter

from gazeward_agent.signal import columns as c
from gazeward_agent.signal.tables import Floats, Rows
from gazeward_agent.signal.trace import Trace, trace_of
from gazeward_bridge.simulator import simulate

# From a real trace and its fixations to an artificial trace.
Generator = Callable[[Trace, Rows, np.random.Generator], Trace]

# Westheimer's second-order eye (1954).
_NATURAL_RAD_S, _DAMPING = 120.0, 0.7
_DRIFT_DEG, _DRIFT_S, _DRIFT_SMOOTHING_S = 0.1, 0.5, 0.04
_SLOW_TASK_FIXATION_MS = 400.0


def steps(real: Trace, fixations: Rows, rng: np.random.Generator) -> Trace:
    """Jumps from one fixation to the next at a motor's constant speed."""
    speed_deg_s = rng.uniform(200, 400)
    return _like(real, _ramps(real, fixations, lambda deg: 1000 * deg / speed_deg_s, lambda u: u))


def plant(real: Trace, fixations: Rows, rng: np.random.Generator) -> Trace:
    """A damped spring that is pulled to each fixation in turn."""
    targets = _ramps(real, fixations, np.zeros_like, lambda u: u)
    natural_rad_s = _NATURAL_RAD_S * rng.uniform(0.7, 1.1)
    pole = np.exp(natural_rad_s * complex(-_DAMPING, np.sqrt(1 - _DAMPING**2)) / real.rate_hz)
    feedback = np.poly([pole, pole.conjugate()]).real
    moved = lfilter([feedback.sum()], feedback, targets - targets[0], axis=0)
    return _like(real, targets[0] + moved)


def noisy(real: Trace, fixations: Rows, rng: np.random.Generator) -> Trace:
    """Minimum-jerk saccades on a main sequence, with drift and the recording's noise and blinks."""
    base_ms, ms_per_deg = rng.uniform(25, 40), rng.uniform(2, 3.5)
    gaze = _ramps(
        real,
        fixations,
        lambda deg: base_ms + ms_per_deg * deg,
        lambda u: u**3 * (10 - 15 * u + 6 * u**2),
    )
    drift = _DRIFT_DEG * red_noise(len(real), np.exp(-1 / (_DRIFT_S * real.rate_hz)), rng)
    # Unsmoothed, drift would add more from one sample to the next than a good tracker's noise.
    gaze += uniform_filter1d(drift, max(1, round(_DRIFT_SMOOTHING_S * real.rate_hz)), axis=0)
    # Trackers filter their noise, so it is alike from one sample to the next.
    likeness = np.exp(-300 / real.rate_hz)
    step_sd_deg = 1.4826 * np.nanmedian(np.abs(np.diff([real.x_deg, real.y_deg])), axis=1)
    gaze += step_sd_deg / np.sqrt(2 * (1 - likeness)) * red_noise(len(real), likeness, rng)
    gaze[np.isnan(real.x_deg)] = np.nan
    return _like(real, gaze)


def simulated(real: Trace, fixations: Rows, rng: np.random.Generator) -> Trace:
    """One of the bridge's simulated people, at a task of the same pace."""
    slow = fixations[:, c.DURATION_MS].mean() > _SLOW_TASK_FIXATION_MS
    recording = simulate(
        int(rng.integers(2**31)),
        len(real) / real.rate_hz,
        rate_hz=real.rate_hz,
        task="dots" if slow else "reading",
    )
    return trace_of(recording)


GENERATORS: dict[str, Generator] = {
    generator.__name__: generator for generator in (steps, plant, noisy, simulated)
}


def _ramps(
    real: Trace,
    fixations: Rows,
    duration_ms: Callable[[Floats], Floats],
    profile: Callable[[Floats], Floats],
) -> Floats:
    """Leave each fixation when the real eye did, along `profile`, which runs from 0 to 1."""
    points = fixations[:, c.CENTROID_X : c.CENTROID_Y + 1]
    leaves_ms = (fixations[:, c.START_MS] + fixations[:, c.DURATION_MS])[:-1]
    jumps = np.diff(points, axis=0)
    takes_ms = np.maximum(duration_ms(np.hypot(jumps[:, 0], jumps[:, 1])), 1e-3)
    jump = np.maximum(np.searchsorted(leaves_ms, real.time_ms) - 1, 0)
    progress = np.clip((real.time_ms - leaves_ms[jump]) / takes_ms[jump], 0, 1)
    return np.asarray(points[jump] + jumps[jump] * profile(progress)[:, np.newaxis])


def red_noise(samples: int, likeness: float, rng: np.random.Generator) -> Floats:
    """Unit variance on two axes; `likeness` is the correlation of neighbouring samples."""
    white = rng.standard_normal((samples, 2))
    return np.asarray(lfilter([np.sqrt(1 - likeness**2)], [1, -likeness], white, axis=0))


def _like(real: Trace, gaze_deg: Floats) -> Trace:
    x_deg, y_deg = np.ascontiguousarray(gaze_deg.T)
    return Trace(real.rate_hz, real.time_ms, x_deg, y_deg, real.breaks)
