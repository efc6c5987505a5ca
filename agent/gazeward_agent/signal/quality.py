"""The signals on which identity may be judged at all."""

import math

import numpy as np

from gazeward_agent.signal.meter import MOVEMENT, NOISE_DEG
from gazeward_agent.signal.tables import Rows

MIN_RATE_HZ, MAX_RATE_HZ = 240.0, 2100.0
# The most noise with which safety has been measured, at 1000 Hz.
_MAX_NOISE_DEG = 0.3
# A few real samples repeat by chance, so this lies below the least rate.
_MIN_TRUE_RATE_HZ = 180.0
_MIN_MOVING_MS = 80.0  # about two saccades
# Real recordings have up to 0.35 of their movement smooth, and splines from 75 Hz over 0.6.
_MAX_SMOOTH_SHARE, _MIN_SMOOTH_MS = 0.55, 200.0


def supports_rate(rate_hz: float) -> bool:
    return MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ


def noise_limit_deg(rate_hz: float) -> float:
    """A faster tracker may be noisier, since more of its noise lies above a saccade's band."""
    return _MAX_NOISE_DEG * math.sqrt(min(rate_hz, 1000.0) / 1000.0)


def usual_noise_deg(steps: Rows) -> float:
    """Of steps that include one with an eye."""
    return float(np.nanmedian(steps[:, NOISE_DEG]))


def is_padded(rate_hz: float, moving_ms: float, repeated_ms: float, smooth_ms: float) -> bool:
    """Whether the samples are those of too slow a tracker, held or joined by lines or curves."""
    if moving_ms < _MIN_MOVING_MS:
        return False
    too_smooth = smooth_ms > max(_MAX_SMOOTH_SHARE * moving_ms, _MIN_SMOOTH_MS)
    return too_smooth or rate_hz * (1 - repeated_ms / moving_ms) < _MIN_TRUE_RATE_HZ


def are_padded(rate_hz: float, steps: Rows) -> bool:
    return is_padded(rate_hz, *steps[:, MOVEMENT].sum(axis=0).tolist())
