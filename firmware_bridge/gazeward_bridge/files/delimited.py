"""Delimited text to rows of cells. A row is passed on, counted in the remarks, or refused."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gazeward_bridge.files.cells import Cells
from gazeward_bridge.files.headers import DELIMITERS, TableHeader, fields
from gazeward_bridge.files.names import key
from gazeward_bridge.files.quotes import one_row_a_line
from gazeward_bridge.files.remarks import Remarks
from gazeward_protocol.errors import GazewardError

_PADDING = ' \t\xa0"'
_NOTHING = DELIMITERS + _PADDING + "\x1a"  # DOS ends a file with the last
_EMPTY_ROW = re.compile(rb"^[%b]+$" % re.escape(_NOTHING.encode()), re.MULTILINE)


@dataclass(frozen=True)
class RowKind:
    """A column that tells samples from other rows, such as messages or another sensor's."""

    column: str
    is_sample: Callable[[str], bool]

    def leave_out(self, rows: int, example: str, remarks: Remarks) -> None:
        remarks.leave_out(rows, f"whose '{self.column}' is not a gaze sample's", example)


def read_cells(
    pieces: Iterable[bytes],
    header: TableHeader,
    wanted: Sequence[str],
    remarks: Remarks,
    kind: RowKind | None = None,
    resumed_at: int | None = None,
) -> Iterator[Cells]:
    """The wanted columns of each piece's samples."""
    wanted = [*dict.fromkeys([*wanted, kind.column] if kind else wanted)]
    keys = [key(name) for name in header.names]
    for name in wanted:
        if keys.count(key(name)) > 1:
            raise GazewardError(f"it has two columns named '{name}'; remove or rename one")
    marks: set[str] = set()
    line = resumed_at or header.lines + 1
    pieces = pieces if resumed_at else _below(pieces, header.lines)
    for rows in one_row_a_line(pieces, header.delimiter, _named(header)):
        if rows.strip():
            text = _parsed(rows, header, wanted, remarks, kind)
            cells = Cells(_without_blanks(text, rows, remarks), rows, line, marks)
            if cells := _samples(cells, kind, remarks) if kind else cells:
                yield cells
        line += rows.count(b"\n")


def _below(pieces: Iterable[bytes], lines: int) -> Iterator[bytes]:
    for piece in pieces:
        yield b"".join(piece.split(b"\n", lines)[lines:]) if lines else piece
        lines = lines and max(0, lines - piece.count(b"\n"))


def _parsed(
    rows: bytes, header: TableHeader, wanted: Sequence[str], remarks: Remarks, kind: RowKind | None
) -> pa.Table:
    rows = _single_spaced(rows) if header.delimiter == " " else rows
    width = _width(rows, header)
    columns = [str(header.names.index(name)) for name in wanted]
    misfits = []

    def on_misfit(row: pyarrow.csv.InvalidRow) -> str:
        own = dict(zip(header.names, fields(row.text, header.delimiter), strict=False))
        if not row.text.strip(_NOTHING):
            pass
        elif row.text.startswith("#"):
            remarks.leave_out(1, "of comment", row.text)
        elif kind and kind.column in own and not kind.is_sample(own[kind.column].strip()):
            kind.leave_out(1, own[kind.column], remarks)
        elif not rows.endswith(b"\n") and row.actual_columns < width:
            remarks.leave_out(1, "cut short at the end", row.text)
        else:
            misfits.append(row)
        return "error" if misfits else "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(rows),
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=len(rows) + 1,
                column_names=[str(index) for index in range(width)],
            ),
            pyarrow.csv.ParseOptions(delimiter=header.delimiter, invalid_row_handler=on_misfit),
            pyarrow.csv.ConvertOptions(
                include_columns=columns, column_types=dict.fromkeys(columns, pa.string())
            ),
        )
    except pa.ArrowInvalid as error:
        if not misfits:
            raise GazewardError(f"it is not a readable table ({error})") from None
        remedy = (
            "correct it, or if it has decimal commas, save the table with semicolons"
            if header.delimiter == "," and misfits[0].actual_columns > width
            else f"give every row as many, separated by {header.delimiter!r}, or if it is no "
            "sample, set sample_column and sample_value under [bridge.files]"
        )
        raise GazewardError(
            f"the row {misfits[0].text[:80]!r} has {misfits[0].actual_columns} fields, not "
            f"{width}; {remedy}"
        ) from None
    cells = [pc.utf8_trim(column.combine_chunks(), _PADDING) for column in table.columns]
    return pa.table(cells, names=wanted)


def _without_blanks(text: pa.Table, rows: bytes, remarks: Remarks) -> pa.Table:
    blank = np.logical_and.reduce([np.asarray(pc.binary_length(cell)) == 0 for cell in text])
    if not blank.any():
        return text
    remarks.leave_out(max(0, blank.sum() - len(_EMPTY_ROW.findall(rows))), "without time or gaze")
    return text.filter(~blank)


def _samples(cells: Cells, kind: RowKind, remarks: Remarks) -> Cells:
    kept = cells.where(kind.column, kind.is_sample)
    others = itertools.filterfalse(kind.is_sample, cells.distinct(kind.column))
    kind.leave_out(int(np.count_nonzero(~kept)), max(others, default=""), remarks)
    return cells.only(kept)


def _named(header: TableHeader) -> int:
    return len(list(itertools.dropwhile(lambda name: not key(name), reversed(header.names))))


def _width(rows: bytes, header: TableHeader) -> int:
    """The header's width, or the rows' where either has extra delimiters at the end."""
    for line in filter(bytes.strip, rows.split(b"\n", 20)[:20]):
        cells = fields(line.decode(), header.delimiter)
        if len(cells) >= _named(header):
            return len(header.names) if any(cells[len(header.names) :]) else len(cells)
    return len(header.names)


def _single_spaced(rows: bytes) -> bytes:
    text = np.frombuffer(rows.replace(b"\t", b" "), np.uint8)
    before = np.insert(text[:-1], 0, ord("\n"))
    kept = text[(text != ord(" ")) | ((before != ord(" ")) & (before != ord("\n")))]
    return bytes(kept.data).replace(b" \n", b"\n")
