"""The smoothing derivatives of Bahill and McDonald (1983)."""

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.compiled import subroutine


def step_samples(step_ms: float, rate_hz: float) -> int:
    """The paper counts samples at 1000 Hz; other rates keep the step's length in time."""
    return max(1, round(step_ms * rate_hz / 1000))


@subroutine
def velocity(position_deg: NDArray[np.float64], step: int, period_s: float) -> NDArray[np.float64]:
    """Rigas Eq. 2, in deg/s, for all but the first and last `step` samples."""
    return _central_difference(position_deg, step, period_s)


@subroutine
def acceleration(
    velocity_deg_s: NDArray[np.float64], step: int, period_s: float
) -> NDArray[np.float64]:
    """Rigas Eq. 5, in deg/s², for all but the first and last `step` samples."""
    return _central_difference(velocity_deg_s, step, period_s)


@subroutine
def _central_difference(
    values: NDArray[np.float64], step: int, period_s: float
) -> NDArray[np.float64]:
    later, scale = values[2 * step :], 1 / (2 * step * period_s)
    slopes = np.empty(len(later))
    for i in range(len(later)):
        slopes[i] = (later[i] - values[i]) * scale
    return slopes
