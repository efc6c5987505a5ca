"""Real recordings as another set-up would have delivered them."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import convolve1d

from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.degrading import downsample

Alteration = Callable[[SampleBlock], SampleBlock]
TRIAL_S, PAUSE_S = 3.0, 2.0


def noisier(recording: SampleBlock, sd_deg: float) -> SampleBlock:
    """White noise, as from a lighter filter or a worse camera image; `sd_deg` is at 1000 Hz."""
    random = np.random.default_rng(zlib.crc32(recording.gaze_deg.tobytes()))
    scale_deg = sd_deg * (min(recording.stream.rate_hz, 1000.0) / 1000) ** 0.5
    noise_deg = random.normal(0, scale_deg, recording.gaze_deg.shape).astype(np.float32)
    return replace(recording, gaze_deg=recording.gaze_deg + noise_deg)


def smoother(recording: SampleBlock) -> SampleBlock:
    """A mean of three samples, as in an EyeLink's highest filter level."""
    return replace(recording, gaze_deg=convolve1d(recording.gaze_deg, np.ones(3) / 3, axis=0))


def scaled(recording: SampleBlock, gain: float) -> SampleBlock:
    """As with a wrong distance to the screen."""
    return replace(recording, gaze_deg=recording.gaze_deg * np.float32(gain))


def upside_down(recording: SampleBlock) -> SampleBlock:
    """As when y counts from the top of the screen."""
    return replace(recording, gaze_deg=recording.gaze_deg * np.array([1, -1], np.float32))


def padded(
    recording: SampleBlock, true_hz: float, kind: Literal["held", "linear", "cubic"]
) -> SampleBlock:
    """A slower tracker's samples, filled up to the recording's rate."""
    places = np.arange(len(recording))
    ticks = np.arange(0, len(recording) - 1, recording.stream.rate_hz / true_hz).round().astype(int)
    known = recording.gaze_deg[ticks]
    before = ticks.searchsorted(places, side="right") - 1
    after = np.minimum(before + 1, len(ticks) - 1)
    if kind == "held":
        return replace(recording, gaze_deg=known[before])
    part = (places - ticks[before]) / np.maximum(ticks[after] - ticks[before], 1)
    gaze_deg = known[before] + (known[after] - known[before]) * part[:, None, None]
    if kind == "cubic":
        seen = np.isfinite(known).all(axis=(1, 2))
        if seen.sum() > 1:
            curve_deg = CubicSpline(ticks[seen], known[seen])(places)
            gaze_deg = np.where(np.isnan(gaze_deg), np.nan, curve_deg)
    return replace(recording, gaze_deg=gaze_deg.astype(np.float32))


def ringing(recording: SampleBlock) -> SampleBlock:
    """More overshoot with the same noise: as from another way of finding the pupil."""
    early, late = (max(1, round(ms * recording.stream.rate_hz / 1000)) for ms in (8, 20))
    weights = np.zeros(2 * late + 1)
    weights[[late, late + early, 2 * late]] = 1.0, 0.1, -0.1
    return replace(recording, gaze_deg=convolve1d(recording.gaze_deg, weights, axis=0))


def in_trials(recording: SampleBlock, trial_s: float = TRIAL_S) -> SampleBlock:
    """The same gaze with a pause after every trial's worth of it."""
    trial = np.arange(len(recording)) // round(trial_s * recording.stream.rate_hz)
    return replace(recording, time_ms=recording.time_ms + trial * PAUSE_S * 1000)


# Set-ups that the calibration and the thresholds are fitted on, besides the real ones.
FOR_FITTING: dict[str, Alteration] = {
    "slight noise": lambda recording: noisier(recording, 0.03),
    "heavy noise": lambda recording: noisier(recording, 0.12),
    "low gain": lambda recording: scaled(recording, 0.55),
    "high gain": lambda recording: scaled(recording, 1.8),
    "90 Hz, splined": lambda recording: padded(recording, 90.0, "cubic"),
    "250 Hz, filtered": lambda recording: smoother(downsample(recording, 250.0)),
}

# What the stream benchmark tries. Nothing is fitted on these values.
FOR_TESTING: dict[str, Alteration] = {
    "noisy": lambda recording: noisier(recording, 0.07),
    "smoothed": lambda recording: smoother(smoother(recording)),
    "250 Hz": lambda recording: downsample(recording, 250.0),
    "gain 0.5": lambda recording: scaled(recording, 0.5),
    "gain 0.7": lambda recording: scaled(recording, 0.7),
    "gain 1.4": lambda recording: scaled(recording, 1.4),
    "gain 2": lambda recording: scaled(recording, 2.0),
    "y down": upside_down,
    "held from 120 Hz": lambda recording: padded(recording, 120.0, "held"),
    "linear from 60 Hz": lambda recording: padded(recording, 60.0, "linear"),
    "linear from 120 Hz": lambda recording: padded(recording, 120.0, "linear"),
    "splined from 60 Hz": lambda recording: padded(recording, 60.0, "cubic"),
    "splined from 85 Hz": lambda recording: padded(recording, 85.0, "cubic"),
    "splined from 120 Hz": lambda recording: padded(recording, 120.0, "cubic"),
    "ringing": ringing,
}
