"""A script that writes an EDF's samples to its output, and the file `headers`, for edf.py.

The headers are ASC's, but each START gives the number of its first sample in place of a time.
It loads only eyelinkio's ctypes layer: `read_edf` drops the pauses between trials, and is slow.
"""

import ctypes
import os
import runpy
import sys
from pathlib import Path
from typing import IO, Any

_NO_LIBRARY, _NO_ROOM = 3, 4  # exit codes, which edf.py explains to the user
_MESSAGE, _RECORDING, _SAMPLE = 24, 30, 200
_HAS_HREF, _HAS_GAZE = 0x0800, 0x0400


def unpack(api: dict[str, Any], path: str, samples: IO[bytes], headers: IO[str]) -> None:
    fault = ctypes.c_int(1)
    # As eyelinkio opens it: check and repair, with events, with samples.
    handle = api["edf_open_file"](path.encode(), 2, 1, 1, ctypes.byref(fault))
    if not handle or fault.value:
        sys.exit(1)
    advance, current, fields = api["edf_get_next_data"], api["edf_get_float_data"], api["FSAMPLE"]
    item_type, current.restype = current.restype._type_, ctypes.c_void_p
    address, count, has_gaze = None, 0, False
    while kind := advance(handle):
        if address != (address := current(handle)):  # the library mostly reuses its buffer
            item = item_type.from_address(address)
            raw = memoryview((ctypes.c_char * ctypes.sizeof(fields)).from_address(address))
            positions, flags = raw[: fields.gxvel.offset], raw[fields.flags.offset :][:2]
        if kind == _SAMPLE and has_gaze:
            samples.write(positions)
            samples.write(flags)
            count += 1
        elif kind == _MESSAGE and item.fe.message:
            message = item.fe.message.contents
            start = ctypes.addressof(message) + api["LSTRING"].c.offset
            text = ctypes.string_at(start, max(message.len, 0)).decode("ascii", "ignore")
            print("MSG 0", *text.strip("\0").split(), file=headers)
        elif kind == _RECORDING:
            has_gaze = item.rec.state and item.rec.sflags & (_HAS_GAZE | _HAS_HREF)
            eyes = ("", "LEFT", "RIGHT", "LEFT RIGHT")[item.rec.eye & 3] if has_gaze else ""
            if item.rec.state:
                print("START", count, eyes, "EVENTS", file=headers)
            if has_gaze:
                unit = "GAZE" if item.rec.sflags & _HAS_GAZE else "HREF"
                mode = "RATE", item.rec.sample_rate, "FILTER", item.rec.filter_type
                print("SAMPLES", unit, eyes, *mode, file=headers)


if __name__ == "__main__":
    try:
        binding = runpy.run_path(sys.argv[1])
    except (OSError, ImportError, AssertionError) as error:  # the last if its library is absent
        print(error, file=sys.stderr)
        sys.exit(_NO_LIBRARY)
    try:
        with os.fdopen(os.dup(1), "wb") as binary, Path("headers").open("w") as lines:
            os.dup2(2, 1)  # the library's own remarks
            unpack(binding, sys.argv[2], binary, lines)
    except OSError as error:
        if error.errno is None:  # on Windows, ctypes reports a crash so
            raise
        print(error.strerror, file=sys.stderr)
        sys.exit(_NO_ROOM)
