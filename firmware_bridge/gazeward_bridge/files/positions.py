"""Whether a table's numbers fit the unit and origin assumed, and which only stand for lost gaze."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge.files.opening import opening_of
from gazeward_bridge.files.remarks import Remarks
from gazeward_bridge.native import Chunk
from gazeward_bridge.settings import FileSettings
from gazeward_protocol.errors import GazewardError

_STAND_INS = (0.0, -1.0)
_RUN_OF_ZEROS = 10  # samples
_ROWS_TO_JUDGE = 60_000
_FEWEST_TO_JUDGE = 100


def without_stand_ins(
    chunks: Iterator[Chunk], settings: FileSettings, remarks: Remarks, *, from_corner: bool
) -> Iterator[Chunk]:
    """Trackers write 0,0 or -1,-1 for lost gaze, which is plain only if that is a corner."""
    for chunk in chunks:
        x, y = chunk.gaze[..., 0], chunk.gaze[..., 1]
        if from_corner:
            chunk.gaze[(x == y) & np.isin(x, _STAND_INS)] = np.nan
        elif settings.missing is None and _has_run(((x == 0) & (y == 0)).any(axis=1)):
            remarks.note(
                "it has runs of exactly 0,0, which count as gaze at the centre. If they are lost "
                "gaze, set missing = 0 under [bridge.files]"
            )
        yield chunk


def _has_run(marked: NDArray[np.bool_]) -> bool:
    rows, steps = np.flatnonzero(marked), _RUN_OF_ZEROS - 1
    return bool(np.any(rows[steps:] - rows[:-steps] == steps))


def refusing_misfit(
    chunks: Iterator[Chunk], settings: FileSettings, *, unit: str | None, top_left: bool
) -> Iterator[Chunk]:
    """Give what is only assumed: the unit, and whether gaze counts from the top left."""
    if not (unit or top_left):
        return chunks
    opening, chunks = opening_of(chunks, _ROWS_TO_JUDGE)
    gaze = opening.gaze[~opening.lost(settings.missing)]
    if len(gaze) < _FEWEST_TO_JUDGE:
        return chunks
    low, middle, high = np.quantile(gaze, [0.05, 0.5, 0.95], axis=0)
    reach = max(-low.min(), high.max())
    like_fractions = reach < 1.1 and low.min() > -0.1 and middle.min() > 0.1
    misfits = {
        "deg": like_fractions or np.abs(middle).max() > 90,
        "px": reach < (2 if settings.origin == "center" else 60),
        "normalized": np.median(np.abs(gaze).max(axis=1)) > 1.5,
    }
    span = f"its gaze lies mostly between {low.min():.4g} and {high.max():.4g}"
    if unit and misfits[unit]:
        raise GazewardError(
            f'{span}, which does not fit the unit "{unit}"; name the unit in the file, or set '
            'units = "deg", "px" or "normalized" (fractions of the screen) under [bridge.files]'
        )
    if top_left and np.mean((gaze < 0).any(axis=1)) > 0.5:
        raise GazewardError(
            f"{span}, which is off the screen if it counts from the top left; set origin = "
            '"center" under [bridge.files], or "top-left" if that is right'
        )
    return chunks
