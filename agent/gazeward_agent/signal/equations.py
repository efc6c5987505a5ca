"""What Rigas et al. derive from one saccade along one axis."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.compiled import subroutine

_Amplitude = TypeVar("_Amplitude", float, NDArray[np.float64])

# An axis can stand perfectly still during a saccade along the other. These floors lie below what
# a tracker resolves, and keep the two quotients finite.
_LEAST_AMPLITUDE_DEG = 1e-3
_LEAST_ACCELERATION_DEG_S2 = 1.0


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
