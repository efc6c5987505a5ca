"""What is usually done to gaze before it is published, and how an attacker would mend the result.

Unmended, noise and lists of fixations would look safe only because the matchers expect clean
samples. Slower samples need no mending. No remedy shifts the times, so all meet the same windows.
"""

import zlib
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from gazeward_agent.matchers.cemb import CembExtractor
from gazeward_agent.matchers.extraction import traces_of
from gazeward_agent.signal import columns
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets.alterations import Alteration, downsample

AS_RECORDED = "As recorded"
_RATES_HZ, _NOISES_DEG = (100.0, 30.0), (0.25, 1.0)
_SMOOTHED_NOISE_DEG_S = 8.0  # well under the speed at which saccades are detected
_LONGEST_SACCADE_MS = 250.0  # a longer time between two fixations is a blink or a pause


def remedies_for(rate_hz: float) -> dict[str, Alteration]:
    """Each remedy under its name. Only rates below the recordings' own are tried."""
    rates_hz = [each for each in _RATES_HZ if each < 0.9 * rate_hz]
    return {
        AS_RECORDED: replace,
        **{f"Downsampled to {hz:g} Hz": partial(downsample, rate_hz=hz) for hz in rates_hz},
        **{
            f"Noise of {sd:g}° added": partial(noisy_then_smoothed, sd_deg=sd) for sd in _NOISES_DEG
        },
        "Fixations only": rebuilt_from_fixations,
    }


def noisy_then_smoothed(recording: SampleBlock, sd_deg: float) -> SampleBlock:
    """Add Gaussian noise to each sample, and then smooth until saccades stand out again."""
    # Seeded by the gaze, so that a run can be repeated and no two recordings share their noise.
    random = np.random.default_rng(zlib.crc32(recording.gaze_deg.tobytes()))
    noisy_deg = recording.gaze_deg + random.normal(0, sd_deg, recording.gaze_deg.shape)
    # Under a Gaussian of this width, white noise has the velocity _SMOOTHED_NOISE_DEG_S.
    rate_hz = recording.stream.rate_hz
    width_s = np.cbrt((sd_deg / _SMOOTHED_NOISE_DEG_S) ** 2 / (4 * np.sqrt(np.pi) * rate_hz))
    smooth_deg = gaussian_filter1d(noisy_deg, width_s * rate_hz, axis=0, truncate=3)
    return replace(recording, gaze_deg=smooth_deg.astype(np.float32))


def rebuilt_from_fixations(recording: SampleBlock) -> SampleBlock:
    """Keep each fixation's start, duration and mean position, and join them with smooth curves."""
    gaze_deg = np.full_like(recording.gaze_deg, np.nan)
    for eye, trace in enumerate(traces_of([recording])):
        events = CembExtractor(trace.rate_hz).push(trace)
        fixations = events[events[:, columns.KIND] == columns.FIXATION]
        if not len(fixations):
            continue
        starts_ms = fixations[:, columns.START_MS]
        ends_ms = starts_ms + fixations[:, columns.DURATION_MS]
        times_ms, first = np.unique(np.column_stack([starts_ms, ends_ms]), return_index=True)
        places_deg = fixations[first // 2, columns.CENTROID_X : columns.CENTROID_Y + 1]
        gaze_deg[:, eye] = PchipInterpolator(times_ms, places_deg, extrapolate=False)(trace.time_ms)
        is_lost = starts_ms[1:] - ends_ms[:-1] > _LONGEST_SACCADE_MS
        for span_ms in zip(ends_ms[:-1][is_lost], starts_ms[1:][is_lost], strict=True):
            gaze_deg[slice(*trace.time_ms.searchsorted(span_ms)), eye] = np.nan
    return replace(recording, gaze_deg=gaze_deg)
