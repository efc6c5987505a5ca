"""Other rigs and other ways to enrol, as scenarios for the stream benchmark."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import convolve1d

from gazeward_trainer.datasets.alterations import downsample, noisier, padded, scaled, smoother
from gazeward_trainer.evaluation.model.scenarios import Scenario


def upside_down(recording):
    """As when y counts from the top of the screen."""
    return replace(recording, gaze_deg=recording.gaze_deg * np.array([1, -1], np.float32))


def ringing(recording):
    """More overshoot with the same noise: as from another way of finding the pupil."""
    early, late = (max(1, round(ms * recording.stream.rate_hz / 1000)) for ms in (8, 20))
    weights = np.zeros(2 * late + 1)
    weights[[late, late + early, 2 * late]] = 1.0, 0.1, -0.1
    return replace(recording, gaze_deg=convolve1d(recording.gaze_deg, weights, axis=0))


# Nothing is fitted on these values.
RIGS = {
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
SETUPS = (
    Scenario("two sessions enrolled", added=True),
    Scenario("five colleagues enrolled", colleagues=5),
    *(Scenario(f"lab {name}", alter=RIGS[name], enrolled_alike=True) for name in RIGS),
    *(Scenario(f"stream {n}", alter=RIGS[n]) for n in ("noisy", "smoothed", "250 Hz", "gain 0.7")),
    # `enroll` refuses such gaze, but a stream can come too little at a time to show the fault.
    Scenario(
        "stream linear from 60 Hz, under noise",
        alter=lambda recording: noisier(RIGS["linear from 60 Hz"](recording), 0.03),
    ),
)
