"""CSV and TSV: GazeBase, BioEye, Data Viewer's sample reports, and plain tables."""

import itertools
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gazeward_bridge import geometry
from gazeward_bridge.files import repairs
from gazeward_bridge.files.cells import Cells, RowFilter, TableHeader, find_headers, read_cells
from gazeward_bridge.files.columns import ColumnLayout, is_header, is_of_gaze, layout_of
from gazeward_bridge.files.names import eye_in, key
from gazeward_bridge.files.source import InputFile, Remarks
from gazeward_bridge.native import EDF_MISSING, Chunk, FileSession, NativeFile, first_rows, rate_of
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eyes
from gazeward_protocol.transport.wire import MAX_TRACKER_MS

_FLAG_WORDS = {"true": "1", "yes": "1", "valid": "1", "false": "0", "no": "0", "invalid": "0"}
_TRACKERS = {"eye_tracker", "eyetracker", "gaze"}


def holds_gaze(file: InputFile) -> bool:
    header = _header(file)
    return header is not None and is_of_gaze(header.names, file.settings.files)


def sessions_of(file: InputFile) -> list[FileSession]:
    """One for each word in the column that says whose rows they are."""
    header = _header(file)
    if not header or not (people := layout_of(header.names, file.settings.files).people):
        return []
    found: dict[str, FileSession] = {}
    bookmarks = [0]
    for cells in read_cells(file.lines(bookmarks=bookmarks), header, ([], people[:1]), Remarks()):
        for label in cells.words(people[0]):
            new = FileSession(label, bookmarks[-1], cells.first_line if bookmarks[-1] else 1)
            found[_person(label)] = replace(found.get(_person(label), new), end=cells.first_line)
    return list(found.values())


def open_table(file: InputFile) -> NativeFile:
    files = file.settings.files
    if not (header := _header(file)):
        chosen = f", such as the x_column {files.x_column!r}" if files.x_column else ""
        raise GazewardError(
            f"found no header that names gaze columns{chosen}. A table needs time_ms with x_deg "
            "and y_deg (or x_px and y_px); for other names, set x_column, y_column and "
            "time_column under [bridge.files]"
            + (f". It was read as {files.encoding}, the encoding set there" * bool(files.encoding))
        )
    layout = layout_of(header.names, files)
    to_degrees: geometry.Projection = geometry.DEGREES
    if layout.format == "Data Viewer":
        layout, to_degrees = _surveyed(replace(file, remarks=Remarks()), header, layout)
    rows = rows_of(file, header, layout)
    if not (first := next(rows, None)):
        raise GazewardError("it has a header but no samples; export the samples too")
    stated = {name: first.numbers(column)[0] for name, column in layout.extras.items()}
    chunks: Iterator[Chunk]
    chunks = (chunk_of(cells, layout, to_degrees) for cells in itertools.chain([first], rows))
    if layout.format == "table" and not layout.recorded_here:
        chunks, time_ms = repairs.without_interleaved(chunks, file.remarks)
        chunks = repairs.with_unit(chunks, file, _unit(layout, file), stated=bool(layout.unit))
    else:
        opening, chunks = first_rows(chunks)
        time_ms = opening.time_ms
    try:
        rate_hz = float(stated["rate_hz"]) if stated.get("rate_hz", 0) > 0 else rate_of(time_ms)
    except GazewardError:
        # Microseconds skip the hundreds, which give a thousands separator away in other units.
        first.refuse_grouped_digits(str(layout.time), suspect=layout.ms_per_unit < 1)
        raise
    if rate_hz <= 1000 and 10 * np.count_nonzero(np.diff(time_ms) == 0) > len(time_ms):
        raise GazewardError(
            "its times repeat; give each sample one row, with both eyes side by side, and keep "
            "the times unrounded"
        )
    level = int(stated["filter_level"]) if stated.get("filter_level") in (0, 1, 2) else None
    eyes = _eyes(layout, first, file)
    return NativeFile(layout.format, rate_hz, eyes, chunks, level, as_streamed=layout.recorded_here)


def rows_of(file: InputFile, header: TableHeader, layout: ColumnLayout) -> Iterator[Cells]:
    """The rows that are samples, checked to be one person's and one eye's."""
    samples = _row_filter(file, header, layout.kind) if layout.kind else None
    rows = _read(file, header, layout.columns(), samples)
    if session := file.session:
        label, whose = _person(session.label), layout.people[0]
        own = (each.only(each.where(whose, lambda cell: _person(cell) == label)) for each in rows)
        rows = filter(None, own)
    for column in layout.people:
        remedy = (
            "export one file for each (only `audit` and `inspect` take them apart), or if that is "
            "not who looked, set person_column under [bridge.files]"
        )
        rows = _of_one(rows, column, "person", _person, remedy)
    if layout.eye:
        remedy = "give each eye its own columns or its own file"
        rows = _of_one(rows, layout.eye, "eye", lambda word: eye_in(word) or word, remedy)
    if layout.format not in ("GazeBase", "BioEye"):  # they fix what their flags mean
        for column, value in dict(layout.valid.values()).items():
            rows = _checking_flags(rows, column, value, file.remarks)
    return rows


def chunk_of(cells: Cells, layout: ColumnLayout, to_degrees: geometry.Projection) -> Chunk:
    counts = cells.numbers(layout.time) if layout.time else cells.scan.lines + cells.first_line - 1
    time_ms = np.asarray(counts, np.float64) * layout.ms_per_unit
    if not (timed := np.abs(time_ms) < MAX_TRACKER_MS).all():
        line = cells.first_line + cells.scan.lines[timed.argmin()]
        raise GazewardError(f"line {line} has no usable time in '{layout.time}'; correct it")
    if layout.time:
        cells.refuse_grouped_digits(layout.time)
    gaze = np.empty((len(time_ms), len(layout.gaze), 2))
    for place, (eye, columns) in enumerate(layout.gaze.items()):
        for axis, column in enumerate(columns):
            gaze[:, place, axis] = cells.numbers(column)
            if layout.unit != "deg":
                cells.refuse_grouped_digits(column)
        if eye in layout.valid:
            column, value = layout.valid[eye]
            gaze[np.flatnonzero(~cells.where(column, _means(value))), place] = np.nan
    breaks = cells.where(layout.breaks, _means("1")) if layout.breaks else np.zeros(len(gaze), bool)
    return Chunk(time_ms, gaze, to_degrees, breaks)


def _header(file: InputFile) -> TableHeader | None:
    """The first header that can be used, or else the widest, whose fault `layout_of` will name."""
    for size in (1 << 11, 1 << 15):  # most are in the first, and a folder may have thousands
        start, faulty = next(file.lines(size), b""), []
        for header in find_headers(start, lambda names: is_header(names, file.settings.files)):
            with suppress(GazewardError):
                layout_of(header.names, file.settings.files)
                if size > 1 << 11 or start.split(b"\n", header.lines)[-1].strip():
                    return header
            faulty.append(header)
    return max(faulty, key=lambda header: len(header.names), default=None)


def _read(
    file: InputFile,
    header: TableHeader,
    wanted: tuple[Sequence[str], Sequence[str]],
    samples: RowFilter | None = None,
) -> Iterator[Cells]:
    """The whole table, or the part of it in which the file's session lies."""
    if not (session := file.session):
        return read_cells(file.lines(), header, wanted, file.remarks, samples)
    pieces = file.lines(bookmarks=[session.bookmark])
    rows = read_cells(pieces, header, wanted, file.remarks, samples, session.start)
    return itertools.takewhile(lambda cells: cells.first_line <= session.end, rows)


def _row_filter(file: InputFile, header: TableHeader, column: str) -> RowFilter | None:
    """How this column tells samples from other rows, such as messages or another sensor's."""
    files = file.settings.files
    if key(files.sample_column or "") == key(column) and (value := files.sample_value) is not None:
        return column, lambda cell: _flag(cell) == _flag(value)
    if key(column) == "type":
        return column, lambda cell: key(cell) not in ("msg", "message")
    sensors: set[str] = set()
    for cells in _read(replace(file, remarks=Remarks()), header, ([], [column])):
        sensors.update(cells.words(column))
        if _TRACKERS & set(map(key, sensors)):
            return column, lambda cell: key(cell) in _TRACKERS
        if len(sensors) > 100:
            break
    if len(sensors) > 1:
        one, other = sorted(sensors)[:2]
        raise GazewardError(
            f"its column '{column}' shows several kinds of row ({one[:40]!r} and {other[:40]!r}); "
            "say which is gaze with sample_column and sample_value under [bridge.files]"
        )
    return None


def _of_one(
    rows: Iterator[Cells], column: str, subject: str, meaning: Callable[[str], str], remedy: str
) -> Iterator[Cells]:
    seen: dict[str, str] = {}
    for cells in rows:
        seen |= {meaning(word): word for word in cells.words(column)}
        if len(seen) > 1:
            one, other = sorted(seen.values())[:2]
            raise GazewardError(
                f"its column '{column}' shows more than one {subject}'s recording "
                f"({one[:40]!r} and {other[:40]!r}); {remedy}"
            )
        yield cells


def _person(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold()


def _flag(cell: str) -> str:
    """One spelling for each value of a flag: "1" for TRUE and 1.0 alike."""
    word = cell.casefold().replace(",", ".")
    word = word.rstrip("0").rstrip(".") if "." in word else word
    return _FLAG_WORDS.get(word, word)


def _means(valid: str | None) -> Callable[[str], bool]:
    """A test for this value of a flag. `Valid` and `Invalid` mean what they say in any file."""
    plain = {"valid": True, "invalid": False}
    return lambda cell: plain.get(cell.casefold(), _flag(cell) == _flag(valid or "1"))


def _checking_flags(
    rows: Iterator[Cells], column: str, valid: str | None, remarks: Remarks
) -> Iterator[Cells]:
    """Tell of a flag in other words, such as WAHR, which would make every sample count as lost."""
    ever_valid, is_empty, odd = False, True, ""
    for cells in rows:
        words = cells.words(column)
        if valid is None and (unclear := [w for w in words if w.casefold() not in _FLAG_WORDS]):
            raise GazewardError(
                f"its column '{column}' holds {unclear[0][:40]!r}, and trackers disagree on "
                "whether 0 or 1 means valid; set valid_value under [bridge.files]"
            )
        ever_valid = ever_valid or any(map(_means(valid), words))
        odd = next((word for word in [odd, *words] if _flag(word) not in ("", "0", "1")), "")
        is_empty = is_empty and not words
        yield cells
    if (odd or is_empty) and not ever_valid:
        remarks.note(
            f"its column '{column}' holds {odd[:40]!r} and never {valid!r}, so all of that gaze "
            "counts as lost. Remove the column, or set valid_value under [bridge.files]"
        )


def _unit(layout: ColumnLayout, file: InputFile) -> str | geometry.Unknown:
    x, y = next(iter(layout.gaze.values()))
    remedy = (
        f"its gaze columns ('{x}', '{y}') do not give their unit; end their names in _deg, _px "
        'or _fraction, or set units = "deg", "px" or "normalized" under [bridge.files]'
    )
    return layout.unit or file.settings.files.units or geometry.Unknown(remedy)


def _eyes(layout: ColumnLayout, first: Cells, file: InputFile) -> Eyes:
    if layout.eye and (words := first.words(layout.eye)):
        if eye := eye_in(words[0]):
            return eye
        if file.settings.files.eyes is None:
            file.remarks.note(
                f"{words[0]!r} is neither left nor right, so its eye counts as the left. "
                'Set eyes = "L" or "R" under [bridge.files]'
            )
    return "LR" if len(layout.gaze) == 2 else next(iter(layout.gaze))


def _surveyed(
    file: InputFile, header: TableHeader, layout: ColumnLayout
) -> tuple[ColumnLayout, geometry.Projection]:
    """Read a Data Viewer report through, to find which eyes were tracked and its mean scale."""
    tracked, scale_sum, count = np.zeros(len(layout.gaze), np.bool_), np.zeros(2), 0
    for cells in rows_of(file, header, layout):
        seen = ~chunk_of(cells, layout, geometry.DEGREES).lost().T.copy()
        tracked |= seen.any(axis=1)
        if len(layout.extras) == 2:
            scales = np.array([cells.numbers(name) for name in layout.extras.values()])
            usable = seen.any(axis=0) & ((scales > 0) & (scales < EDF_MISSING)).all(axis=0)
            scale_sum, count = scale_sum + scales.sum(axis=1, where=usable), count + usable.sum()
    gaze = dict(itertools.compress(layout.gaze.items(), tracked)) or layout.gaze
    trusted = count and not file.settings.files.prefer_screen
    px_per_deg = (scale_sum[0] / count, scale_sum[1] / count) if trusted else None
    to_degrees = geometry.from_pixels(file.settings.screen, None, px_per_deg)
    return replace(layout, gaze=gaze, extras={}), to_degrees
