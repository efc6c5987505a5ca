"""Measures the signal in each step: how much of it has an eye, its gaps, and its noise."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal.arithmetic import median
from gazeward_agent.signal.steps import StepSamples
from gazeward_agent.signal.tables import STEP_MS, Floats
from gazeward_agent.signal.trace import Samples
from gazeward_protocol.compiled import allocating, kernel, subroutine

_MIN_RUN_MS = 150.0  # fewer valid samples in a row are strays, and no eye
_CHUNK_MS = 48.0  # most chunks this short hold no saccade, so their median is the noise
# An eye that covers this much in that time is well under way just before, or just after.
_JUMP_DEG, _JUMP_MS, _JUMP_REST_SHARE = 0.5, 4.0, 0.2
# A sample is moving if the eye goes this far between this long before it and this long after.
_SWEEP_DEG, _SWEEP_MS = 0.6, 10.0
_BEND_MS, _SMOOTH_RATIO = 4.0, 0.5  # of the fourth difference to the second
_STRAIGHT_DEG = 0.0035  # the bend that rounding to a tenth of a pixel leaves in a straight line


class Step(NamedTuple):
    """The signal in half a second. The table of steps has these columns, in this order."""

    start_ms: float
    tracker_ms: float  # at its end
    samples: float  # 0 if there is nothing current to report on
    valid_share: float
    usable_ms: float
    blind_ms: float  # at its end, the time since there was a usable eye
    gap_ms: float  # the longest such time at any point of the step
    noise_deg: float  # RMS from sample to sample; NaN without an eye
    jumps: float  # steps of the gaze that are too sudden for an eye
    moving_ms: float
    repeated_ms: float  # of those, the samples that only hold or continue the one before
    smooth_ms: float  # and those around which there is next to nothing above 30 Hz


USABLE_MS = Step._fields.index("usable_ms")
NOISE_DEG = Step._fields.index("noise_deg")
MOVEMENT = slice(Step._fields.index("moving_ms"), None)


class QualityMeter:
    """Measures one eye of one stream."""

    def __init__(self, rate_hz: float) -> None:
        self._period_ms = 1000.0 / rate_hz
        # When the current run of valid samples began, and when there last was a usable eye
        self._clock_ms = np.array([np.nan, -np.inf])

    def measure(self, cut: StepSamples) -> Step:
        samples = cut.trace.samples
        measures = _measure(samples, self._period_ms, cut.end_ms, self._clock_ms)
        count = 0 if cut.late else len(samples[0])
        return Step._make((cut.end_ms - STEP_MS, cut.tracker_ms, count, *measures))


@kernel
def _measure(
    samples: Samples, period_ms: float, end_ms: float, clock_ms: Floats
) -> tuple[float, ...]:
    _, x_deg, y_deg, breaks = samples
    presence = _presence(samples, period_ms, end_ms, clock_ms)
    faults = _noise_deg(x_deg, y_deg, breaks, period_ms), _jumps(x_deg, y_deg, breaks, period_ms)
    return presence + faults + _movement(x_deg, y_deg, period_ms)


@subroutine
def _presence(
    samples: Samples, period_ms: float, end_ms: float, clock_ms: Floats
) -> tuple[float, float, float, float]:
    """The valid share, and the usable, blind and longest blind time, as `Step` has them."""
    time_ms, x_deg, _, breaks = samples
    run_from_ms, seen_ms = clock_ms[0], clock_ms[1]
    valid, usable_ms, gap_ms = 0, 0.0, 0.0
    for i in range(len(time_ms)):
        if np.isnan(x_deg[i]):
            run_from_ms = np.nan
            continue
        valid += 1
        if breaks[i] or np.isnan(run_from_ms):
            run_from_ms = time_ms[i]
        until_ms = time_ms[i] + period_ms
        if until_ms - run_from_ms >= _MIN_RUN_MS:
            gap_ms = max(gap_ms, run_from_ms - seen_ms)
            usable_ms += until_ms - max(run_from_ms, seen_ms)
            seen_ms = until_ms
    clock_ms[0], clock_ms[1] = run_from_ms, seen_ms
    blind_ms = max(end_ms - seen_ms, 0.0)
    return valid / max(len(time_ms), 1), usable_ms, blind_ms, max(gap_ms, blind_ms)


@allocating
def _noise_deg(x_deg: Floats, y_deg: Floats, breaks: NDArray[np.bool_], period_ms: float) -> float:
    length = max(int(_CHUNK_MS / period_ms), 12)
    powers = np.empty(len(x_deg) // length)
    count = 0
    for start in range(0, len(x_deg) - length + 1, length):
        jitter = 0.0
        for i in range(start + 1, start + length):
            step = _way_deg2(x_deg, y_deg, i - 1, i)
            jitter += np.nan if breaks[np.uint64(i)] else step
        if not np.isnan(jitter):
            powers[count] = jitter / (length - 1)
            count += 1
    return np.sqrt(median(powers[:count])) if count else np.nan


@subroutine
def _jumps(x_deg: Floats, y_deg: Floats, breaks: NDArray[np.bool_], period_ms: float) -> float:
    lag, count = max(1, round(_JUMP_MS / period_ms)), 0
    for i in range(lag, len(x_deg) - 2 * lag):
        size = _way_deg2(x_deg, y_deg, i, i + lag)
        if size > _JUMP_DEG**2:
            rest = _JUMP_REST_SHARE**2 * size
            is_jump = _way_deg2(x_deg, y_deg, i - lag, i) < rest
            is_jump &= _way_deg2(x_deg, y_deg, i + lag, i + 2 * lag) < rest
            for k in range(i + 1, i + lag + 1):
                is_jump &= not breaks[k]
            count += is_jump
    return float(count)


@subroutine
def _movement(x_deg: Floats, y_deg: Floats, period_ms: float) -> tuple[float, float, float]:
    """The time moving, and how much of it is repeated or smooth. A resting eye is both anyway."""
    reach = max(2, round(_SWEEP_MS / period_ms))
    lag = max(1, min(round(_BEND_MS / period_ms), reach // 2))
    moving = repeated = smooth = 0
    for i in range(reach, len(x_deg) - reach):
        if _way_deg2(x_deg, y_deg, i - reach, i + reach) > _SWEEP_DEG**2:
            dx, dy = x_deg[i] - x_deg[i - 1], y_deg[i] - y_deg[i - 1]
            bend = max(abs(x_deg[i + 1] - x_deg[i] - dx), abs(y_deg[i + 1] - y_deg[i] - dy))
            moving += 1
            repeated += (dx == 0 and dy == 0) or bend < _STRAIGHT_DEG
            (x2, x4), (y2, y4) = _bends(x_deg, i, lag), _bends(y_deg, i, lag)
            smooth += x4 * x4 + y4 * y4 < _SMOOTH_RATIO**2 * (x2 * x2 + y2 * y2)
    return moving * period_ms, repeated * period_ms, smooth * period_ms


@subroutine
def _way_deg2(x_deg: Floats, y_deg: Floats, start: int, stop: int) -> float:
    """The squared distance between two samples."""
    a, b = np.uint64(start), np.uint64(stop)  # which spares numba's test for an index from the end
    return float((x_deg[b] - x_deg[a]) ** 2 + (y_deg[b] - y_deg[a]) ** 2)


@subroutine
def _bends(deg: Floats, at: int, lag: int) -> tuple[float, float]:
    """The second difference and the fourth."""
    near, far = deg[at - lag] + deg[at + lag], deg[at - 2 * lag] + deg[at + 2 * lag]
    return near - 2 * deg[at], far - 4 * near + 6 * deg[at]
