"""The learned matcher's extractor: each saccade's velocity waveform and the fixation before it.

Waveforms are band-limited and resampled onto one grid, so every sampling rate gives alike rows.
No row holds a position on the screen.
"""

from functools import lru_cache

import msgspec
import numpy as np

from gazeward_agent.signal.arithmetic import copy_into, dot, median
from gazeward_agent.signal.tables import Floats, Rows
from gazeward_agent.signal.trace import Samples, Trace
from gazeward_protocol.compiled import allocating, kernel, subroutine

GRID_MS = 4.0
BEFORE, AFTER = 16, 32  # grid points on each side of the peak speed
POINTS = BEFORE + AFTER
CUTOFF_HZ = 100.0  # what a 250 Hz stream still carries
_SINC_MS = 16.0  # half the length of the resampling filter
_SMOOTH_MS = 4.0  # the SD of the Gaussian under which peaks are sought
_LONE_MS = 40.0  # a peak is the highest this near, so a post-saccadic wobble is none
_MIN_PEAK_DEG_S, _MAX_PEAK_DEG_S = 20.0, 1000.0
_MIN_PEAK_OVER_NOISE = 1.5
_QUIET_FROM_MS, _QUIET_UNTIL_MS = 60.0, 36.0  # after one peak, and before the next
_QUIET_MIN_MS, _QUIET_MAX_MS = 48.0, 400.0
_MAX_INTERVAL_MS = 1500.0
_TREMOR_UNTIL_MS, _MIN_TREMOR_POINTS = 44.0, 10

# Columns of a row
VELOCITY = slice(1, 1 + 2 * POINTS)  # deg/s, all of x and then all of y
CONTEXT = slice(VELOCITY.stop, VELOCITY.stop + 3)  # ms since the last peak, its x and y velocity
DRIFT = slice(CONTEXT.stop, CONTEXT.stop + 3)  # the fixation's quiet ms, its x and y deg/s
# The fixation's tremor: at each lag, the mean product of its second differences, in square degrees.
# All lags of x with x come first, then y with y, then x with y. They are 0 if it was too short.
TREMOR_LAGS = (1, 2, 4, 8)  # grid points
TREMOR = slice(DRIFT.stop, DRIFT.stop + 3 * len(TREMOR_LAGS))
WIDTH = TREMOR.stop
_CONTEXT, _DRIFT, _TREMOR = CONTEXT.start, DRIFT.start, TREMOR.start

MOVING = slice(BEFORE - 6, BEFORE + 12)  # the grid points that most saccades span
_MOVING_FROM, _MOVING_UNTIL = MOVING.start, MOVING.stop

# The rows of a table of gaze. _IS_CUT is 1 at a break, where the sample is lost for good: that
# keeps every filter from reaching across it.
_X_DEG, _Y_DEG, _TIME_MS, _IS_CUT = range(_ROWS := 4)
_STEADY_BEFORE, _STEADY_AFTER = 9, 12  # grid points at each end, outside the saccade


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a network was trained to read."""

    grid_ms: float
    points_before: int
    points_after: int
    cutoff_hz: float
    columns: int
    # How peaks and quiet stretches are found. The default is what formats 1 and 2 were run with.
    detection: tuple[float, ...] = (16, 4, 40, 20, 1000, 1.5, 60, 36, 48, 400, 1500)

    @property
    def is_extracted(self) -> bool:
        """Whether rows begin with these columns. Older networks read no tremor."""
        whole = msgspec.structs.replace(self, columns=WIDTH)
        return whole == LAYOUT and self.columns in (TREMOR.start, WIDTH)


_PEAKS = (_SINC_MS, _SMOOTH_MS, _LONE_MS, _MIN_PEAK_DEG_S, _MAX_PEAK_DEG_S, _MIN_PEAK_OVER_NOISE)
_QUIET = (_QUIET_FROM_MS, _QUIET_UNTIL_MS, _QUIET_MIN_MS, _QUIET_MAX_MS, _MAX_INTERVAL_MS)
LAYOUT = Layout(GRID_MS, BEFORE, AFTER, CUTOFF_HZ, WIDTH, (*_PEAKS, *_QUIET))


class WaveformExtractor:
    def __init__(self, rate_hz: float) -> None:
        self._period_ms = 1000.0 / rate_hz
        self._slope = _gaussian_slope(self._period_ms)
        self._resample = _resampling_filters(self._period_ms)
        reach_ms = AFTER * GRID_MS + _SINC_MS
        self._ahead = int(np.ceil(reach_ms / self._period_ms)) + 3
        behind = int(np.ceil((_QUIET_MAX_MS + _QUIET_UNTIL_MS) / self._period_ms)) + 3
        self._tail = np.full((_ROWS, behind + self._ahead), np.nan)
        self._last_peak = np.array([-np.inf, 0.0, 0.0])  # its time, and x and y velocity

    def push(self, trace: Trace) -> Rows:
        filters = self._period_ms, self._ahead, self._slope, self._resample
        return _extract(self._tail, trace.samples, *filters, self._last_peak).copy()


@subroutine
def displacement_deg(row: Floats) -> tuple[float, float]:
    """How far a row's saccade went, across and up."""
    across = up = 0.0
    for point in range(1 + _MOVING_FROM, 1 + _MOVING_UNTIL):
        across, up = across + row[point], up + row[POINTS + point]
    return across * GRID_MS / 1000, up * GRID_MS / 1000


@lru_cache(8)
def _gaussian_slope(period_ms: float) -> Floats:
    """Weights of the differences x[i + k] - x[i - k] that sum to a smooth velocity in deg/s."""
    offsets_ms = np.arange(1, max(1, round(3 * _SMOOTH_MS / period_ms)) + 1) * period_ms
    weights = offsets_ms * np.exp(-0.5 * (offsets_ms / max(_SMOOTH_MS, period_ms / 2)) ** 2)
    return np.asarray(weights * 500.0 / (weights @ offsets_ms))


@lru_cache(8)
def _resampling_filters(period_ms: float, phases: int = 32) -> Floats:
    """Windowed sinc filters, one for each fraction of a sample."""
    half = max(1, int(_SINC_MS / period_ms))
    taps = np.arange(1 - half, half + 1) - np.linspace(0, 1, phases + 1)[:, None]
    cycles_per_sample = min(CUTOFF_HZ * period_ms / 1000.0, 0.5)
    filters = np.sinc(2 * cycles_per_sample * taps) * np.cos(np.pi * taps / (2 * half)) ** 2
    return np.asarray(filters / filters.sum(axis=1, keepdims=True))


@kernel
def _extract(
    tail: Floats,
    samples: Samples,
    period_ms: float,
    ahead: int,
    slope: Floats,
    resample: Floats,
    last_peak: Floats,
) -> Rows:
    """The new rows. Each sample shows whether the one `ahead` samples before it was a peak."""
    gaze, end = _continued(tail, samples, period_ms)
    kept = tail.shape[1]
    count, done_ms = end - kept, gaze[_TIME_MS, kept:]
    lone = max(1, int(_LONE_MS / period_ms))
    first = kept - ahead
    speed = _speed(gaze, slope, first - lone, first + count + lone)
    rows = np.empty((count // lone + 1, WIDTH))
    found, speeds, tops = 0, np.empty(POINTS), speed[lone:]
    for i in range(count):
        top = tops[i]
        if not (_MIN_PEAK_DEG_S < top < _MAX_PEAK_DEG_S and _is_peak(speed, lone + i, lone)):
            continue
        left, right = speed[lone + i - 1], speed[lone + i + 1]
        fraction = 0.5 * (left - right) / (left - 2 * top + right)
        row = rows[found]
        if not _waveform(gaze, first + i, fraction, period_ms, resample, row[1:_CONTEXT]):
            continue
        for point in range(POINTS):
            speeds[point] = np.sqrt(row[1 + point] ** 2 + row[1 + POINTS + point] ** 2)
        if top < _MIN_PEAK_OVER_NOISE * median(speeds):
            continue
        interval_ms = done_ms[i] - last_peak[0]
        row[0], row[_CONTEXT] = done_ms[i], min(interval_ms, _MAX_INTERVAL_MS)
        for axis in range(1, 3):
            row[_CONTEXT + axis] = last_peak[axis] * (interval_ms < _MAX_INTERVAL_MS)
        _fixation(gaze, first + i, interval_ms, period_ms, row)
        _tremor(gaze, first + i, row[_DRIFT], period_ms, resample, row[_TREMOR:])
        last_peak[0], last_peak[1], last_peak[2] = row[0], row[1 + BEFORE], row[1 + POINTS + BEFORE]
        found += 1
    for which in range(len(tail)):
        copy_into(tail[which], gaze[which, count:end])
    return rows[:found]


@allocating
def _continued(tail: Floats, samples: Samples, period_ms: float) -> tuple[Floats, int]:
    """A table of gaze that holds `tail` and then the new samples, and how much of it is filled.

    A lone sample that was lost, or never came, is filled in, so that it does not cost the saccade
    around it. That takes the two after it, so the last two are not final until the next call.
    """
    time_ms, x_deg, y_deg, breaks = samples
    end = kept = tail.shape[1]
    room = kept + len(time_ms)
    for i in range(len(time_ms)):
        room += breaks[i]
    gaze = np.empty((_ROWS, room))
    for row in range(_ROWS):
        copy_into(gaze[row], tail[row])
    for i in range(len(time_ms)):
        is_cut = breaks[i]
        if is_cut and 1.5 < (time_ms[i] - gaze[_TIME_MS, end - 1]) / period_ms < 2.5:
            _put(gaze, end, np.nan, np.nan, time_ms[i], False)
            end, is_cut = end + 1, False
        _put(gaze, end, x_deg[i], y_deg[i], time_ms[i], is_cut)
        end += 1
    for at in range(kept - 2, end - 2):
        if np.isnan(gaze[_X_DEG, np.uint64(at)]) and not gaze[_IS_CUT, at]:
            for deg in (gaze[_X_DEG], gaze[_Y_DEG]):  # a cubic; NaN if a neighbour is lost too
                deg[at] = (4 * (deg[at - 1] + deg[at + 1]) - deg[at - 2] - deg[at + 2]) / 6
    return gaze, end


@subroutine
def _put(gaze: Floats, end: int, x_deg: float, y_deg: float, time_ms: float, is_cut: bool) -> None:
    at = np.uint64(end)  # which spares numba's test for an index from the end
    gaze[_X_DEG, at], gaze[_Y_DEG, at] = (np.nan, np.nan) if is_cut else (x_deg, y_deg)
    gaze[_TIME_MS, at], gaze[_IS_CUT, at] = time_ms, is_cut


@allocating
def _speed(gaze: Floats, slope: Floats, start: int, stop: int) -> Floats:
    across, up = np.empty(stop - start), np.empty(stop - start)
    _smooth_velocity(gaze[_X_DEG], slope, start, across)
    _smooth_velocity(gaze[_Y_DEG], slope, start, up)
    for i in range(stop - start):
        across[i] = np.sqrt(across[i] ** 2 + up[i] ** 2)
    return across


@subroutine
def _smooth_velocity(deg: Floats, slope: Floats, start: int, velocity: Floats) -> None:
    for i in range(len(velocity)):
        velocity[i] = 0.0
    for k in range(1, len(slope) + 1):
        later, earlier, weight = deg[start + k :], deg[start - k :], slope[k - 1]
        for i in range(len(velocity)):
            velocity[i] += weight * (later[i] - earlier[i])


@subroutine
def _is_peak(speed: Floats, at: int, lone: int) -> bool:
    for k in range(1, lone + 1):  # noqa: SIM110 (numba compiles no generators)
        if not (speed[at - k] < speed[at] and speed[at + k] <= speed[at]):
            return False
    return True


@subroutine
def _waveform(
    gaze: Floats, peak: int, fraction: float, period_ms: float, resample: Floats, velocity: Floats
) -> bool:
    """Fill in the velocity around a peak; false if a sample there is lost."""
    last_x = last_y = 0.0
    for point in range(POINTS + 1):
        offset = fraction + (point - BEFORE - 0.5) * GRID_MS / period_ms
        x, y = _position_deg(gaze, peak, offset, resample)
        if np.isnan(x + y):
            return False
        if point:
            velocity[point - 1] = (x - last_x) * 1000 / GRID_MS
            velocity[POINTS + point - 1] = (y - last_y) * 1000 / GRID_MS
        last_x, last_y = x, y
    return True


@subroutine
def _position_deg(gaze: Floats, peak: int, offset: float, resample: Floats) -> tuple[float, float]:
    """The band-limited x and y, at `offset` samples from a peak."""
    whole = np.floor(offset)
    weights = resample[int(np.rint((offset - whole) * (len(resample) - 1)))]
    first = peak + int(whole) + 1 - len(weights) // 2
    return dot(weights, gaze[_X_DEG, first:]), dot(weights, gaze[_Y_DEG, first:])


@subroutine
def _fixation(gaze: Floats, peak: int, interval_ms: float, period_ms: float, row: Floats) -> None:
    """Fill in the drift of the quiet stretch that leads up to a peak."""
    stop = peak - int(_QUIET_UNTIL_MS / period_ms)
    quiet_ms = min(interval_ms - _QUIET_FROM_MS - _QUIET_UNTIL_MS, _QUIET_MAX_MS)
    start = stop
    while (stop - start) * period_ms < quiet_ms and not np.isnan(gaze[0, start - 1]):
        start -= 1
    row[_DRIFT] = row[_DRIFT + 1] = row[_DRIFT + 2] = 0.0
    quiet_ms = (stop - start) * period_ms
    if quiet_ms < max(_QUIET_MIN_MS, 3 * period_ms):
        return
    third = (stop - start) // 3
    row[_DRIFT] = quiet_ms
    for axis in range(2):
        moved_deg = 0.0
        for i in range(third):
            moved_deg += (gaze[axis, stop - 1 - i] - gaze[axis, start + i]) / third
        row[_DRIFT + 1 + axis] = moved_deg * 1000 / ((stop - start - third) * period_ms)


@allocating
def _tremor(
    gaze: Floats, peak: int, quiet_ms: float, period_ms: float, resample: Floats, products: Floats
) -> None:
    """Fill in the tremor of that stretch, short of where a filter would reach beyond its start."""
    for i in range(len(products)):
        products[i] = 0.0
    count = int((_QUIET_UNTIL_MS + quiet_ms - _SINC_MS - _TREMOR_UNTIL_MS) / GRID_MS)
    if count < _MIN_TREMOR_POINTS:
        return
    x_deg, y_deg = np.empty(count), np.empty(count)
    for i in range(count):
        offset = -(_TREMOR_UNTIL_MS + i * GRID_MS) / period_ms
        x_deg[i], y_deg[i] = _position_deg(gaze, peak, offset, resample)
    for which, lag in enumerate(TREMOR_LAGS):
        terms, xx, yy, xy = count - 2 * lag, 0.0, 0.0, 0.0
        for i in range(terms):
            across = x_deg[i] - 2 * x_deg[i + lag] + x_deg[i + 2 * lag]
            up = y_deg[i] - 2 * y_deg[i + lag] + y_deg[i + 2 * lag]
            xx, yy, xy = xx + across**2 / terms, yy + up**2 / terms, xy + across * up / terms
        for kind, product in enumerate((xx, yy, xy)):
            products[kind * len(TREMOR_LAGS) + which] = product


@kernel
def take_out_pursuit(rows: Rows, slow_deg_s: float, fast_deg_s: float) -> None:
    """Remove the steady velocity under each saccade: none of a slow one, and all of a fast one.

    Saccades made while following a moving target then look like those that the network knows.
    """
    steady_deg_s = np.empty(2)
    for row in rows:
        for axis in range(2):
            velocity, steady_deg_s[axis] = row[1 + axis * POINTS :], 0.0
            for point in range(_STEADY_BEFORE):
                steady_deg_s[axis] += velocity[point] / (2 * _STEADY_BEFORE)
            for point in range(POINTS - _STEADY_AFTER, POINTS):
                steady_deg_s[axis] += velocity[point] / (2 * _STEADY_AFTER)
        speed_deg_s = np.sqrt(steady_deg_s[0] ** 2 + steady_deg_s[1] ** 2)
        share = min(max((speed_deg_s - slow_deg_s) / (fast_deg_s - slow_deg_s), 0.0), 1.0)
        for axis in range(2):
            for point in range(POINTS):
                row[1 + axis * POINTS + point] -= share * steady_deg_s[axis]
            row[_DRIFT + 1 + axis] *= 1 - share
        if share > 0.5:  # there was no fixation, and so no tremor to measure
            for column in range(_TREMOR, WIDTH):
                row[column] = 0.0
