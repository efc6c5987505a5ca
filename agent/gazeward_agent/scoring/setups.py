"""Describes a tracker's set-up by its recordings, to tell whether two were made alike."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazeward_agent.signal.meter import MOVEMENT, NOISE_DEG
from gazeward_agent.signal.tables import Rows

# Nearly all pairs of people on one set-up differ by less than these factors.
_RATE_RATIO, _NOISE_RATIO, _SMOOTH_RATIO = 1.1, 2.5, 2.5
_LEAST_SMOOTH_SHARE = 0.02


class Setup(NamedTuple):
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
