"""Splits lines of text into cells and reads their numbers, for tables and ASC alike."""

import functools
import pickle
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_Text = NDArray[np.uint8]

TAB, NEWLINE, SPACE, QUOTE, PLUS, COMMA, MINUS, POINT, ZERO, NINE = b'\t\n "+,-.09'
_E, _CAPITAL_E = b"eE"
_IS_PADDING = np.isin(np.arange(256), [SPACE, TAB, QUOTE])
_POWERS = np.array([float(10**exponent) for exponent in range(309)])
_FULL = 9 * 10**17  # one more digit would overflow 64 bits


class Scan(NamedTuple):
    """The last axis of each array is the line. From `starts` on, the first is the wanted column."""

    text: bytes
    lines: NDArray[np.int64]  # each line's number, from 0
    offsets: NDArray[np.int32]  # where it begins in the text
    widths: NDArray[np.int32]  # how many cells it has
    starts: NDArray[np.int32]  # where each cell lies, without its padding
    stops: NDArray[np.int32]
    numbers: NDArray[np.float64]  # NaN for a word
    marks: NDArray[np.uint8]  # a number's decimal mark, or 0
    hashes: NDArray[np.int64]  # of a word

    def only(self, rows: NDArray[np.bool_]) -> "Scan":
        arrays: Sequence[Any] = self[1:]
        return self if rows.all() else Scan(self.text, *(a.compress(rows, -1) for a in arrays))

    def line(self, row: int) -> str:
        return self.text[self.offsets[row] : self.text.index(b"\n", self.offsets[row])].decode()

    def cell(self, place: int, row: int) -> str:
        return self.text[self.starts[place, row] : self.stops[place, row]].decode()


def scan(text: bytes, delimiter: str, numeric: Sequence[int], wordy: Sequence[int] = ()) -> Scan:
    """Read these columns, in this order. The delimiter " " is any run of spaces and tabs."""
    text = text if text.endswith(b"\n") else text + b"\n"
    characters, wanted = np.frombuffer(text, np.uint8), [*numeric, *wordy]
    places = np.full(max(wanted) + 1, -1)
    places[wanted] = range(len(wanted))
    shape = len(wanted), int(np.count_nonzero(characters == NEWLINE))
    arrays: list[Any] = [*np.zeros((2, shape[1]), np.int32), *np.zeros((2, *shape), np.int32)]
    arrays += [np.full(shape, np.nan), np.zeros(shape, np.uint8), np.zeros(shape, np.int64)]
    _compiled(characters, ord(delimiter), places, len(numeric), *arrays)
    return Scan(text, np.arange(shape[1]), *arrays)


def _compiled(*arguments: Any) -> None:
    try:
        _kernel(cached=True)(*arguments)
    except (EOFError, pickle.UnpicklingError):  # the cache is cut short, as by a power cut
        _kernel(cached=True).recompile()  # which empties it
        _kernel(cached=True)(*arguments)
    except (RuntimeError, OSError):  # no folder for the cache is writable, or the disk is full
        _kernel(cached=False)(*arguments)


@functools.cache
def _kernel(*, cached: bool) -> Any:
    import numba.extending  # here, so that a live bridge loads no compiler

    for helper in (_cell_end, _number):
        numba.extending.register_jitable(forceinline=True, error_model="numpy")(helper)
    return numba.njit(cache=cached)(_scan)


# No index is checked: each loop stops at a newline, and the text always ends in one.


def _scan(text: _Text, delimiter: int, places: Any, numeric: int, *arrays: Any) -> None:
    offsets, widths, starts, stops, numbers, marks, hashes = arrays
    at = 0
    for line in range(len(offsets)):
        offsets[line], column = at, 0
        while True:
            while delimiter == SPACE and (text[at] == SPACE or text[at] == TAB):
                at += 1
            if delimiter == SPACE and text[at] == NEWLINE:
                break
            start, at = at, _cell_end(text, at, delimiter)
            if column < len(places) and places[column] >= 0:
                place, stop = places[column], at
                while start < stop and _IS_PADDING[text[start]]:
                    start += 1
                while start < stop and _IS_PADDING[text[stop - 1]]:
                    stop -= 1
                starts[place, line], stops[place, line] = start, stop
                if place < numeric:
                    numbers[place, line], marks[place, line] = _number(text, start, stop)
                if np.isnan(numbers[place, line]):
                    for index in range(start, stop):  # FNV-1a
                        hashes[place, line] = (hashes[place, line] ^ text[index]) * 0x100000001B3
            column += 1
            if text[at] == NEWLINE:
                break
            at += 1
        widths[line], at = column, at + 1


def _cell_end(text: _Text, at: int, delimiter: int) -> int:
    while text[at] == QUOTE:  # a doubled mark closes the quotation and opens it again
        at += 1
        while text[at] != QUOTE and text[at] != NEWLINE:
            at += 1
        at += text[at] == QUOTE
    other = TAB if delimiter == SPACE else delimiter
    while text[at] != delimiter and text[at] != other and text[at] != NEWLINE:
        at += 1
    return at


def _number(text: _Text, at: int, stop: int) -> tuple[float, int]:
    """The cell's value, or NaN if it is no number; and its decimal mark."""
    sign = -1.0 if text[at] == MINUS else 1.0
    at += at < stop and (text[at] == MINUS or text[at] == PLUS)
    first, whole, exponent, mark = at, 0, 0, 0
    while at < stop:
        if ZERO <= text[at] <= NINE:
            exponent += (whole >= _FULL) - (mark > 0)
            whole = whole if whole >= _FULL else 10 * whole + (text[at] - ZERO)
        elif not mark and (text[at] == POINT or text[at] == COMMA):
            mark = text[at]
        else:
            break
        at += 1
    if at - first <= (mark > 0):
        return np.nan, 0
    if at + 1 < stop and (text[at] == _E or text[at] == _CAPITAL_E):
        power, direction = 0, -1 if text[at + 1] == MINUS else 1
        at += 1 + (at + 2 < stop and (text[at + 1] == MINUS or text[at + 1] == PLUS))
        while at < stop and ZERO <= text[at] <= NINE:
            power, at = min(10 * power + (text[at] - ZERO), 999), at + 1
        exponent += direction * power
    if at < stop:
        return np.nan, 0
    scale = _POWERS[min(abs(exponent), 308)]
    if whole >= 2**53 and -18 <= exponent < 0:  # too long for a float, so divide it in two parts
        return sign * (whole // int(scale) + whole % int(scale) / scale), mark
    return sign * (whole / scale if exponent < 0 else whole * scale), mark
