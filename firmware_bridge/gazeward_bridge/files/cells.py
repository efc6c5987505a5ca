"""Delimited text to columns of numbers, as programs and spreadsheets write it."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from gazeward_bridge.files.headers import DELIMITERS, Header, fields
from gazeward_protocol.errors import GazewardError

log = logging.getLogger(__name__)

EMPTY_CELLS = ["", ".", "-", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"]
_FLAGS = {"true": "1", "yes": "1", "valid": "1", "false": "0", "no": "0", "invalid": "0"}


def read_cells(pieces: Iterable[bytes], header: Header, wanted: Sequence[str]) -> Iterator["Cells"]:
    """The wanted columns of each piece, without the rows in which all of them are blank."""
    for name in wanted:
        if header.keys.count(name) > 1:
            raise GazewardError(f"it has two columns named '{name}'; remove or rename one")
    marks: set[str] = set()
    line = 1
    for piece in pieces:
        skipped = max(0, header.lines + 1 - line)
        rows = b"".join(piece.split(b"\n", skipped)[skipped:]) if skipped else piece
        if rows.strip():
            text = _table(rows, header, wanted)
            if text.num_rows:
                yield Cells(text, rows, line + skipped, marks)
        line += piece.count(b"\n")


def _table(rows: bytes, header: Header, wanted: Sequence[str]) -> pa.Table:
    rows = _single_spaced(rows) if header.delimiter == " " else rows
    width = _width(rows, header)
    columns = [str(header.keys.index(name)) for name in wanted]
    misfits = []

    def on_misfit(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(DELIMITERS + "\x1a") and not row.text.startswith("#"):
            misfits.append(row)
        return "error" if misfits and rows.endswith(b"\n") else "skip"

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
            else f"give every row as many, separated by {header.delimiter!r}"
        )
        raise GazewardError(
            f"the row {misfits[0].text[:80]!r} has {misfits[0].actual_columns} fields, not "
            f"{width}; {remedy}"
        ) from None
    if misfits:
        log.warning("Left out a last line that is cut short.")
    cells = [pc.utf8_trim(column.combine_chunks(), ' \t\xa0"') for column in table.columns]
    blank = np.logical_and.reduce([np.asarray(pc.binary_length(cell)) == 0 for cell in cells])
    trimmed = pa.table(cells, names=wanted)
    return trimmed.filter(~blank) if blank.any() else trimmed


def _width(rows: bytes, header: Header) -> int:
    """The header's width, or the rows' where either has extra delimiters at the end."""
    first = next(filter(bytes.strip, rows.split(b"\n", 20)), b"")
    cells = fields(first.decode(), header.delimiter)
    named = len(list(itertools.dropwhile(lambda name: not name, reversed(header.keys))))
    fits = len(cells) >= named and not any(cells[len(header.keys) :])
    return len(cells) if fits else len(header.keys)


def _single_spaced(rows: bytes) -> bytes:
    text = np.frombuffer(rows.replace(b"\t", b" "), np.uint8)
    before = np.insert(text[:-1], 0, ord("\n"))
    kept = text[(text != ord(" ")) | ((before != ord(" ")) & (before != ord("\n")))]
    return bytes(kept.data).replace(b" \n", b"\n")


@dataclass(frozen=True, eq=False)
class Cells:
    """Some rows of a table, as text."""

    _text: pa.Table
    _rows: bytes
    first_line: int
    _marks: set[str]  # the decimal marks met so far in the file

    def distinct(self, column: str) -> list[str]:
        values: list[str] = pc.unique(self._text[column]).to_pylist()
        return values

    def equal(self, column: str, value: str) -> NDArray[np.bool_]:
        same = [cell for cell in self.distinct(column) if flag(cell) == flag(value)]
        return np.asarray(pc.is_in(self._text[column], pa.array(same, pa.string())))

    def numbers(self, column: str) -> NDArray[np.float64]:
        """The column's values, with NaN for an empty cell or a word that means one."""
        text = self._text[column].combine_chunks()
        try:
            numbers = text.cast(pa.float64())
        except pa.ArrowInvalid:
            empty = pc.is_in(pc.ascii_lower(text), pa.array(EMPTY_CELLS))
            text = pc.if_else(empty, None, text)
            numbers = self._cast(column, text)
        self._check_marks(text.drop_null())
        return np.asarray(numbers.to_numpy(zero_copy_only=False))

    def refuse_grouped_digits(self, column: str) -> None:
        """Among whole numbers in the hundreds, 1,024 and 1.024 may well be a thousand and more."""
        text = self._text[column]
        if not _marks_in(text.combine_chunks()):
            return
        grouped, marked, hundreds = (
            text.filter(pc.match_substring_regex(text, pattern))
            for pattern in (r"^-?[1-9]\d{0,2}[.,]\d{3}$", r"\d[.,]\d", r"^-?\d{3}$")
        )
        if len(hundreds) and len(grouped) and len(grouped) == len(marked):
            raise self.fault(column, grouped[0].as_py(), "may have a thousands separator")

    def fault(self, column: str, value: str, problem: str) -> GazewardError:
        line = self.first_line + self._rows.count(b"\n", 0, self._rows.find(value.encode()))
        return GazewardError(
            f"line {line}: {value[:40]!r} in the column '{column}' {problem}; "
            "save plain numbers, without units or thousands separators, and leave lost gaze empty"
        )

    def _cast(self, column: str, text: pa.Array) -> pa.Array:
        plain = pc.replace_substring(pc.replace_substring(text, ",", "."), "\N{MINUS SIGN}", "-")
        try:
            return plain.cast(pa.float64())
        except pa.ArrowInvalid:
            fine = pc.match_substring_regex(plain, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
            wrong = text.filter(pc.invert(fine))[0].as_py()
            raise self.fault(column, wrong, "is not a number") from None

    def _check_marks(self, text: pa.Array) -> None:
        self._marks.update(_marks_in(text))
        if len(self._marks) > 1:
            raise GazewardError(
                "its numbers hold both points and commas, so one of them is not a decimal mark; "
                "save them without thousands separators"
            )


def _marks_in(text: pa.Array) -> set[str]:
    # Arrow keeps a column's characters in one buffer, which is far quicker to search.
    characters = bytes(text.buffers()[2] or b"")
    return {mark for mark in ".," if mark.encode() in characters}


def flag(cell: str) -> str:
    """One spelling for each value of a flag: "1" for TRUE and 1.0 alike."""
    word = cell.casefold().replace(",", ".")
    word = word.rstrip("0").rstrip(".") if "." in word else word
    return _FLAGS.get(word, word)
