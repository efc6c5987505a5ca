"""Filling in lone lost samples, so that one of them does not cost the saccade around it."""

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.compiled import subroutine
from gazeward_agent.signal.tables import Floats

# The rows of a table of gaze. IS_CUT is 1 at a break, where the sample is lost for good: that
# keeps every filter from reaching across it.
X_DEG, Y_DEG, TIME_MS, IS_CUT = range(ROWS := 4)


@subroutine
def continued(
    tail: Floats,
    time_ms: Floats,
    x_deg: Floats,
    y_deg: Floats,
    breaks: NDArray[np.bool_],
    period_ms: float,
) -> tuple[Floats, int]:
    """A table of gaze that holds `tail` and then the new samples, and how much of it is filled.

    A single sample that never came counts as a lost one. Filling one in takes the two after it,
    so the last two samples are not final until the next call.
    """
    end = kept = tail.shape[1]
    room = kept + len(time_ms)
    for i in range(len(time_ms)):
        room += breaks[i]
    gaze = np.empty((ROWS, room))
    for row in range(ROWS):
        for i in range(kept):
            gaze[row, i] = tail[row, i]
    for i in range(len(time_ms)):
        is_cut = breaks[i]
        if is_cut and 1.5 < (time_ms[i] - gaze[TIME_MS, end - 1]) / period_ms < 2.5:
            _put(gaze, end, np.nan, np.nan, time_ms[i], False)
            end, is_cut = end + 1, False
        _put(gaze, end, x_deg[i], y_deg[i], time_ms[i], is_cut)
        end += 1
    for at in range(kept - 2, end - 2):
        if np.isnan(gaze[X_DEG, at]) and not gaze[IS_CUT, at]:
            for deg in (gaze[X_DEG], gaze[Y_DEG]):  # a cubic; NaN if a neighbour is lost too
                deg[at] = (4 * (deg[at - 1] + deg[at + 1]) - deg[at - 2] - deg[at + 2]) / 6
    return gaze, end


@subroutine
def _put(gaze: Floats, at: int, x_deg: float, y_deg: float, time_ms: float, is_cut: bool) -> None:
    gaze[X_DEG, at], gaze[Y_DEG, at] = (np.nan, np.nan) if is_cut else (x_deg, y_deg)
    gaze[TIME_MS, at], gaze[IS_CUT, at] = time_ms, is_cut
