"""An eye that does not wander. A live one drifts even while it stares; noise goes nowhere."""

import numpy as np

from gazeward_agent.compiled import kernel
from gazeward_agent.liveness.movement import CELL, SIZE, Moves, X, Y

_WINDOW_CELLS = 95  # all that two seconds of samples give
_STRIDE_CELLS = 10
_LEAST_STRIDES = 60
# Root mean square of the way covered in a stride. Below the first an eye is frozen. Below the
# second it is still if a stride gets it little further than a single cell does.
_FROZEN_DEG = 0.005
_QUIET_DEG = 0.25
_LEAST_WANDER = 1.4
# A twitch there and back gets nowhere either, but its square is this many times the mean.
_TWITCH = 12.0


@kernel
def is_still(moves: Moves) -> bool:
    first = len(moves) - 1 - (_WINDOW_CELLS - 1) * CELL
    if first < 0:
        return False
    x, y = np.empty(_WINDOW_CELLS + 1), np.empty(_WINDOW_CELLS + 1)
    x[0] = y[0] = 0.0
    near, far, largest, strides, unbroken = 0.0, 0.0, 0.0, 0, 0
    for i in range(1, _WINDOW_CELLS + 1):
        tick = first + (i - 1) * CELL
        if np.isnan(moves[tick, SIZE]):
            x[i], y[i], unbroken = 0.0, 0.0, 0
            continue
        if moves[tick, SIZE] > 4 * _QUIET_DEG:
            return False
        x[i], y[i] = x[i - 1] + moves[tick, X], y[i - 1] + moves[tick, Y]
        unbroken += 1
        if unbroken >= _STRIDE_CELLS:
            near += moves[tick, SIZE] ** 2
            largest = max(largest, moves[tick, SIZE] ** 2)
            far += (x[i] - x[i - _STRIDE_CELLS]) ** 2 + (y[i] - y[i - _STRIDE_CELLS]) ** 2
            strides += 1
    if strides < _LEAST_STRIDES:
        return False
    near_deg, far_deg = np.sqrt(near / strides), np.sqrt(far / strides)
    is_noise = (
        far_deg < min(_QUIET_DEG, _LEAST_WANDER * near_deg) and largest < _TWITCH * near_deg**2
    )
    return bool(far_deg < _FROZEN_DEG or is_noise)
