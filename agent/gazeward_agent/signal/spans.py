"""Keeps running totals over the samples of an event, so that a long one takes no more memory.

Totals are tuples, which numba keeps in registers.
"""

from typing import NamedTuple

import numpy as np

from gazeward_agent.signal import columns as c
from gazeward_agent.signal.equations import acceleration_ratio
from gazeward_agent.signal.tables import Floats
from gazeward_protocol.compiled import subroutine

Motion = tuple[Floats, Floats, Floats]  # position, velocity and acceleration


class Axis(NamedTuple):
    """Totals along one axis, in degrees and seconds."""

    sum_position: float
    sum_velocity: float
    peak_velocity: float
    sum_acceleration: float
    highest_acceleration: float
    lowest_acceleration: float


class Span(NamedTuple):
    samples: float
    start_ms: float
    sum_speed: float
    peak_speed: float
    x: Axis
    y: Axis


SPAN_SIZE = 4 + 2 * len(Axis._fields)


@subroutine
def empty() -> Span:
    axis = Axis(0.0, 0.0, 0.0, 0.0, -np.inf, np.inf)
    return Span(0.0, np.inf, 0.0, 0.0, axis, axis)


@subroutine
def extended(
    span: Span, start: int, stop: int, time_ms: Floats, speed: Floats, x: Motion, y: Motion
) -> Span:
    """The span with these samples added one by one, so that no cut of the stream changes a sum."""
    for i in range(np.uint64(start), np.uint64(stop)):  # unsigned, so never an index from the end
        axes = _axis_at(x[0][i], x[1][i], x[2][i]), _axis_at(y[0][i], y[1][i], y[2][i])
        span = join(span, Span(1.0, time_ms[i], speed[i], speed[i], axes[0], axes[1]))
    return span


@subroutine
def _axis_at(position: float, velocity: float, acceleration: float) -> Axis:
    return Axis(position, velocity, abs(velocity), abs(acceleration), acceleration, acceleration)


@subroutine
def join(a: Span, b: Span) -> Span:
    return Span(
        a.samples + b.samples,
        min(a.start_ms, b.start_ms),
        a.sum_speed + b.sum_speed,
        max(a.peak_speed, b.peak_speed),
        _join_axes(a.x, b.x),
        _join_axes(a.y, b.y),
    )


@subroutine
def _join_axes(a: Axis, b: Axis) -> Axis:
    return Axis(
        a.sum_position + b.sum_position,
        a.sum_velocity + b.sum_velocity,
        max(a.peak_velocity, b.peak_velocity),
        a.sum_acceleration + b.sum_acceleration,
        max(a.highest_acceleration, b.highest_acceleration),
        min(a.lowest_acceleration, b.lowest_acceleration),
    )


@subroutine
def amplitude_deg(span: Span, period_s: float) -> float:
    """The integral of velocity: the way from start to end, with the noise at both smoothed."""
    return float(np.hypot(span.x.sum_velocity, span.y.sum_velocity) * period_s)


@subroutine
def describe(span: Span, kind: int, done_ms: float, period_s: float, row: Floats) -> None:
    """Fill one row of the event table."""
    row[c.DONE_MS] = done_ms
    row[c.KIND] = kind
    row[c.START_MS] = span.start_ms
    row[c.DURATION_MS] = span.samples * (1000 * period_s)
    row[c.MEAN_SPEED] = span.sum_speed / span.samples
    row[c.PEAK_SPEED] = span.peak_speed
    for vertical, axis in enumerate((span.x, span.y)):
        row[c.CENTROID_X + vertical] = axis.sum_position / span.samples
        row[c.AMPLITUDE_X + vertical] = axis.sum_velocity * period_s
        row[c.MEAN_VELOCITY_X + vertical] = axis.sum_velocity / span.samples
        row[c.PEAK_VELOCITY_X + vertical] = axis.peak_velocity
        row[c.MEAN_ACCELERATION_X + vertical] = axis.sum_acceleration / span.samples
        row[c.ACCELERATION_RATIO_X + vertical] = acceleration_ratio(
            axis.highest_acceleration, axis.lowest_acceleration
        )


@subroutine
def save(span: Span, into: Floats) -> None:
    for i, value in enumerate(span[:4] + span.x[:] + span.y[:]):
        into[i] = value


@subroutine
def load(v: Floats) -> Span:
    x = Axis(v[4], v[5], v[6], v[7], v[8], v[9])
    y = Axis(v[10], v[11], v[12], v[13], v[14], v[15])
    return Span(v[0], v[1], v[2], v[3], x, y)
