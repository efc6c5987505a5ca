"""The sample rows of an ASC file: time, then x, y and pupil for each eye, then whatever else."""

from contextlib import suppress

import numba
import numpy as np
from numpy.typing import NDArray

_Text = NDArray[np.uint8]

_TAB, _NEWLINE, _SPACE, _COMMA, _MINUS, _POINT, _ZERO, _NINE = b"\t\n ,-.09"
_NUMBER, _DOT, _WORD, _NOTHING = range(4)
_MAX_DIGITS = 18


def parse_rows(
    lines: bytes, eyes: int, *, earliest_ms: float = 0.0, tabbed: bool = False
) -> tuple[NDArray[np.float64], NDArray[np.float64], int]:
    """Times, gaze of shape (samples, eyes, 2) with NaN where lost, and the count of damaged rows.

    A message's second line may start with a digit too. It is told from a row by a time before
    `earliest_ms` or, if `tabbed`, by the lack of a tab after its first number.
    """
    text = np.frombuffer(lines + b"\n", np.uint8)
    most = len(text) // (2 + 6 * eyes) + 1
    time_ms, gaze = np.empty(most), np.empty((most, eyes, 2))
    count, damaged = _rows(text, earliest_ms, tabbed, time_ms, gaze)
    return time_ms[:count].copy(), gaze[:count].copy(), damaged


# No kernel checks an index: each loop stops at a newline, and the text always ends in one.


@numba.njit  # type: ignore[untyped-decorator]
def _rows(
    text: _Text,
    earliest_ms: float,
    tabbed: bool,
    time_ms: NDArray[np.float64],
    gaze: NDArray[np.float64],
) -> tuple[int, int]:
    at = count = damaged = 0
    while at < len(text):
        if _ZERO <= text[at] <= _NINE:
            kind, time_ms[count], at = _field(text, at)
            if (
                kind == _NUMBER
                and time_ms[count] >= earliest_ms
                and (text[at] == _TAB or not tabbed)
            ):
                whole = True
                for eye in range(gaze.shape[1]):
                    sound, gaze[count, eye, 0], gaze[count, eye, 1], at = _eye(text, at)
                    whole &= sound
                count += whole
                damaged += not whole
        while text[at] != _NEWLINE:
            at += 1
        at += 1
    return count, damaged


with suppress(RuntimeError):  # no cache folder is writable, which only makes each start slower
    _rows.enable_caching()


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
