"""A script that prints an EDF file's samples as ASC.

It calls SR Research's library through eyelinkio's ctypes layer: the public `read_edf` numbers
samples by their index, which drops the pauses between trials.
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from typing import Any

_NO_LIBRARY, _NO_ROOM = 3, 4  # exit codes, which edf.py explains to the user

try:
    from eyelinkio.edf import _edf2py as edfapi
except (OSError, ImportError, AssertionError) as error:  # the last if the library's file is absent
    print(error, file=sys.stderr)
    sys.exit(_NO_LIBRARY)

_MESSAGE, _RECORDING, _SAMPLE = 24, 30, 200
_LATER_HALF = 0x0002
_HAS_HREF, _HAS_GAZE = 0x0800, 0x0400
_EYES = {1: (0,), 2: (1,), 3: (0, 1)}
_NO_SCALE = 1e8


def asc_lines(handle: Any) -> Iterator[str]:
    eyes: tuple[int, ...] = ()
    href = False
    scale = [0.0, 0.0, 0]
    while kind := edfapi.edf_get_next_data(handle):
        item = edfapi.edf_get_float_data(handle).contents
        if kind == _SAMPLE and eyes:
            sample = item.fs
            yield _row(sample, eyes, href)
            if 0 < sample.rx < _NO_SCALE and 0 < sample.ry < _NO_SCALE:
                scale = [scale[0] + sample.rx, scale[1] + sample.ry, scale[2] + 1]
        elif kind == _MESSAGE and item.fe.message:
            yield from _coordinates(item.fe)
        elif kind == _RECORDING and item.rec.state:
            recording, scale = item.rec, [0.0, 0.0, 0]
            href = not recording.sflags & _HAS_GAZE
            eyes = _EYES[recording.eye] if recording.sflags & (_HAS_GAZE | _HAS_HREF) else ()
            yield from _header(recording, eyes, href)
        elif kind == _RECORDING:
            yield _end(item.rec.time, scale)
            eyes = ()
    if eyes:
        yield _end(0, scale)


def _row(sample: Any, eyes: tuple[int, ...], href: bool) -> str:
    x, y = (sample.hx, sample.hy) if href else (sample.gx, sample.gy)
    fields = "".join(f"\t{x[eye]:.2f}\t{y[eye]:.2f}\t1" for eye in eyes)
    return f"{sample.time}{'.5' if sample.flags & _LATER_HALF else ''}{fields}\n"


def _header(recording: Any, eyes: tuple[int, ...], href: bool) -> Iterator[str]:
    names = " ".join(("LEFT", "RIGHT")[eye] for eye in eyes)
    yield f"START {recording.time} {names} EVENTS\n"
    if eyes:
        mode = f"RATE {recording.sample_rate} FILTER {recording.filter_type}"
        yield f"SAMPLES {'HREF' if href else 'GAZE'} {names} {mode}\n"


def _end(time_ms: int, scale: list[float]) -> str:
    count = max(scale[2], 1)
    return f"END {time_ms} RES {scale[0] / count:.2f} {scale[1] / count:.2f}\n"


def _coordinates(event: Any) -> Iterator[str]:
    message = event.message.contents
    start = ctypes.addressof(message) + edfapi.LSTRING.c.offset
    text = ctypes.string_at(start, max(message.len, 0)).decode("ascii", "ignore")
    if "_COORDS" in text:
        yield f"MSG {event.sttime} {' '.join(text.strip(chr(0)).split())}\n"


def main(path: str) -> None:
    with os.fdopen(os.dup(1), "w", encoding="ascii", newline="\n") as output:
        os.dup2(2, 1)  # the library's own remarks
        fault = ctypes.c_int(1)
        # As eyelinkio opens it: check and repair, with events, with samples.
        handle = edfapi.edf_open_file(path.encode(), 2, 1, 1, ctypes.byref(fault))
        if not handle or fault.value:
            sys.exit(1)
        output.writelines(asc_lines(handle))


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except OSError as error:
        if error.errno is None:  # on Windows, ctypes reports a crash so
            raise
        print(error.strerror, file=sys.stderr)
        sys.exit(_NO_ROOM)
