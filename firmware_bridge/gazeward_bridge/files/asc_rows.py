"""The sample rows of an ASC file: time, then x, y and pupil for each eye, then whatever else."""

import functools
import pickle
from collections.abc import Callable
from typing import NamedTuple, cast

import numba
import numpy as np
from numpy.typing import NDArray

_Text = NDArray[np.uint8]
_Floats = NDArray[np.float64]

_TAB, _NEWLINE, _SPACE, _COMMA, _MINUS, _POINT, _ZERO, _NINE = b"\t\n ,-.09"
_NUMBER, _DOT, _WORD, _NOTHING = range(4)
_MAX_DIGITS = 18


class LeftOut(NamedTuple):
    rows: int
    first: str


def parse_rows(
    lines: bytes, eyes: int, *, earliest_ms: float = 0.0, tabbed: bool = False
) -> tuple[_Floats, _Floats, LeftOut, LeftOut]:
    """Times; gaze of shape (samples, eyes, 2), NaN where lost; damaged rows; and doubtful rows.

    A message's second line may start with a digit too. A line is in doubt if its time is before
    `earliest_ms` or, if `tabbed`, no tab follows the time. But a clock can step back, so a line
    that is laid out as the converter does it is a sample at any time.
    """
    text, time_ms, gaze, faults = _arguments(lines, eyes)
    count = _compiled()(text, float(earliest_ms), tabbed, time_ms, gaze, faults)
    damaged, doubtful = (
        LeftOut(rows, lines[at : at + 80].partition(b"\n")[0].decode(errors="replace"))
        for rows, at in faults.tolist()
    )
    return time_ms[:count].copy(), gaze[:count].copy(), damaged, doubtful


def _arguments(lines: bytes, eyes: int) -> tuple[_Text, _Floats, _Floats, NDArray[np.int64]]:
    text = np.frombuffer(lines + b"\n", np.uint8)
    most = len(text) // (2 + 6 * eyes) + 1
    return text, np.empty(most), np.empty((most, eyes, 2)), np.zeros((2, 2), np.int64)


@functools.cache
def _compiled() -> Callable[..., int]:
    """A cache only saves time, so no fault in it may stop a file from being read."""
    text, *outputs = _arguments(b"", 1)
    try:
        kernel = numba.njit(cache=True)(_rows)
        try:
            kernel(text, 0.0, False, *outputs)
        except (EOFError, pickle.UnpicklingError):  # cut short, as by a power cut
            kernel.recompile()  # which empties the cache
            kernel(text, 0.0, False, *outputs)
    except (RuntimeError, OSError):  # no folder for it is writable, or the disk is full
        kernel = numba.njit(_rows)
    return cast(Callable[..., int], kernel)


# No kernel checks an index: each loop stops at a newline, and the text always ends in one.


def _rows(
    text: _Text,
    earliest_ms: float,
    tabbed: bool,
    time_ms: _Floats,
    gaze: _Floats,
    faults: NDArray[np.int64],  # for damaged and for doubtful rows, a count and the first's place
) -> int:
    at = count = 0
    while at < len(text):
        if _ZERO <= text[at] <= _NINE:
            start = at
            kind, time_ms[count], at = _field(text, at)
            after_time = at
            timely = time_ms[count] >= earliest_ms and (text[at] == _TAB or not tabbed)
            whole = kind == _NUMBER
            for eye in range(gaze.shape[1]):
                sound, gaze[count, eye, 0], gaze[count, eye, 1], at = _eye(text, at)
                whole &= sound
            is_row = timely or _as_converted(text, after_time)
            if is_row and whole:
                count += 1
            elif is_row or whole:
                fault = faults[0 if is_row else 1]
                fault[1] = fault[1] if fault[0] else start
                fault[0] += 1
        while text[at] != _NEWLINE:
            at += 1
        at += 1
    return count


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _as_converted(text: _Text, at: int) -> bool:
    """Whether a tab follows, and then a field with a decimal mark, or a lone point."""
    if text[at] != _TAB:
        return False
    at += 1
    while text[at] == _SPACE or text[at] == _MINUS or _ZERO <= text[at] <= _NINE:
        at += 1
    return bool(text[at] == _POINT or text[at] == _COMMA)


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _eye(text: _Text, at: int) -> tuple[bool, float, float, int]:
    x_kind, x, at = _field(text, at)
    y_kind, y, at = _field(text, at)
    pupil_kind, pupil, at = _field(text, at)
    no_pupil = pupil_kind == _NUMBER and pupil == 0
    # The converter's -miss option puts any number or word in both places, and does not say so.
    if no_pupil and x_kind == y_kind and (x_kind != _NUMBER or x == y):
        return True, np.nan, np.nan, at
    return max(x_kind, y_kind, pupil_kind) <= _DOT, x, y, at


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _field(text: _Text, at: int) -> tuple[int, float, int]:
    """The next field's kind, its value or NaN, and where it ends."""
    while text[at] == _SPACE or text[at] == _TAB:
        at += 1
    start = at
    at += text[at] == _MINUS
    whole, digits, divisor = 0, 0, 1.0
    while _ZERO <= text[at] <= _NINE:
        whole, digits, at = 10 * whole + (text[at] - _ZERO), digits + 1, at + 1
    if text[at] == _POINT or text[at] == _COMMA:
        at += 1
        while _ZERO <= text[at] <= _NINE:
            if digits < _MAX_DIGITS:
                whole, digits, divisor = 10 * whole + (text[at] - _ZERO), digits + 1, 10 * divisor
            at += 1
    end = at
    while text[at] != _SPACE and text[at] != _TAB and text[at] != _NEWLINE:
        at += 1
    if at == end and 0 < digits <= _MAX_DIGITS:
        return _NUMBER, (-whole if text[start] == _MINUS else whole) / divisor, at
    if at == start:
        return _NOTHING, np.nan, at
    return (_DOT if at == start + 1 and text[start] == _POINT else _WORD), np.nan, at
