"""Finds fixations and saccades in a stream: I-VT (Salvucci and Goldberg, 2000), with filters."""

import math

import msgspec
import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal import spans
from gazeward_agent.signal.arithmetic import copy_into
from gazeward_agent.signal.columns import FIXATION, MIN_EVENTS, SACCADE, WIDTH
from gazeward_agent.signal.equations import acceleration, step_samples, velocity
from gazeward_agent.signal.tables import Floats, Rows
from gazeward_agent.signal.trace import Samples, Trace
from gazeward_protocol.compiled import allocating, kernel, subroutine


class Detection(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How events are found. A model records the settings that it was fitted with."""

    threshold_deg_s: float
    velocity_step_ms: float
    acceleration_step_ms: float
    min_saccade_deg: float  # a smaller one joins the fixation around it
    min_fixation_ms: float  # a shorter one joins the saccade around it
    max_saccade_deg_s: float  # faster or larger saccades are artefacts
    max_saccade_deg: float
    min_events: int = MIN_EVENTS


RIGAS = Detection(
    threshold_deg_s=30.0,
    velocity_step_ms=3.0,
    acceleration_step_ms=4.0,
    min_saccade_deg=0.5,
    min_fixation_ms=100.0,
    max_saccade_deg_s=1000.0,
    max_saccade_deg=100.0,
)
HOLLAND = msgspec.structs.replace(RIGAS, threshold_deg_s=50.0)


class EventDetector:
    """Turns one stream's traces into rows of the event table.

    A sample is called blind if its derivatives would reach over a lost sample or a break. Blind
    samples end a fixation as a saccade would, and the saccade that holds them is dropped.
    """

    def __init__(self, rate_hz: float, detection: Detection) -> None:
        steps = (
            step_samples(detection.velocity_step_ms, rate_hz),
            step_samples(detection.acceleration_step_ms, rate_hz),
        )
        min_fixation_samples = math.ceil(detection.min_fixation_ms * rate_hz / 1000)
        self._counts = (*steps, min_fixation_samples)
        self._limits = (
            1 / float(rate_hz),
            detection.threshold_deg_s,
            detection.min_saccade_deg,
            detection.max_saccade_deg_s,
            detection.max_saccade_deg,
        )
        self._tail = np.zeros((3, 2 * sum(steps)))  # the last samples' time, x and y
        self._open = np.empty((3, spans.SPAN_SIZE))  # saccade, fixation and fast run, in that order
        self._open[:] = np.hstack(spans.empty())
        self._state = np.zeros(2, np.int64)  # unbroken samples so far; is the open saccade spoilt?

    def push(self, trace: Trace) -> Rows:
        """The events that are known to be over once these samples have come."""
        state = self._tail, self._open, self._state
        return _detect(trace.samples, self._counts, self._limits, *state)


@allocating
def _continued(tail: Floats, values: Floats) -> Floats:
    """`tail` followed by `values`. The end of the result is kept in `tail`, for the next call."""
    joined = np.empty(len(tail) + len(values))
    copy_into(joined, tail)
    copy_into(joined[len(tail) :], values)
    copy_into(tail, joined[len(values) :])
    return joined


@kernel
def _detect(
    samples: Samples,
    counts: tuple[int, int, int],
    limits: tuple[float, float, float, float, float],
    tail: Floats,
    open_spans: Floats,
    state: NDArray[np.int64],
) -> Rows:
    time_ms, x_deg, y_deg, breaks = samples
    velocity_step, acceleration_step, min_fixation = counts
    period_s, threshold, min_amplitude, max_speed, max_amplitude = limits
    reach = velocity_step + acceleration_step

    # Index i of these is the sample `reach` before new sample i: the last with both derivatives.
    t = _continued(tail[0], time_ms)[reach:]
    x, y = _continued(tail[1], x_deg), _continued(tail[2], y_deg)
    vx, vy = velocity(x, velocity_step, period_s), velocity(y, velocity_step, period_s)
    ax = acceleration(vx, acceleration_step, period_s)
    ay = acceleration(vy, acceleration_step, period_s)
    x, y, vx, vy = x[reach:], y[reach:], vx[acceleration_step:], vy[acceleration_step:]
    speed = np.empty(len(time_ms))
    for i in range(len(speed)):
        speed[i] = np.sqrt(vx[i] ** 2 + vy[i] ** 2)

    saccade, fixation = spans.load(open_spans[0]), spans.load(open_spans[1])
    run = spans.load(open_spans[2])
    unbroken, spoilt = state[0], state[1] > 0
    rows = np.empty((2 * (len(time_ms) // min_fixation) + 4, WIDTH))
    count = stop = 0
    while stop < len(time_ms):
        i, stop = stop, stop + 1
        unbroken = 0 if np.isnan(x_deg[i]) else 1 if breaks[i] else unbroken + 1
        blind = unbroken <= 2 * reach
        fast = not blind and speed[i] > threshold
        if not fast and (blind or run.samples > 0):
            if not blind and spans.amplitude_deg(run, period_s) < min_amplitude:
                fixation = spans.join(fixation, run)  # the micro-saccade filter
            else:
                if fixation.samples >= min_fixation:
                    spans.describe(fixation, FIXATION, time_ms[i], period_s, rows[count])
                    count += 1
                else:
                    saccade = spans.join(saccade, fixation)  # the micro-fixation filter
                saccade, fixation = spans.join(saccade, run), spans.empty()
            run = spans.empty()
        if blind:
            spoilt = True
            continue

        # Samples that settle nothing are added up in one tight loop.
        is_pending = not fast and (spoilt or saccade.samples > 0)
        most = max(i + min_fixation - int(fixation.samples), 0) if is_pending else len(speed)
        stop += _alike(speed[stop:most], x_deg[stop:], breaks[stop:], threshold, fast)
        unbroken += stop - i - 1
        grown = spans.extended(
            run if fast else fixation, i, stop, t, speed, (x, vx, ax), (y, vy, ay)
        )
        run, fixation = (grown, fixation) if fast else (run, grown)
        if is_pending and fixation.samples >= min_fixation:
            if (  # the artefact filter
                not spoilt
                and saccade.peak_speed <= max_speed
                and spans.amplitude_deg(saccade, period_s) <= max_amplitude
            ):
                spans.describe(saccade, SACCADE, time_ms[stop - 1], period_s, rows[count])
                count += 1
            saccade, spoilt = spans.empty(), False

    for slot, span in enumerate((saccade, fixation, run)):
        spans.save(span, open_spans[slot])
    state[0], state[1] = unbroken, spoilt
    return rows[:count]


@subroutine
def _alike(
    speed: Floats, x_deg: Floats, breaks: NDArray[np.bool_], threshold: float, fast: bool
) -> int:
    """How many samples go on unbroken, and on the same side of the threshold."""
    for i in range(len(speed)):
        if np.isnan(x_deg[i]) or breaks[i] or (speed[i] > threshold) != fast:
            return i
    return len(speed)
