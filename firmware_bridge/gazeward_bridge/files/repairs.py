"""Checks and repairs of a file's samples: their units, rows too many, and rows too few."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge import geometry
from gazeward_bridge.files.source import InputFile, Remarks
from gazeward_bridge.native import Chunk, first_rows, join_chunks
from gazeward_bridge.settings import FileSettings, ScreenSettings
from gazeward_protocol.errors import GazewardError

_RUN_OF_ZEROS = 10  # samples
_FEW_GAPS = 10
_MAX_FILLED_MS = 6.5  # a small part of a saccade


def with_unit(
    chunks: Iterator[Chunk],
    file: InputFile,
    unit: str | geometry.Unknown,
    *,
    stated: bool,
    corner: geometry.Corner | None = None,
    screen: ScreenSettings | None = None,
) -> Iterator[Chunk]:
    """Say how the chunks become degrees, after checking whatever the file itself leaves open."""
    if isinstance(unit, geometry.Unknown):
        return (replace(chunk, to_degrees=unit) for chunk in chunks)
    files, centred = file.settings.files, unit in geometry.CENTRED_UNITS
    corner = corner or (None if centred else geometry.CORNERS.get(files.origin or ""))
    to_degrees = geometry.from_unit(unit, screen or file.settings.screen, corner)
    from_corner = not centred and "center" not in (corner or ())

    def marked(chunk: Chunk) -> Chunk:
        """Trackers write 0,0 or -1,-1 for lost gaze, which is certain only if that is a corner."""
        x, y = chunk.gaze[..., 0], chunk.gaze[..., 1]
        if from_corner:
            chunk.gaze[(x == y) & ((x == 0) | (x == -1))] = np.nan
        elif files.missing is None:
            rows, steps = np.unique(np.nonzero((x == 0) & (y == 0))[0]), _RUN_OF_ZEROS - 1
            if np.any(rows[steps:] - rows[:-steps] == steps):
                file.remarks.note(
                    "it has runs of exactly 0,0, which count as gaze at the centre. If they are "
                    "lost gaze, set missing = 0 under [bridge.files]"
                )
        return replace(chunk, to_degrees=to_degrees)

    chunks = map(marked, chunks)
    if stated and (centred or corner):
        return chunks
    opening, chunks = first_rows(chunks, 60_000)
    if len(gaze := opening.gaze[~opening.lost(files.missing)]) >= 100:
        if not stated and not _fits(gaze, unit, from_corner):
            raise GazewardError(
                f'{_span(gaze)} does not fit the unit "{unit.split()[-1]}"; name the unit in the '
                'file, or set units = "deg", "px" or "normalized" (fractions of the screen) under '
                "[bridge.files]"
            )
        if from_corner and not corner and np.mean(np.minimum(*gaze.T) < 0) > 0.5:
            raise GazewardError(
                f"{_span(gaze)} is off the screen if it counts from the top left; set origin = "
                '"center" under [bridge.files], or "top-left" if that is right'
            )
    return chunks


def _fits(gaze: geometry.Gaze, unit: str, from_corner: bool) -> bool:
    low, middle, high = np.quantile(gaze, [0.05, 0.5, 0.95], axis=0)
    reach = max(-low.min(), high.max())
    like_fractions = reach < 1.1 and low.min() > -0.1 and middle.min() > 0.1
    fits = {"px": reach >= (60 if from_corner else 2), "flat deg": reach >= 1}
    fits["deg"] = not like_fractions and np.abs(middle).max() <= 90
    return bool(fits.get(unit, np.median(np.abs(gaze).max(axis=1)) <= 1.5))


def _span(gaze: geometry.Gaze) -> str:
    low, high = np.quantile(gaze, [0.05, 0.95], axis=0)
    return f"its gaze lies mostly between {low.min():.4g} and {high.max():.4g}, which"


def without_interleaved(
    chunks: Iterator[Chunk], remarks: Remarks
) -> tuple[Iterator[Chunk], NDArray[np.float64]]:
    """Leave out rows without gaze between two consecutive samples: they are another sensor's.

    Also return the first samples' times, to tell the rate by. Such rows within a blink stay.
    """
    opening, chunks = first_rows(chunks)
    seen = _with_gaze(opening)
    steps_ms = np.diff(opening.time_ms[seen])[np.diff(seen) == 1]
    # At over 1000 Hz whole milliseconds repeat, and cannot show whether a sample would fit in.
    if len(steps_ms) < 20 or np.mean(steps_ms <= 0) > 0.05:
        return chunks, opening.time_ms
    room_ms = 1.25 * float(np.median(steps_ms))  # a lost sample would leave two periods

    def samples_in(chunk: Chunk, seen: NDArray[np.intp]) -> NDArray[np.bool_]:
        kept = np.ones(len(chunk), np.bool_)
        gaps = np.flatnonzero(np.diff(seen) > 1)
        steps_ms = chunk.time_ms[seen[gaps + 1]] - chunk.time_ms[seen[gaps]]
        for gap in gaps[(steps_ms > 0) & (steps_ms < room_ms)]:
            kept[seen[gap] + 1 : seen[gap + 1]] = False
        return kept

    def filtered() -> Iterator[Chunk]:
        held = None  # the last sample with gaze and the rows after it, while those are in doubt
        for chunk in chunks:
            chunk = join_chunks([held, chunk]) if held else chunk
            kept = samples_in(chunk, seen := _with_gaze(chunk))
            remarks.count(int(np.sum(~kept)), "without gaze, timed between consecutive samples")
            in_doubt = len(seen) and 0 <= chunk.time_ms[-1] - chunk.time_ms[seen[-1]] < room_ms
            end = seen[-1] if in_doubt else len(chunk)
            held, chunk, kept = chunk[end:], chunk[:end], kept[:end]
            if kept.any():
                yield chunk if kept.all() else chunk[kept]
        if held:
            yield held

    return filtered(), opening.time_ms if samples_in(opening, seen).all() else opening.time_ms[seen]


def _with_gaze(chunk: Chunk) -> NDArray[np.intp]:
    return np.flatnonzero(~(np.isnan(chunk.gaze[:, 0, 0]) & np.isnan(chunk.gaze[:, -1, 0])))


def on_half_milliseconds(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """At 2000 Hz, exports give each whole millisecond twice: move the second on by a half."""
    last_ms = np.nan
    for chunk in chunks:
        repeated, last_ms = np.diff(chunk.time_ms, prepend=last_ms) == 0, chunk.time_ms[-1]
        yield replace(chunk, time_ms=chunk.time_ms + 0.5 * repeated)


def with_absent_rows(
    chunks: Iterator[Chunk], rate_hz: float, settings: FileSettings, remarks: Remarks
) -> Iterator[Chunk]:
    """Interpolate where a row or a few milliseconds are absent. Lost gaze stays lost.

    No saccade counts within 100 ms of a gap, so a file that drops one row in forty would have
    none. A few gaps cost little, and are left as they are.
    """
    period_ms = 1000 / rate_hz

    def rows_after_gaps(chunk: Chunk, before_ms: float) -> NDArray[np.intp]:
        steps_ms = np.diff(chunk.time_ms, prepend=before_ms)
        short = (steps_ms >= 1.6 * period_ms) & (steps_ms < max(2.5 * period_ms, _MAX_FILLED_MS))
        return np.flatnonzero(short & ~chunk.breaks)

    opening, chunks = first_rows(chunks)
    spared = _FEW_GAPS if len(rows_after_gaps(opening, np.nan)) <= _FEW_GAPS else 0
    last = opening[:1]
    for chunk in chunks:
        gaps = rows_after_gaps(chunk, last.time_ms[0])
        gaps, spared = gaps[spared:], max(0, spared - len(gaps))
        if len(gaps):
            both = replace(join_chunks([last, chunk]), to_degrees=chunk.to_degrees)
            both.gaze[both.lost(settings.missing)] = np.nan
            steps = np.ones(len(chunk), np.intp)  # how many rows each one's step should have
            steps[gaps] = np.round(np.diff(both.time_ms)[gaps] / period_ms)
            rows = np.arange(len(chunk)).repeat(steps)
            back = 1 + np.arange(len(rows)) - steps.cumsum()[rows]  # 0 for the row itself
            chunk, before, new = both[rows + 1], both[rows[back < 0]], back < 0
            share = (back / steps[rows])[new]
            chunk.time_ms[new] += share * (chunk.time_ms[new] - before.time_ms)
            chunk.gaze[new] += share[:, None, None] * (chunk.gaze[new] - before.gaze)
            remarks.count(len(share), "that are absent, from their neighbours", done="filled in")
        last = chunk[-1:]
        yield chunk
