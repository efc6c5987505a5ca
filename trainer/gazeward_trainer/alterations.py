"""Real recordings as another set-up would have delivered them."""

import zlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.ndimage import convolve1d

from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.evaluation.degrading import downsample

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


def ringing(recording: SampleBlock) -> SampleBlock:
    """More overshoot with the same noise: another set-up that passes for a familiar one."""
    early, late = (max(1, round(ms * recording.stream.rate_hz / 1000)) for ms in (8, 20))
    weights = np.zeros(2 * late + 1)
    weights[[late, late + early, 2 * late]] = 1.0, 0.1, -0.1
    return replace(recording, gaze_deg=convolve1d(recording.gaze_deg, weights, axis=0))


def in_trials(recording: SampleBlock, trial_s: float = TRIAL_S) -> SampleBlock:
    """The same gaze with a pause after every trial's worth of it."""
    trial = np.arange(len(recording)) // round(trial_s * recording.stream.rate_hz)
    return replace(recording, time_ms=recording.time_ms + trial * PAUSE_S * 1000)


# What thresholds for unfamiliar set-ups are fitted on.
FOR_FITTING: dict[str, Alteration] = {
    "slight noise": lambda recording: noisier(recording, 0.03),
    "heavy noise": lambda recording: noisier(recording, 0.12),
    "500 Hz, filtered": lambda recording: smoother(downsample(recording, 500.0)),
    "250 Hz, filtered": lambda recording: smoother(downsample(recording, 250.0)),
}

# What the stream benchmark tries. Nothing is fitted on these values.
FOR_TESTING: dict[str, Alteration] = {
    "unfiltered": lambda recording: noisier(recording, 0.02),
    "noisy": lambda recording: noisier(recording, 0.07),
    "smoothed": lambda recording: smoother(smoother(recording)),
    "500 Hz": lambda recording: downsample(recording, 500.0),
    "250 Hz": lambda recording: downsample(recording, 250.0),
    "gain 0.85": lambda recording: scaled(recording, 0.85),
    "gain 1.15": lambda recording: scaled(recording, 1.15),
    "ringing": ringing,
}
