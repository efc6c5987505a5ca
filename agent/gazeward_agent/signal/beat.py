"""The beat of a slower tracker, which added noise does not hide.

Interpolated gaze bends hardest at the true samples, and those come at a steady rate. A real eye's
saccades keep time with no clock.
"""

import numpy as np

from gazeward_agent.signal.trace import Trace

_LAG_S, _PIECE_S = 0.004, 20.0
_MOVING_DEG, _MAX_BEND_DEG = 0.25, 0.5  # over two lags; sharper bends are mostly blinks
_FROM_HZ, _UNTIL_HZ, _BAND_HZ = 22.5, 127.5, 5.0


def beat_of(trace: Trace) -> float:
    """The strongest line in the spectrum of the saccades' bends, against the median near it."""
    gaze_deg = np.where(trace.breaks, np.nan, trace.x_deg + 1j * trace.y_deg)
    lag, piece = max(1, round(_LAG_S * trace.rate_hz)), round(_PIECE_S * trace.rate_hz)
    before, now, after = gaze_deg[: -2 * lag], gaze_deg[lag:-lag], gaze_deg[2 * lag :]
    bends_deg = np.minimum(np.nan_to_num(abs(before - 2 * now + after)), _MAX_BEND_DEG)
    bends_deg *= abs(after - before) > _MOVING_DEG
    power = np.zeros(piece + 1)
    for start in range(0, len(bends_deg), piece):
        power += abs(np.fft.rfft(bends_deg[start : start + piece], 2 * piece)) ** 2
    first, last, band = (round(2 * _PIECE_S * hz) for hz in (_FROM_HZ, _UNTIL_HZ, _BAND_HZ))
    bands = (power[at : at + band] for at in range(first, min(last, piece - band), band))
    return max((float(own.max() / np.median(own)) for own in bands if own.all()), default=0.0)
