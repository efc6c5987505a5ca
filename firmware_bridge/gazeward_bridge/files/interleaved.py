"""Rows of events or other sensors that no column marks, told from lost samples by their times."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge.files.opening import joined, opening_of
from gazeward_bridge.files.remarks import Remarks
from gazeward_bridge.native import Chunk

_ROWS_TO_JUDGE = 10_000
_FEWEST_STEPS = 20
_SLACK = 1.25  # in periods; a lost sample leaves two between its neighbours


def without_interleaved(
    chunks: Iterator[Chunk], remarks: Remarks
) -> tuple[Iterator[Chunk], NDArray[np.float64] | None]:
    """Leaves out the rows without gaze that lie between two samples one period apart.

    Those within a blink stay. So if there are any, this gives times fit to tell the rate by too.
    """
    opening, chunks = opening_of(chunks, _ROWS_TO_JUDGE)
    seen = _with_gaze(opening)
    steps_ms = np.diff(opening.time_ms[seen])[np.diff(seen) == 1]
    # At over 1000 Hz whole milliseconds repeat, and cannot show whether a sample would fit in.
    if len(steps_ms) < _FEWEST_STEPS or np.mean(steps_ms <= 0) > 0.05:
        return chunks, None
    room_ms = _SLACK * float(np.median(steps_ms))
    found = _interleaved(opening, seen, room_ms).any()
    return _filtered(chunks, room_ms, remarks), opening.time_ms[seen] if found else None


def _filtered(chunks: Iterator[Chunk], room_ms: float, remarks: Remarks) -> Iterator[Chunk]:
    held = None  # the last sample with gaze and the rows after it, while those are in doubt
    for chunk in chunks:
        chunk = joined([held, chunk]) if held else chunk
        seen = _with_gaze(chunk)
        kept = ~_interleaved(chunk, seen, room_ms)
        remarks.leave_out(int(np.sum(~kept)), "without gaze, timed between consecutive samples")
        held = None
        if len(seen) and 0 <= chunk.time_ms[-1] - chunk.time_ms[seen[-1]] < room_ms:
            held, kept[seen[-1] :] = chunk[seen[-1] :], False
        if kept.any():
            yield Chunk(chunk.time_ms[kept], chunk.gaze[kept], chunk.to_degrees, chunk.breaks[kept])
    if held:
        yield held


def _with_gaze(chunk: Chunk) -> NDArray[np.intp]:
    return np.flatnonzero(~np.isnan(chunk.gaze[..., 0]).all(axis=1))


def _interleaved(chunk: Chunk, seen: NDArray[np.intp], room_ms: float) -> NDArray[np.bool_]:
    rows = np.zeros(len(chunk), np.bool_)
    steps_ms = np.diff(chunk.time_ms[seen])
    for gap in np.flatnonzero((np.diff(seen) > 1) & (steps_ms > 0) & (steps_ms < room_ms)):
        rows[seen[gap] + 1 : seen[gap + 1]] = True
    return rows
