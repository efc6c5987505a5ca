"""Twins: mirrored, quicker and slower copies of a person's saccades.

The network is trained to take them for other people. Those of an enrolment are therefore other
people on the very same set-up and task, which shows what any stranger there would have in common
with the owner.
"""

import math
from typing import NamedTuple

import numpy as np

from gazeward_agent.matchers.learned.waveforms import (
    BEFORE,
    CONTEXT,
    DRIFT,
    POINTS,
    TREMOR,
    TREMOR_LAGS,
    VELOCITY,
)
from gazeward_agent.signal.tables import Rows


class Copy(NamedTuple):
    x_sign: float
    y_sign: float
    stretch: float  # of time; the saccade keeps its size


# The person, and then the twins
COPIES = tuple(
    Copy(x_sign, y_sign, math.exp(log_stretch))
    for log_stretch in (0.0, -0.12, 0.12)
    for y_sign in (1.0, -1.0)
    for x_sign in (1.0, -1.0)
)


def spread_over(rows: Rows, most: int) -> Rows:
    """The saccades of an enrolment that its twins are made from."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(np.intp)]


def copied(rows: Rows, copy: Copy) -> Rows:
    signs, times = np.array(copy[:2]), np.arange(POINTS) - BEFORE
    timing = np.sinc(times / copy.stretch - times[:, None]) / copy.stretch
    changed = rows.copy()
    velocity = rows[:, VELOCITY].reshape(-1, POINTS) @ timing
    changed[:, VELOCITY] = velocity.reshape(-1, 2 * POINTS) * signs.repeat(POINTS)
    changed[:, CONTEXT.start + 1 : CONTEXT.stop] *= signs / copy.stretch
    changed[:, DRIFT.start + 1 : DRIFT.stop] *= signs
    changed[:, TREMOR.stop - len(TREMOR_LAGS) : TREMOR.stop] *= signs.prod()
    return changed
