"""What the signal was like in each step: how much eye, how long the gaps, what kind of noise."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.compiled import kernel
from gazeward_agent.core.steps import Cut
from gazeward_agent.matchers.base import Floats
from gazeward_agent.verdict import STEP_MS

_MIN_RUN_MS = 150.0  # fewer valid samples in a row are strays, and no eye
_CHUNK_MS = 48.0  # most chunks this short hold no saccade, so their median is the noise


class Step(NamedTuple):
    """Also one row of the table of steps, in this order."""

    start_ms: float
    tracker_ms: float  # at its end
    samples: float  # 0 if there is nothing current to report on
    valid_share: float
    usable_ms: float
    blind_ms: float  # at its end, the time since there was a usable eye
    gap_ms: float  # the longest such time at any point of the step
    noise_deg: float  # RMS from sample to sample; NaN, like the colours, without an eye
    # The log of how noise power grows as the lag doubles, twice over. 0 is white noise; each of a
    # tracker's filters leaves its own values, whoever is looking.
    colour_fine: float
    colour_coarse: float


USABLE_MS = Step._fields.index("usable_ms")
NOISE_DEG = Step._fields.index("noise_deg")
COLOUR = slice(NOISE_DEG + 1, NOISE_DEG + 3)


class Surveyor:
    def __init__(self, rate_hz: float) -> None:
        self._period_ms = 1000.0 / rate_hz
        # When the current run of valid samples began, and when there last was a usable eye
        self._clock_ms = np.array([np.nan, -np.inf])

    def survey(self, cut: Cut) -> Step:
        trace = cut.trace
        return Step(
            cut.end_ms - STEP_MS,
            cut.tracker_ms,
            0 if cut.late else len(trace),
            *_presence(
                trace.time_ms,
                trace.x_deg,
                trace.breaks,
                self._period_ms,
                cut.end_ms,
                self._clock_ms,
            ),
            *_noise(trace.x_deg, trace.y_deg, trace.breaks, self._period_ms),
        )


@kernel
def _presence(
    time_ms: Floats,
    x_deg: Floats,
    breaks: NDArray[np.bool_],
    period_ms: float,
    end_ms: float,
    clock_ms: Floats,
) -> tuple[float, float, float, float]:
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


@kernel
def _noise(
    x_deg: Floats, y_deg: Floats, breaks: NDArray[np.bool_], period_ms: float
) -> tuple[float, float, float]:
    lag = max(1, round(2.0 / period_ms))  # below 2 ms, a file's rounding would show
    length = max(int(_CHUNK_MS / period_ms), 8 * lag + 4)
    found = np.empty((3, len(x_deg) // length))
    count = 0
    for start in range(0, len(x_deg) - length + 1, length):
        x, y = x_deg[start : start + length], y_deg[start : start + length]
        jitter = 0.0
        for i in range(1, length):
            step = (x[i] - x[i - 1]) ** 2 + (y[i] - y[i - 1]) ** 2
            jitter += np.nan if breaks[start + i] else step
        if not np.isnan(jitter):
            middle = _power(x, y, 2 * lag)
            found[0, count] = jitter / (length - 1)
            found[1, count] = middle / _power(x, y, lag)
            found[2, count] = _power(x, y, 4 * lag) / middle
            count += 1
    if not count:
        return np.nan, np.nan, np.nan
    return (
        np.sqrt(np.median(found[0, :count])),
        np.log(np.median(found[1, :count])),
        np.log(np.median(found[2, :count])),
    )


@kernel
def _power(x_deg: Floats, y_deg: Floats, lag: int) -> float:
    """The mean square of second differences, to which a steady drift adds nothing."""
    total, count = 1e-12, len(x_deg) - 2 * lag
    for i in range(count):
        dx = x_deg[i + 2 * lag] - 2 * x_deg[i + lag] + x_deg[i]
        dy = y_deg[i + 2 * lag] - 2 * y_deg[i + lag] + y_deg[i]
        total += dx * dx + dy * dy
    return total / count
