"""CSV and TSV with a header: GazeBase, BioEye, Data Viewer's sample reports, and plain tables."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge import geometry
from gazeward_bridge.files import positions
from gazeward_bridge.files.cells import Cells
from gazeward_bridge.files.columns import ColumnLayout, is_header, is_of_gaze, layout_of
from gazeward_bridge.files.headers import TableHeader, find_headers
from gazeward_bridge.files.interleaved import without_interleaved
from gazeward_bridge.files.names import eye_in
from gazeward_bridge.files.remarks import Remarks
from gazeward_bridge.files.rows import chunk_of, rows_of, sessions_of, words_in
from gazeward_bridge.files.source import AnyPath, read_lines
from gazeward_bridge.geometry import Pair, Projection
from gazeward_bridge.native import (
    EDF_MISSING,
    Chunk,
    FileSession,
    NativeFile,
    NoSamplesError,
    checked_rate,
    peek,
    rate_of,
)
from gazeward_bridge.settings import BridgeSettings, FileSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eyes

_HEADER_WITHIN_BYTES = 1 << 15


def holds_gaze(path: AnyPath, settings: FileSettings) -> bool:
    header = _header(path, settings)
    return header is not None and is_of_gaze(header.names, settings)


def sessions(path: AnyPath, settings: FileSettings) -> list[FileSession]:
    header = _header(path, settings)
    layout = header and layout_of(header.names, settings)
    return (
        sessions_of(path, header, layout, settings) if header and layout and layout.people else []
    )


def open_table(
    path: AnyPath, settings: BridgeSettings, remarks: Remarks, session: FileSession | None
) -> NativeFile:
    files = settings.files
    header = _header(path, files)
    if header is None:
        chosen = f", such as the x_column {files.x_column!r}" if files.x_column else ""
        raise GazewardError(
            f"found no header that names gaze columns{chosen}. A table needs time_ms with x_deg "
            "and y_deg (or x_px and y_px); for other names, set x_column, y_column and "
            "time_column under [bridge.files]"
            + (f". It was read as {files.encoding}, the encoding set there" * bool(files.encoding))
        )
    layout = layout_of(header.names, files)
    px_per_deg = None
    if layout.format == "Data Viewer":
        layout, px_per_deg = _survey(
            rows_of(path, header, layout, files, Remarks(), session), layout
        )
    projection = _projection(layout, settings, px_per_deg)
    rows = rows_of(path, header, layout, files, remarks, session)
    first = next(rows, None)
    if first is None:
        raise NoSamplesError("it has a header but no samples; export the samples too")
    stated = {name: first.numbers(column)[0] for name, column in layout.extras.items()}
    chunks: Iterator[Chunk]
    chunks = (chunk_of(cells, layout, projection) for cells in itertools.chain([first], rows))
    steady_ms = None
    if layout.format == "table" and not layout.recorded_here:
        chunks, steady_ms = without_interleaved(chunks, remarks)
        chunks = _as_positions(chunks, layout, files, remarks)
    time_ms, chunks = peek(chunks)
    time_ms = time_ms if steady_ms is None else steady_ms
    rate_hz = stated["rate_hz"] if stated.get("rate_hz", 0) > 0 else _rate(time_ms, first, layout)
    if rate_hz <= 1000 and 10 * np.count_nonzero(np.diff(time_ms) == 0) > len(time_ms):
        raise GazewardError(
            "its times repeat; give each sample one row, with both eyes side by side, and keep "
            "the times unrounded"
        )
    level = stated.get("filter_level")
    return NativeFile(
        layout.format,
        checked_rate(float(rate_hz)),
        _eyes(layout, first, files, remarks),
        chunks,
        filter_level=int(level) if level in (0, 1, 2) else None,
    )


def _header(path: AnyPath, settings: FileSettings) -> TableHeader | None:
    """The first header that can be used, or else the widest, whose fault `layout_of` will name."""
    start = next(read_lines(path, settings.encoding, _HEADER_WITHIN_BYTES), b"")
    faulty = []
    for header in find_headers(start, lambda names: is_header(names, settings)):
        with suppress(GazewardError):
            layout_of(header.names, settings)
            return header
        faulty.append(header)
    return max(faulty, key=lambda header: len(header.names), default=None)


def _rate(time_ms: NDArray[np.float64], first: Cells, layout: ColumnLayout) -> float:
    try:
        return rate_of(time_ms)
    except GazewardError:
        # Microseconds skip the hundreds, which give a thousands separator away in other units.
        first.refuse_grouped_digits(layout.time, suspect=layout.ms_per_unit < 1)
        raise


def _as_positions(
    chunks: Iterator[Chunk], layout: ColumnLayout, settings: FileSettings, remarks: Remarks
) -> Iterator[Chunk]:
    on_screen = (layout.unit or settings.units) in ("px", "normalized")
    from_corner = on_screen and settings.origin != "center"
    return positions.refusing_misfit(
        positions.without_stand_ins(chunks, settings, remarks, from_corner=from_corner),
        settings,
        unit=None if layout.unit else settings.units,
        top_left=on_screen and settings.origin is None,
    )


def _eyes(layout: ColumnLayout, first: Cells, settings: FileSettings, remarks: Remarks) -> Eyes:
    if layout.eye and (words := words_in(first, layout.eye)):
        if eye := eye_in(words[0]):
            return eye
        if settings.eyes is None:
            remarks.note(
                f"{words[0]!r} is neither left nor right, so its eye counts as the left. "
                'Set eyes = "L" or "R" under [bridge.files]'
            )
    return "LR" if len(layout.gaze) == 2 else next(iter(layout.gaze))


def _survey(rows: Iterator[Cells], layout: ColumnLayout) -> tuple[ColumnLayout, Pair | None]:
    """A report has columns for both eyes, tracked or not, and a scale for each sample."""
    tracked = np.zeros(len(layout.gaze), np.bool_)
    scale_sum, scale_count = np.zeros(2), 0
    for cells in rows:
        seen = ~chunk_of(cells, layout, geometry.DEGREES).lost()
        tracked |= seen.any(axis=0)
        if len(layout.extras) == 2:
            scales = np.column_stack([cells.numbers(name) for name in layout.extras.values()])
            scales = scales[seen.any(axis=1) & ((scales > 0) & (scales < EDF_MISSING)).all(axis=1)]
            scale_sum += scales.sum(axis=0)
            scale_count += len(scales)
    gaze = dict(itertools.compress(layout.gaze.items(), tracked)) or layout.gaze
    scale = (scale_sum[0] / scale_count, scale_sum[1] / scale_count) if scale_count else None
    return replace(layout, gaze=gaze, extras={}), scale


def _projection(
    layout: ColumnLayout, settings: BridgeSettings, px_per_deg: Pair | None
) -> Projection:
    if layout.format == "Data Viewer":
        scale = None if settings.files.prefer_screen else px_per_deg
        return geometry.from_resolution(settings.screen, None, scale)
    unit = layout.unit or settings.files.units
    if unit is None:
        x, y = next(iter(layout.gaze.values()))
        return geometry.Unknown(
            f"its gaze columns ('{x}', '{y}') do not give their unit; end their names in _deg, _px "
            'or _fraction, or set units = "deg", "px" or "normalized" under [bridge.files]'
        )
    if unit == "deg":
        return geometry.DEGREES
    corner = geometry.CORNERS[settings.files.origin or "top-left"]
    return geometry.from_unit(unit, settings.screen, corner)
