"""A table's cells as numbers and flags, however programs and spreadsheets spell them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gazeward_protocol.errors import GazewardError

EMPTY_CELLS = [
    *("", ".", "-", "nan", "-nan", "na", "n/a", "#n/a", "#na", "<na>", "null", "none", "missing"),
    *("nan(ind)", "-nan(ind)", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"),  # C's, on Windows
]
FLAG_WORDS = {"true": "1", "yes": "1", "valid": "1", "false": "0", "no": "0", "invalid": "0"}


@dataclass(frozen=True, eq=False)
class Cells:
    """Some rows of a table, as text."""

    _text: pa.Table
    _rows: bytes
    first_line: int
    _marks: set[str]  # the decimal marks met so far in the file

    def __len__(self) -> int:
        return len(self._text)

    def distinct(self, column: str) -> list[str]:
        values: list[str] = pc.unique(self._text[column]).to_pylist()
        return values

    def where(self, column: str, test: Callable[[str], bool]) -> NDArray[np.bool_]:
        passing = pa.array(filter(test, self.distinct(column)), pa.string())
        return np.asarray(pc.is_in(self._text[column], passing))

    def only(self, rows: NDArray[np.bool_]) -> "Cells":
        return self if rows.all() else replace(self, _text=self._text.filter(rows))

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

    def refuse_grouped_digits(self, column: str, *, suspect: bool = False) -> None:
        """Among whole numbers in the hundreds, or if `suspect`, 1,024 and 1.024 may be 1024."""
        text = self._text[column]
        if not _marks_in(text.combine_chunks()):
            return
        grouped, marked, hundreds = (
            text.filter(pc.match_substring_regex(text, pattern))
            for pattern in (r"^-?[1-9]\d{0,2}[.,]\d{3}$", r"\d[.,]\d", r"^-?\d{3}$")
        )
        if (suspect or len(hundreds)) and len(grouped) and len(grouped) == len(marked):
            raise self.fault(column, grouped[0].as_py(), "may have a thousands separator")

    def fault(self, column: str, value: str, problem: str) -> GazewardError:
        line = self.first_line + self._rows.count(b"\n", 0, self._rows.find(value.encode()))
        return GazewardError(
            f"line {line}: {value[:40]!r} in the column '{column}' {problem}; "
            "save plain numbers, without units or thousands separators, and leave lost gaze empty"
        )

    def _cast(self, column: str, text: pa.Array) -> pa.Array:
        plain, characters = text, bytes(text.buffers()[2] or b"")
        for odd, usual in ((",", "."), ("\N{MINUS SIGN}", "-")):
            plain = pc.replace_substring(plain, odd, usual) if odd.encode() in characters else plain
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
    return FLAG_WORDS.get(word, word)
