"""The rate, noise and smoothness of gaze: their limits, and whether two set-ups are alike."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gazeward_agent.signal.meter import MOVEMENT, NOISE_DEG
from gazeward_agent.signal.tables import Rows
from gazeward_agent.signal.trace import Trace

MIN_RATE_HZ, MAX_RATE_HZ = 240.0, 2100.0
# The most noise with which safety has been measured, at 1000 Hz.
_MAX_NOISE_DEG = 0.3
# A few real samples repeat by chance, so this lies below the least rate.
_MIN_TRUE_RATE_HZ = 180.0
_MIN_MOVING_MS = 80.0  # about two saccades
# Real recordings have up to 0.35 of their movement smooth, and splines from 75 Hz over 0.6.
_MAX_SMOOTH_SHARE, _MIN_SMOOTH_MS = 0.55, 200.0
_LAG_S, _PIECE_S = 0.004, 20.0
_MOVING_DEG, _MAX_BEND_DEG = 0.25, 0.5  # over two lags; sharper bends are mostly blinks
_FROM_HZ, _UNTIL_HZ, _BAND_HZ = 22.5, 127.5, 5.0
# Nearly all pairs of people on one set-up differ by less than these factors.
_RATE_RATIO, _NOISE_RATIO, _SMOOTH_RATIO = 1.1, 2.5, 2.5
_LEAST_SMOOTH_SHARE = 0.02


def supports_rate(rate_hz: float) -> bool:
    return MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ


def noise_limit_deg(rate_hz: float) -> float:
    """A faster tracker may be noisier, since more of its noise lies above a saccade's band."""
    return _MAX_NOISE_DEG * math.sqrt(min(rate_hz, 1000.0) / 1000.0)


def known_median(values: Iterable[float]) -> float:
    """The median of those that are not NaN, or NaN. numpy's is slow on so few."""
    known = sorted(filter(math.isfinite, values))
    return (known[len(known) // 2] + known[(len(known) - 1) // 2]) / 2 if known else math.nan


def usual_noise_deg(steps: Rows) -> float:
    """The median noise of those steps that have an eye."""
    return known_median(steps[:, NOISE_DEG].tolist())


def is_padded(rate_hz: float, moving_ms: float, repeated_ms: float, smooth_ms: float) -> bool:
    """Whether the samples are those of too slow a tracker, held or joined by lines or curves."""
    if moving_ms < _MIN_MOVING_MS:
        return False
    too_smooth = smooth_ms > max(_MAX_SMOOTH_SHARE * moving_ms, _MIN_SMOOTH_MS)
    return too_smooth or rate_hz * (1 - repeated_ms / moving_ms) < _MIN_TRUE_RATE_HZ


def are_padded(rate_hz: float, steps: Rows) -> bool:
    return is_padded(rate_hz, *steps[:, MOVEMENT].sum(axis=0).tolist())


def beat_of(trace: Trace) -> float:
    """The strongest line in the spectrum of the saccades' bends, against the median near it.

    Gaze that was interpolated from a slower tracker bends hardest at the true samples, which come
    at a steady rate. Added noise does not hide that, and a real eye keeps time with no clock.
    """
    gaze_deg = np.where(trace.breaks, np.nan, trace.x_deg + 1j * trace.y_deg)
    lag, piece = max(1, round(_LAG_S * trace.rate_hz)), round(_PIECE_S * trace.rate_hz)
    before, now, after = gaze_deg[: -2 * lag], gaze_deg[lag:-lag], gaze_deg[2 * lag :]
    bends_deg = np.minimum(np.nan_to_num(abs(before - 2 * now + after)), _MAX_BEND_DEG)
    bends_deg *= abs(after - before) > _MOVING_DEG
    power = np.zeros(piece + 1)
    for start in range(0, len(bends_deg), piece):
        power += abs(np.fft.rfft(bends_deg[start : start + piece], 2 * piece)) ** 2
    first, last, band = (round(2 * _PIECE_S * hz) for hz in (_FROM_HZ, _UNTIL_HZ, _BAND_HZ))
    bands = (power[at : at + band] for at in range(first, min(last, piece - band), band))
    return max((float(own.max() / np.median(own)) for own in bands if own.all()), default=0.0)


class Setup(NamedTuple):
    """A tracker's set-up as its recordings show it, to tell whether two were made alike."""

    rate_hz: float
    noise_deg: float
    smooth_share: float  # of the movement; it follows the tracker's filter

    @classmethod
    def of(cls, rate_hz: float, steps: Sequence[Rows]) -> "Setup":
        table = np.vstack(steps)
        noises_deg = table[table[:, NOISE_DEG] > 0, NOISE_DEG]
        moving_ms, _, smooth_ms = table[:, MOVEMENT].sum(axis=0).tolist()[:3]
        smooth_share = max(smooth_ms / (moving_ms or math.inf), _LEAST_SMOOTH_SHARE)
        return cls(rate_hz, float(np.median(noises_deg)) if len(noises_deg) else 0.0, smooth_share)

    def is_like(self, other: "Setup") -> bool:
        ratios = (_RATE_RATIO, _NOISE_RATIO, _SMOOTH_RATIO)
        return all(
            max(a, b) < min(a, b) * most for a, b, most in zip(self, other, ratios, strict=True)
        )
