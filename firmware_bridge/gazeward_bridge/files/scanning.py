"""Splits lines of text into cells and reads their numbers, for tables and ASC alike."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_Text = NDArray[np.uint8]

TAB, NEWLINE, SPACE, QUOTE, PLUS, COMMA, MINUS, POINT, ZERO, NINE, _E = b'\t\n "+,-.09e'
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
    _kernel()(characters, ord(delimiter), places, len(numeric), *arrays)
    return Scan(text, np.arange(shape[1]), *arrays)


@functools.cache
def _kernel() -> Any:
    from gazeward_protocol import compiled  # here, so that a live bridge loads no numba

    for helper in (_at, _cell_end, _number):
        compiled.subroutine(helper)
    return compiled.kernel(_scan)


# No index is checked: each loop stops at a newline, and the text always ends in one.


def _scan(text: _Text, delimiter: int, places: Any, numeric: int, *arrays: Any) -> None:
    offsets, widths, starts, stops, numbers, marks, hashes = arrays
    at, spaced = 0, delimiter == SPACE
    for line in range(len(offsets)):
        offsets[line], column = at, 0
        while True:
            while spaced and (_at(text, at) == SPACE or _at(text, at) == TAB):
                at += 1
            if spaced and _at(text, at) == NEWLINE:
                break
            place, quoted = places[column] if column < len(places) else -1, _at(text, at) == QUOTE
            start, end, number, mark = at, at, np.nan, 0
            if place >= 0:
                while _IS_PADDING[_at(text, start)] and _at(text, start) != delimiter:
                    start += 1
                if place < numeric:
                    number, mark, end = _number(text, start, quoted or delimiter != COMMA)
            stop = at = _cell_end(text, at if quoted else end, delimiter, quoted)
            if place >= 0:
                while start < stop and stop != end and _IS_PADDING[_at(text, stop - 1)]:
                    stop -= 1
                cell = np.uintp(place), np.uintp(line)
                starts[cell], stops[cell] = start, stop
                if stop == end and not np.isnan(number):
                    numbers[cell], marks[cell] = number, mark
                else:
                    for index in range(start, stop):  # FNV-1a
                        hashes[cell] = (hashes[cell] ^ _at(text, index)) * 0x100000001B3
            column += 1
            if _at(text, at) == NEWLINE:
                break
            at += 1
        widths[line], at = column, at + 1


def _at(text: _Text, at: int) -> Any:
    return text[np.uintp(at)]  # numba would test a signed index for counting from the end


def _cell_end(text: _Text, at: int, delimiter: int, quoted: bool) -> int:
    while quoted and _at(text, at) == QUOTE:  # a doubled mark closes and opens again
        at += 1
        while _at(text, at) != QUOTE and _at(text, at) != NEWLINE:
            at += 1
        at += _at(text, at) == QUOTE
    other = TAB if delimiter == SPACE else delimiter
    while _at(text, at) != delimiter and _at(text, at) != other and _at(text, at) != NEWLINE:
        at += 1
    return at


def _number(text: _Text, at: int, commas: bool) -> tuple[float, int, int]:
    """The number that starts here, or NaN; its decimal mark; and where it ends."""
    sign = -1.0 if _at(text, at) == MINUS else 1.0
    at += _at(text, at) == MINUS or _at(text, at) == PLUS
    first, whole, exponent, mark = at, 0, 0, 0
    while ZERO <= _at(text, at) <= NINE and whole < _FULL:
        whole, at = 10 * whole + (_at(text, at) - ZERO), at + 1
    if _at(text, at) == POINT or (commas and _at(text, at) == COMMA):
        mark, at = _at(text, at), at + 1
        while ZERO <= _at(text, at) <= NINE and whole < _FULL:
            whole, exponent, at = 10 * whole + (_at(text, at) - ZERO), exponent - 1, at + 1
        while ZERO <= _at(text, at) <= NINE:
            at += 1
    if at - first <= (mark > 0):
        return np.nan, 0, at
    if _at(text, at) | 0x20 == _E:  # in either case
        power, direction = 0, -1 if _at(text, at + 1) == MINUS else 1
        digit = at + 1 + (direction < 0 or _at(text, at + 1) == PLUS)
        while ZERO <= _at(text, digit) <= NINE:
            power, digit = min(10 * power + (_at(text, digit) - ZERO), 999), digit + 1
            at = digit
        exponent += direction * power
    scale = _POWERS[min(abs(exponent), 308)]
    if whole >= 2**53 and -18 <= exponent < 0:  # too long for a float, so divide it in two parts
        return sign * (whole // int(scale) + whole % int(scale) / scale), mark, at
    return sign * (whole / scale if exponent < 0 else whole * scale), mark, at


if __name__ == "__main__":  # compiles the kernel ahead of its first use
    from gazeward_bridge.files import scanning

    scanning.scan(b"1", ",", [0])
