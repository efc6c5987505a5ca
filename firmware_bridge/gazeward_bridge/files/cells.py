"""A table's header and cells, however programs and spreadsheets save them."""

import csv
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge.files.names import key
from gazeward_bridge.files.scanning import COMMA, POINT, Scan, scan
from gazeward_bridge.files.source import Remarks
from gazeward_protocol.errors import GazewardError

EMPTY_CELLS = {
    *("", ".", "-", "nan", "-nan", "na", "n/a", "#n/a", "#na", "<na>", "null", "none", "missing"),
    *("nan(ind)", "-nan(ind)", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"),  # C's, on Windows
    *("inf", "+inf", "-inf", "infinity", "-infinity"),
}
_DELIMITERS = "\t;,| "
_NOTHING = _DELIMITERS + '"\x1a'  # DOS ends a file with the last
_MAX_LINES = 100  # above the header, and in one cell
_ROW_START = re.compile(r"\s*([-+\N{MINUS SIGN}]?\d|nan\s)", re.IGNORECASE)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")

RowFilter = tuple[str, Callable[[str], bool]]  # a column, and which of its words mean a sample


@dataclass(frozen=True)
class TableHeader:
    names: list[str]
    delimiter: str
    lines: int  # up to the first row


@dataclass(frozen=True, eq=False)
class Cells:
    """The wanted columns of some of a table's rows."""

    scan: Scan
    columns: list[str]
    first_line: int

    def __len__(self) -> int:
        return len(self.scan.lines)

    def only(self, rows: NDArray[np.bool_]) -> "Cells":
        return replace(self, scan=self.scan.only(rows))

    def words(self, column: str) -> list[str]:
        """The column's different words, other than those that mean an empty cell."""
        return [word for word in self._first_rows(column) if word.lower() not in EMPTY_CELLS]

    def where(self, column: str, test: Callable[[str], bool]) -> NDArray[np.bool_]:
        hashes = self.scan.hashes[self.columns.index(column)]
        passing = [row for word, row in self._first_rows(column).items() if test(word)]
        return np.isin(hashes, hashes[passing], kind="sort")

    def numbers(self, column: str) -> NDArray[np.float64]:
        """The column's values, with NaN for an empty cell or a word that means one."""
        numbers: NDArray[np.float64] = self.scan.numbers[self.columns.index(column)]
        for word, row in self._first_rows(column).items():
            if word.lower() not in EMPTY_CELLS:
                raise self.fault(column, row, "is not a number")
        return numbers

    def refuse_grouped_digits(self, column: str, *, suspect: bool = False) -> None:
        """Refuse 1,024 or 1.024 if it may be 1024: beside a 998, say, or if it is `suspect`."""
        place = self.columns.index(column)
        marked, sizes = self.scan.marks[place] > 0, np.abs(self.scan.numbers[place])
        if marked.any() and (suspect or (~marked & (sizes >= 100) & (sizes < 1000)).any()):
            rows = np.flatnonzero(marked)
            if all(_GROUPED.fullmatch(self.scan.cell(place, int(row))) for row in rows):
                raise self.fault(column, rows[0], "may have a thousands separator")

    def fault(self, column: str, row: int, problem: str) -> GazewardError:
        value = self.scan.cell(self.columns.index(column), row)[:40]
        return GazewardError(
            f"line {self.first_line + self.scan.lines[row]}: {value!r} in the column '{column}' "
            f"{problem}; save plain numbers, without units or thousands separators, and leave "
            "lost gaze empty"
        )

    def _first_rows(self, column: str) -> dict[str, int]:
        """Each different word in the column, with the row in which it first comes."""
        place = self.columns.index(column)
        hashes, wordy = self.scan.hashes[place], np.isnan(self.scan.numbers[place])
        if not wordy.any():
            return {}
        wordy[1:] &= ~wordy[:-1] | (hashes[1:] != hashes[:-1])
        rows = np.flatnonzero(wordy)
        rows = rows[np.unique(hashes[rows], return_index=True)[1]] if len(rows) > 1 else rows
        return {self.scan.cell(place, row): row for row in sorted(rows.tolist())}


def find_headers(start: bytes, is_header: Callable[[list[str]], bool]) -> Iterator[TableHeader]:
    """Each line that names gaze columns, from the top. A title may do so too."""
    lines = start.decode().split("\n", _MAX_LINES + 1)[: _MAX_LINES + 1]
    for number, line in enumerate(lines[:_MAX_LINES], 1):
        below = next(filter(str.strip, lines[number:]), "")
        numeric = _ROW_START.match(below) is not None
        # Where something else separates the cells, a space only parts the words of a name.
        spaces_separate = numeric and not any(mark in line and mark in below for mark in "\t;,|")
        for delimiter in _DELIMITERS:
            names = [name.strip() for name in _fields(line, delimiter)]
            # Without numbers below it, a line of words is a title that mentions x and y.
            if is_header(names) and (delimiter != " " or spaces_separate):
                # BioEye has tabs between its names, but spaces between its numbers.
                spaced = delimiter == "\t" and numeric and delimiter not in below
                # numpy.savetxt makes a comment of its header.
                if delimiter == " " and line.startswith("# ") and len(names) > len(below.split()):
                    names = names[1:]
                yield TableHeader(names, " " if spaced else delimiter, number)
                break


def read_cells(
    pieces: Iterable[bytes],
    header: TableHeader,
    wanted: tuple[Sequence[str], Sequence[str]],
    remarks: Remarks,
    samples: RowFilter | None = None,
    line: int = 1,
) -> Iterator[Cells]:
    """The wanted columns, numeric and wordy, of the pieces that start at this line of the file.

    Each row is passed on, counted in the remarks, or refused. A look at words alone refuses none.
    """
    numeric = [*dict.fromkeys(wanted[0])]
    columns = [*dict.fromkeys([*numeric, *wanted[1], *(samples or ())[:1]])]
    keys = [key(name) for name in header.names]
    if twin := next((name for name in columns if keys.count(key(name)) > 1), None):
        raise GazewardError(f"it has two columns named '{twin}'; remove or rename one")
    places = [header.names.index(name) for name in columns]
    named = len([*itertools.dropwhile(lambda name: not name, reversed(keys))])
    marks: set[int] = set()
    pieces, line = _below(pieces, max(0, header.lines + 1 - line)), max(line, header.lines + 1)
    for text in one_row_a_line(pieces, header.delimiter, named):
        if not text or text.isspace():
            line += text.count(b"\n")
            continue
        if not text.isascii():
            text = text.decode().replace("\N{MINUS SIGN}", "-").replace("\xa0", " ").encode()
        found = scan(text, header.delimiter, places[: len(numeric)], places[len(numeric) :])
        cells, line = Cells(found, columns, line), line + len(found.lines)
        ended = text.endswith(b"\n")
        cells = _samples(cells, header, named, samples, remarks, ended=ended, strict=bool(numeric))
        marks |= {mark for mark in (POINT, COMMA) if mark in cells.scan.marks}
        if len(marks) > 1:
            raise GazewardError(
                "its numbers hold both points and commas, so one of them is not a decimal mark; "
                "save them without thousands separators"
            )
        if cells:
            yield cells


def _samples(
    cells: Cells,
    header: TableHeader,
    named: int,
    samples: RowFilter | None,
    remarks: Remarks,
    *,
    ended: bool,
    strict: bool,
) -> Cells:
    found, width = cells.scan, _width(cells.scan, header, named)
    filled, others = (found.starts < found.stops).any(axis=0), np.zeros(len(cells), np.bool_)
    if samples:
        column, is_sample = samples
        others = filled & (found.widths > header.names.index(column)) & ~cells.where(*samples)
        example = max(itertools.filterfalse(is_sample, cells.words(column)), default="")
        remarks.count(int(others.sum()), f"whose '{column}' is not a gaze sample's", example)
    kept = filled & ~others & (found.widths == width)
    for row in np.flatnonzero(~kept & ~others).tolist():
        text, count = found.line(row), found.widths[row]
        if not text.strip(_NOTHING):
            continue
        if count == width:
            remarks.count(1, "without time or gaze")
        elif text.startswith("#"):
            remarks.count(1, "of comment", text)
        elif not ended and count < width:
            remarks.count(1, "cut short at the end", text)
        elif strict:
            remedy = (
                "correct it, or if it has decimal commas, save the table with semicolons"
                if header.delimiter == "," and count > width
                else f"give every row as many, separated by {header.delimiter!r}, or if it is no "
                "sample, set sample_column and sample_value under [bridge.files]"
            )
            raise GazewardError(f"the row {text[:80]!r} has {count} fields, not {width}; {remedy}")
    return cells.only(kept)


def _width(found: Scan, header: TableHeader, named: int) -> int:
    """The header's width, or the rows' where either has extra delimiters at the end."""
    for row in np.flatnonzero(found.widths[:20] >= named)[:1]:
        if not any(_fields(found.line(row), header.delimiter)[len(header.names) :]):
            return int(found.widths[row])
    return len(header.names)


def _fields(line: str, delimiter: str) -> list[str]:
    line = (line.strip() if delimiter == " " else line)[: csv.field_size_limit()]
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _below(pieces: Iterable[bytes], lines: int) -> Iterator[bytes]:
    for piece in pieces:
        parts = piece.split(b"\n", lines)
        yield b"".join(parts[lines:])
        lines -= len(parts) - 1


def one_row_a_line(pieces: Iterable[bytes], delimiter: str, width: int) -> Iterator[bytes]:
    """The same lines, with stray quotation marks removed and each cell of several lines joined.

    Some programs quote their cells, and others leave a text's own marks bare. To a CSV parser,
    a cell that opens with such a mark would run on through the rows after it.
    """
    mark = re.escape(delimiter.encode())
    opening = rb'"(?<![^%b\n]")' % mark
    spans_cells = re.compile(opening + rb'(?:[^"\n%b]|"")*+(?!")' % mark)
    closings = re.compile(opening + rb'(?:[^"]|"")*+("?)')

    def cells_in(line: bytes) -> int:
        return len(line.split(None if delimiter == " " else delimiter.encode()))

    held: list[bytes] = []  # the lines since a mark opened
    for piece in pieces:
        if not held and not (b'"' in piece and spans_cells.search(piece)):
            yield piece
            continue
        done = []
        for line in piece.splitlines(keepends=True):
            own_row = held and cells_in(line) >= width
            own_row = own_row and (cells_in(held[0]) >= width or b'"' not in line)
            if own_row or len(held) == _MAX_LINES:
                done.append(b"".join(held).replace(b'"', b""))
                held = []
            held.append(line)
            row = b"".join(held)
            if all(closings.findall(row)):
                if delimiter == "\t" and cells_in(row) == width:
                    row = row.replace(b'"', b"")  # two cells' stray marks may look like a pair
                # Empty lines keep the numbers of those that follow.
                done.append(row.replace(b"\n", b" ", len(held) - 1) + b"\n" * (len(held) - 1))
                held = []
        yield b"".join(done)
    yield b"".join(held).replace(b'"', b"")
