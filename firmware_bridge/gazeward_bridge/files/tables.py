"""CSV and TSV with a header: GazeBase, BioEye, Data Viewer's sample reports, and plain tables."""

import itertools
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gazeward_bridge import geometry
from gazeward_bridge.files.cells import EMPTY_CELLS, Cells, flag, read_cells
from gazeward_bridge.files.columns import Layout, eye_named, is_header, layout_of
from gazeward_bridge.files.headers import Header, find_headers
from gazeward_bridge.files.source import AnyPath, read_lines
from gazeward_bridge.geometry import Pair, Projection
from gazeward_bridge.native import (
    EDF_MISSING,
    Chunk,
    NativeFile,
    NoSamplesError,
    checked_rate,
    peek,
    rate_of,
)
from gazeward_bridge.settings import BridgeSettings, FileSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eyes
from gazeward_protocol.wire import MAX_TRACKER_MS

log = logging.getLogger(__name__)

_HEADER_WITHIN_BYTES = 1 << 15
_PLAIN_FLAGS = {"0", "1", *EMPTY_CELLS}


def header_of(path: AnyPath, settings: FileSettings) -> Header | None:
    """The first header that can be used, or else the first, whose fault `layout_of` will name."""
    start = next(read_lines(path, settings.encoding, _HEADER_WITHIN_BYTES), b"")
    first = None
    for header in find_headers(start, lambda keys: is_header(keys, settings)):
        first = first or header
        with suppress(GazewardError):
            layout_of(header.keys, settings)
            return header
    return first


def open_table(path: AnyPath, settings: BridgeSettings) -> NativeFile:
    header = header_of(path, settings.files)
    if header is None:
        raise GazewardError(
            "found no header that names gaze columns. A table needs time_ms with x_deg and y_deg "
            "(or x_px and y_px), as UTF-8 text; for other names or another encoding, such as "
            "utf-16, set x_column, y_column and time_column, or encoding, under [bridge.files]"
        )
    layout = layout_of(header.keys, settings.files)

    def rows() -> Iterator[Cells]:
        return rows_of(path, header, layout, settings.files)

    px_per_deg = None
    if layout.format == "Data Viewer":
        layout, px_per_deg = _survey(rows(), layout)
    projection = _projection(layout, settings, px_per_deg)
    remaining = rows()
    first = next(remaining, None)
    if first is None:
        raise NoSamplesError("it has a header but no samples; export the samples too")
    stated = {name: first.numbers(name)[0] for name in layout.extras}
    chunks = (chunk_of(cells, layout, projection) for cells in itertools.chain([first], remaining))
    time_ms, all_chunks = peek(chunks)
    rate_hz = stated["rate_hz"] if stated.get("rate_hz", 0) > 0 else rate_of(time_ms)
    if rate_hz <= 1000 and 10 * np.count_nonzero(np.diff(time_ms) == 0) > len(time_ms):
        raise GazewardError(
            "its times repeat; give each sample one row, with both eyes side by side, and keep "
            "the times unrounded"
        )
    level = stated.get("filter_level")
    return NativeFile(
        layout.format,
        checked_rate(float(rate_hz)),
        _eyes(path, layout, first, settings.files),
        all_chunks,
        filter_level=int(level) if level in (0, 1, 2) else None,
    )


def _eyes(path: AnyPath, layout: Layout, first: Cells, settings: FileSettings) -> Eyes:
    if layout.eye and (word := max(first.distinct(layout.eye))):
        if eye := eye_named(word):
            return eye
        if settings.eyes is None:
            log.warning(
                '%s: %r is neither left nor right, so its eye counts as the left. Set eyes = "L" '
                'or "R" under [bridge.files].',
                path,
                word,
            )
    return "LR" if len(layout.gaze) == 2 else next(iter(layout.gaze))


def rows_of(
    path: AnyPath, header: Header, layout: Layout, settings: FileSettings
) -> Iterator[Cells]:
    wanted = [layout.time, *itertools.chain(*layout.gaze.values()), *layout.extras]
    wanted += [column for column, _ in layout.valid.values()]
    wanted += filter(None, (layout.person, layout.eye))
    rows = read_cells(read_lines(path, settings.encoding), header, [*dict.fromkeys(wanted)])
    if layout.person:
        rows = _of_one(rows, layout.person, "person", str)
    if layout.eye:
        rows = _of_one(rows, layout.eye, "eye", lambda word: eye_named(word) or word)
    if layout.format == "table":  # the other formats fix what their flags mean
        for column, value in dict(layout.valid.values()).items():
            rows = _noting_odd_flags(rows, path, column, value)
    return rows


def _of_one(
    rows: Iterator[Cells], column: str, subject: str, meaning: Callable[[str], str]
) -> Iterator[Cells]:
    seen: set[str] = set()
    for cells in rows:
        seen.update(meaning(word) for word in cells.distinct(column) if word)
        if len(seen) > 1:
            one, other = sorted(seen)[:2]
            raise GazewardError(
                f"its column '{column}' shows more than one {subject}'s recording "
                f"({one[:40]!r} and {other[:40]!r}); export one file for each"
            )
        yield cells


def _noting_odd_flags(
    rows: Iterator[Cells], path: AnyPath, column: str, valid: str
) -> Iterator[Cells]:
    """A flag in other words, such as WAHR, would otherwise lose every sample unremarked."""
    ever_valid, odd = False, ""
    for cells in rows:
        if not ever_valid:
            words = cells.distinct(column)
            ever_valid = flag(valid) in map(flag, words)
            odd = odd or next((word for word in words if flag(word) not in _PLAIN_FLAGS), "")
        yield cells
    if odd and not ever_valid:
        log.warning(
            "%s: its column '%s' holds %r and never %r, so all of that gaze counts as lost. "
            "Set valid_value under [bridge.files].",
            path,
            column,
            odd[:40],
            valid,
        )


def chunk_of(cells: Cells, layout: Layout, projection: Projection) -> Chunk:
    time_ms = cells.numbers(layout.time) * layout.ms_per_unit
    if not (timed := np.abs(time_ms) < MAX_TRACKER_MS).all():
        row = int(timed.argmin())
        where = (
            f"the row after {time_ms[row - 1] / layout.ms_per_unit:.15g}"
            if row
            else f"the first row from line {cells.first_line}"
        )
        raise GazewardError(f"{where} has no usable time in '{layout.time}'; correct or remove it")
    cells.refuse_grouped_digits(layout.time)
    gaze = np.empty((len(time_ms), len(layout.gaze), 2))
    for place, (eye, columns) in enumerate(layout.gaze.items()):
        for axis, column in enumerate(columns):
            gaze[:, place, axis] = cells.numbers(column)
            if layout.unit != "deg":
                cells.refuse_grouped_digits(column)
        if eye in layout.valid:
            gaze[~cells.equal(*layout.valid[eye]), place] = np.nan
    marked = "break" in layout.extras
    breaks = cells.equal("break", "1") if marked else np.zeros(len(time_ms), np.bool_)
    return Chunk(time_ms, gaze, projection, breaks)


def _survey(rows: Iterator[Cells], layout: Layout) -> tuple[Layout, Pair | None]:
    """A report has columns for both eyes, tracked or not, and a scale for each sample."""
    tracked = np.zeros(len(layout.gaze), np.bool_)
    scale_sum, scale_count = np.zeros(2), 0
    for cells in rows:
        seen = ~chunk_of(cells, layout, geometry.DEGREES).lost()
        tracked |= seen.any(axis=0)
        if len(layout.extras) == 2:
            scales = np.column_stack([cells.numbers(name) for name in layout.extras])
            scales = scales[seen.any(axis=1) & ((scales > 0) & (scales < EDF_MISSING)).all(axis=1)]
            scale_sum += scales.sum(axis=0)
            scale_count += len(scales)
    gaze = dict(itertools.compress(layout.gaze.items(), tracked)) or layout.gaze
    scale = (scale_sum[0] / scale_count, scale_sum[1] / scale_count) if scale_count else None
    return replace(layout, gaze=gaze, extras=()), scale


def _projection(layout: Layout, settings: BridgeSettings, px_per_deg: Pair | None) -> Projection:
    if layout.unit == "deg":
        return geometry.DEGREES
    if layout.unit == "px":
        scale = None if settings.files.prefer_screen else px_per_deg
        return geometry.from_resolution(settings.screen, None, scale)
    return geometry.Unknown(
        "its gaze columns do not give their unit; rename them x_deg and y_deg (or x_px and y_px), "
        'or set units = "deg" or "px" under [bridge.files]'
    )
