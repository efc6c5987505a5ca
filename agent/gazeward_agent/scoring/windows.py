"""Cutting a recording into windows that each hold the same amount of gaze."""

import numpy as np

from gazeward_agent.matchers.extraction import Extracted, best_tables
from gazeward_agent.signal.meter import USABLE_MS, Step
from gazeward_agent.signal.tables import STEP_MS, STEPS, Floats
from gazeward_protocol.errors import GazewardError

MAX_WINDOWS = 100_000  # more than a day in seconds
_SLACK_MS = 100.0  # a recording that is this much short of a window still fills it
_SAMPLES = Step._fields.index("samples")


def window_edges_ms(extracted: Extracted, seconds: float) -> Floats:
    """Where each window starts, and where the last ends. Blinks count as gaze, and pauses do not.

    A recording that has the samples for a window is never left without one, however little of an
    eye they show. Leaving the worst recordings out would flatter a figure.
    """
    steps, length_ms = best_tables(extracted)[STEPS], seconds * 1000
    starts_ms = np.append(steps[:, 0], steps[-1, 0] + STEP_MS if len(steps) else 0.0)
    last_ms = np.clip(extracted.duration_ms - starts_ms[-1], 0.0, STEP_MS)  # no whole step
    # A step that a pause cut short is reported with no samples, but with the gaze that it had.
    sampled_ms = np.maximum(steps[:, _SAMPLES] * 1000 / extracted.rate_hz, steps[:, USABLE_MS])
    gaze_ms = np.append(np.minimum(sampled_ms, STEP_MS) * (steps[:, USABLE_MS] > 0), last_ms)
    count = int((gaze_ms.sum() + _SLACK_MS) // length_ms)
    if count > MAX_WINDOWS:
        raise GazewardError(f"That is over {MAX_WINDOWS:,} windows: give more --seconds.")
    if not count:
        return np.array([0.0, np.inf][: 1 + (sampled_ms.sum() + last_ms + _SLACK_MS >= length_ms)])
    before_ms, wanted_ms = gaze_ms.cumsum() - gaze_ms, np.arange(count + 1) * length_ms
    places = before_ms.searchsorted(wanted_ms, side="right") - 1
    return np.asarray(starts_ms[places] + wanted_ms - before_ms[places])
