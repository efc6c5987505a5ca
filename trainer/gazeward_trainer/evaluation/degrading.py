"""Holland's tiers: a recording as a worse tracker would have made it."""

import zlib
from dataclasses import replace
from typing import Literal

import msgspec
import numpy as np

from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets.alterations import downsample

HARDWARE_ACCURACY_DEG = 0.5


class Tier(msgspec.Struct, frozen=True):
    kind: Literal["accuracy_deg", "rate_hz"]
    value: float

    def __str__(self) -> str:
        return f"{self.value:g} Hz" if self.kind == "rate_hz" else f"{self.value:.1f}°"

    def reachable_from(self, rate_hz: float) -> bool:
        return self.kind == "accuracy_deg" or self.value <= rate_hz * 1.01

    def apply(self, recording: SampleBlock, seed: int) -> SampleBlock:
        if self.kind == "rate_hz":
            return downsample(recording, self.value)
        return dither(recording, self.value, seed)


TIERS = (
    *(Tier("accuracy_deg", value) for value in (0.5, 1.0, 1.5, 2.0, 2.5, 3.0)),
    *(Tier("rate_hz", value) for value in (1000.0, 500.0, 250.0, 120.0, 75.0, 30.0)),
)


def dither(recording: SampleBlock, accuracy_deg: float, seed: int) -> SampleBlock:
    """Add uniform error to each sample and axis, up to what the tier adds to the hardware's."""
    # Seeded by the gaze too, or all recordings would share their noise.
    random = np.random.default_rng([seed, zlib.crc32(recording.gaze_deg.tobytes())])
    reach_deg = accuracy_deg - HARDWARE_ACCURACY_DEG
    error_deg = random.uniform(-reach_deg, reach_deg, recording.gaze_deg.shape)
    return replace(recording, gaze_deg=recording.gaze_deg + error_deg.astype(np.float32))
