"""Saccades made while following a moving target, as the network knows them: from a still eye."""

import numpy as np

from gazeward_agent.matchers.learned.waveforms import DRIFT, POINTS, TREMOR, WIDTH
from gazeward_agent.signal.tables import Rows
from gazeward_protocol.compiled import kernel

_BEFORE, _AFTER = 9, 12  # the grid points at each end of a waveform, outside the saccade
_DRIFT, _TREMOR = DRIFT.start, TREMOR.start


@kernel
def take_out_pursuit(rows: Rows, slow_deg_s: float, fast_deg_s: float) -> None:
    """Remove the steady velocity under each saccade: none of a slow one, and all of a fast one."""
    steady_deg_s = np.empty(2)
    for row in rows:
        for axis in range(2):
            velocity, steady_deg_s[axis] = row[1 + axis * POINTS :], 0.0
            for point in range(_BEFORE):
                steady_deg_s[axis] += velocity[point] / (2 * _BEFORE)
            for point in range(POINTS - _AFTER, POINTS):
                steady_deg_s[axis] += velocity[point] / (2 * _AFTER)
        speed_deg_s = np.sqrt(steady_deg_s[0] ** 2 + steady_deg_s[1] ** 2)
        share = min(max((speed_deg_s - slow_deg_s) / (fast_deg_s - slow_deg_s), 0.0), 1.0)
        for axis in range(2):
            for point in range(POINTS):
                row[1 + axis * POINTS + point] -= share * steady_deg_s[axis]
            row[_DRIFT + 1 + axis] *= 1 - share
        if share > 0.5:  # there was no fixation, and so no tremor to measure
            for column in range(_TREMOR, WIDTH):
                row[column] = 0.0
