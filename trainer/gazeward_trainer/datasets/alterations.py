"""Real recordings as another set-up would have delivered them."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import msgspec
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import convolve1d

from gazeward_protocol.samples import SampleBlock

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


def downsample(recording: SampleBlock, rate_hz: float) -> SampleBlock:
    """Keep the sample nearest to each tick of the slower clock, with no filter."""
    step = recording.stream.rate_hz / rate_hz
    if step <= 1:
        return recording
    kept = np.arange(0, len(recording) - 0.5, step).round().astype(np.intp)
    after_break = np.diff(np.cumsum(recording.breaks)[kept], prepend=0) > 0
    return SampleBlock(
        msgspec.structs.replace(recording.stream, rate_hz=rate_hz),
        recording.time_ms[kept],
        recording.gaze_deg[kept],
        after_break,
    )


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
