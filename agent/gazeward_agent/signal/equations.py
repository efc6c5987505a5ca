"""The equations of Rigas et al.: smoothing derivatives, and what they derive from a saccade."""

from typing import TypeVar

import numpy as np

from gazeward_agent.signal.tables import Floats
from gazeward_protocol.compiled import allocating, subroutine

_Amplitude = TypeVar("_Amplitude", float, Floats)

# An axis can stand perfectly still during a saccade along the other. These floors lie below what
# a tracker resolves, and keep the two quotients finite.
_LEAST_AMPLITUDE_DEG = 1e-3
_LEAST_ACCELERATION_DEG_S2 = 1.0


def step_samples(step_ms: float, rate_hz: float) -> int:
    """The samples in a derivative's step. The paper counts them at 1000 Hz."""
    return max(1, round(step_ms * rate_hz / 1000))


@allocating
def velocity(position_deg: Floats, step: int, period_s: float) -> Floats:
    """Rigas Eq. 2, in deg/s, for all but the first and last `step` samples."""
    return _central_difference(position_deg, step, period_s)


@allocating
def acceleration(velocity_deg_s: Floats, step: int, period_s: float) -> Floats:
    """Rigas Eq. 5, in deg/s², for all but the first and last `step` samples."""
    return _central_difference(velocity_deg_s, step, period_s)


@allocating
def _central_difference(values: Floats, step: int, period_s: float) -> Floats:
    """After Bahill and McDonald (1983)."""
    later, scale = values[2 * step :], 1 / (2 * step * period_s)
    slopes = np.empty(len(later))
    for i in range(len(later)):
        slopes[i] = (later[i] - values[i]) * scale
    return slopes


@subroutine
def main_sequence(amplitude_deg: _Amplitude, vigor_deg_s: float, b_deg: float) -> _Amplitude:
    """Eq. 3: the peak velocity to expect, in deg/s."""
    peak_deg_s: _Amplitude = vigor_deg_s * -np.expm1(-amplitude_deg / b_deg)
    return peak_deg_s


@subroutine
def vigor(peak_deg_s: float, amplitude_deg: float, b_avg_deg: float) -> float:
    """Eq. 4: the plateau of the main sequence that passes through this saccade, in deg/s."""
    return peak_deg_s / main_sequence(max(abs(amplitude_deg), _LEAST_AMPLITUDE_DEG), 1.0, b_avg_deg)


@subroutine
def acceleration_ratio(highest_deg_s2: float, lowest_deg_s2: float) -> float:
    """Eq. 6, from the extremes of the signed acceleration profile."""
    return abs(highest_deg_s2) / max(abs(lowest_deg_s2), _LEAST_ACCELERATION_DEG_S2)
