"""A table's rows as samples, checked to be one person's and one eye's."""

import itertools
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from gazeward_bridge.files.cells import EMPTY_CELLS, FLAG_WORDS, Cells, flag
from gazeward_bridge.files.columns import ColumnLayout
from gazeward_bridge.files.delimited import RowKind, read_cells
from gazeward_bridge.files.headers import TableHeader
from gazeward_bridge.files.names import eye_in, key
from gazeward_bridge.files.remarks import Remarks
from gazeward_bridge.files.source import AnyPath, read_lines
from gazeward_bridge.geometry import Projection
from gazeward_bridge.native import Chunk, FileSession
from gazeward_bridge.settings import FileSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.transport.wire import MAX_TRACKER_MS

_PLAIN_FLAGS = {"0", "1", *EMPTY_CELLS}
_TRACKERS = {"eye_tracker", "eyetracker", "gaze"}
_MESSAGES = {"msg", "message"}


def rows_of(
    path: AnyPath,
    header: TableHeader,
    layout: ColumnLayout,
    settings: FileSettings,
    remarks: Remarks,
    session: FileSession | None = None,
) -> Iterator[Cells]:
    def read(columns: list[str], remarks: Remarks, kind: RowKind | None = None) -> Iterator[Cells]:
        if session is None:
            return read_cells(read_lines(path, settings.encoding), header, columns, remarks, kind)
        pieces = read_lines(path, settings.encoding, bookmarks=[session.bookmark])
        line = session.first_line if session.bookmark else None
        column, label = layout.people[0], _person(session.label)
        rows = read_cells(pieces, header, [*columns, column], remarks, kind, line)
        rows = itertools.takewhile(lambda cells: cells.first_line <= session.last_line, rows)
        own = (each.only(each.where(column, lambda cell: _person(cell) == label)) for each in rows)
        return filter(None, own)

    kind = None
    if column := layout.kind:
        kind = _row_kind(column, read([column], Remarks()), settings)
    rows = read(layout.columns(), remarks, kind)
    for column in layout.people:
        remedy = "export one file for each, or if that is not who looked, set person_column"
        rows = _of_one(rows, column, "person", _person, f"{remedy} under [bridge.files]")
    if layout.eye:
        remedy = "give each eye its own columns or its own file"
        rows = _of_one(rows, layout.eye, "eye", lambda word: eye_in(word) or word, remedy)
    if layout.format not in ("GazeBase", "BioEye"):  # they fix what their flags mean
        for column, value in dict(layout.valid.values()).items():
            rows = _checking_flags(rows, column, value, remarks)
    return rows


def sessions_of(
    path: AnyPath, header: TableHeader, layout: ColumnLayout, settings: FileSettings
) -> list[FileSession]:
    found: dict[str, FileSession] = {}
    bookmarks, column = [0], layout.people[0]
    pieces = read_lines(path, settings.encoding, bookmarks=bookmarks)
    for cells in read_cells(pieces, header, [column], Remarks()):
        for label in words_in(cells, column):
            first = found.get(_person(label)) or FileSession(label, bookmarks[-1], cells.first_line)
            found[_person(label)] = replace(first, last_line=cells.first_line)
    return list(found.values())


def chunk_of(cells: Cells, layout: ColumnLayout, projection: Projection) -> Chunk:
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
            column, value = layout.valid[eye]
            gaze[~cells.where(column, _means_valid(value)), place] = np.nan
    breaks = np.zeros(len(time_ms), np.bool_)
    if "break" in layout.extras:
        breaks = cells.where(layout.extras["break"], lambda cell: flag(cell) == "1")
    return Chunk(time_ms, gaze, projection, breaks)


def words_in(cells: Cells, column: str) -> list[str]:
    return [word for word in cells.distinct(column) if word.lower() not in EMPTY_CELLS]


def _row_kind(column: str, rows: Iterator[Cells], settings: FileSettings) -> RowKind | None:
    chosen = key(settings.sample_column or "") == key(column)
    if chosen and (value := settings.sample_value) is not None:
        return RowKind(column, lambda cell: flag(cell) == flag(value))
    if key(column) == "type":
        return RowKind(column, lambda cell: key(cell) not in _MESSAGES)
    sensors: set[str] = set()
    for cells in rows:
        sensors.update(words_in(cells, column))
        if _TRACKERS & {key(sensor) for sensor in sensors}:
            return RowKind(column, lambda cell: key(cell) in _TRACKERS)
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
        seen |= {meaning(word): word for word in words_in(cells, column)}
        if len(seen) > 1:
            one, other = sorted(seen.values())[:2]
            raise GazewardError(
                f"its column '{column}' shows more than one {subject}'s recording "
                f"({one[:40]!r} and {other[:40]!r}); {remedy}"
            )
        yield cells


def _person(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold()


def _means_valid(value: str | None) -> Callable[[str], bool]:
    """`Valid` and `Invalid` speak for themselves, whatever other files need."""
    plain = {"valid": True, "invalid": False}
    return lambda cell: plain.get(cell.casefold(), flag(cell) == flag(value or "1"))


def _checking_flags(
    rows: Iterator[Cells], column: str, valid: str | None, remarks: Remarks
) -> Iterator[Cells]:
    """A flag in other words, such as WAHR, would otherwise lose every sample unremarked."""
    ever_valid, odd = False, ""
    for cells in rows:
        words = words_in(cells, column)
        unclear = [word for word in words if word.casefold() not in FLAG_WORDS]
        if valid is None and unclear:
            raise GazewardError(
                f"its column '{column}' holds {unclear[0][:40]!r}, and trackers disagree on "
                "whether 0 or 1 means valid; set valid_value under [bridge.files]"
            )
        ever_valid = ever_valid or any(map(_means_valid(valid), words))
        odd = odd or next((word for word in words if flag(word) not in _PLAIN_FLAGS), "")
        yield cells
    if odd and not ever_valid:
        remarks.note(
            f"its column '{column}' holds {odd[:40]!r} and never {valid!r}, so all of that gaze "
            "counts as lost. Set valid_value under [bridge.files]"
        )
