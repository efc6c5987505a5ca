"""EDF, the tracker's own closed format, which SR Research's library unpacks for us."""

import importlib.util
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np

from gazeward_bridge.files import asc
from gazeward_bridge.files.source import InputFile, first_bytes, no_room, on_disk
from gazeward_bridge.native import CHUNK_ROWS, EDF_MISSING, NativeFile
from gazeward_protocol.errors import GazewardError, MissingExtraError

SIGNATURE = b"SR_RESEARCH"
_NO_LIBRARY, _NO_ROOM = 3, 4  # exit codes of edf_unpacker.py
# As that script writes a sample. Pairs are of axes and then of eyes.
_SAMPLE = np.dtype(
    [
        *[("time", "u4"), ("raw", "f4", 4), ("HREF", "f4", (2, 2)), ("pupil", "f4", 2)],
        *[("GAZE", "f4", (2, 2)), ("px_per_deg", "f4", 2), ("flags", "u2")],
    ]
)
_LATER_HALF = 0x0002


def holds_gaze(file: InputFile) -> bool:
    """False for EEG's European Data Format, which has the same suffix."""
    return first_bytes(file.path, 8) != b"0       "


def open_edf(file: InputFile) -> NativeFile:
    if first_bytes(file.path, len(SIGNATURE)) != SIGNATURE:
        raise GazewardError(
            f"it does not begin with {SIGNATURE.decode()}, as an EyeLink recording does. If it is "
            "one, its start is damaged: copy it from the Host PC again"
            if holds_gaze(file)
            else "it is not an EyeLink recording; EEG's European Data Format only shares the suffix"
        )
    remedy = "Record them: pass 1 as startRecording's first argument, with GAZE in file_sample_data"
    with ExitStack() as stack:
        samples = stack.enter_context(tempfile.TemporaryFile())
        with on_disk(file.path, copied=True) as copy:  # the library does not take every name
            blocks = asc.blocks_in([_unpack(copy, samples)])
        starts = [int(block.start_ms) for block in blocks]  # the script's times count samples
        spans = list(pairwise([*starts, samples.seek(0, 2) // _SAMPLE.itemsize]))
        for block, span in zip(blocks, spans, strict=True):
            x, y, count = sum(map(_scale_sums, _parts(samples, *span)), np.zeros(3))
            block.px_per_deg = (round(x / count, 2), round(y / count, 2)) if count else None

        def read(closing: ExitStack) -> asc.Samples:
            with closing:
                for block, span in zip(blocks, spans, strict=True):
                    for rows in _parts(samples, *span):
                        gaze = rows[block.kind].T[["LR".index(eye) for eye in block.eyes]]
                        time_ms = rows["time"] + 0.5 * (rows["flags"] & _LATER_HALF > 0)
                        yield block, time_ms, np.round(gaze.astype(float), 2)  # as in an ASC

        return asc.open_blocks("EDF", file, blocks, read(stack.pop_all()), remedy)


def _parts(samples: IO[bytes], start: int, stop: int) -> Iterator[Any]:
    samples.seek(start * _SAMPLE.itemsize)
    for at in range(start, stop, CHUNK_ROWS):
        yield np.frombuffer(samples.read(min(CHUNK_ROWS, stop - at) * _SAMPLE.itemsize), _SAMPLE)


def _scale_sums(rows: Any) -> Any:
    """The sums of the usable scales in x and in y, and their number."""
    x, y = rows["px_per_deg"].T.astype(float)
    usable = (np.minimum(x, y) > 0) & (np.maximum(x, y) < EDF_MISSING)
    return x.sum(where=usable), y.sum(where=usable), usable.sum()


def _unpack(copy: Path, samples: IO[bytes]) -> bytes:
    """Write the samples and return the headers, in another process, since the library may crash."""
    if not (package := importlib.util.find_spec("eyelinkio")):
        raise MissingExtraError("edf")
    script = Path(__file__).with_name("edf_unpacker.py")
    binding = Path(str(package.origin)).parent / "edf" / "_edf2py.py"
    try:
        command = [sys.executable, "-I", "-S", str(script), str(binding), copy.name]
        patience_s = 60 + copy.stat().st_size / 1e5
        subprocess.run(
            command,
            cwd=copy.parent,
            stdout=samples,
            stderr=subprocess.PIPE,
            timeout=patience_s,
            check=True,
        )
        return copy.with_name("headers").read_bytes()
    except subprocess.SubprocessError as error:
        printed = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip()
        said, code = printed.rpartition("\n")[2] or "it stopped", getattr(error, "returncode", 0)
    if code == _NO_ROOM:
        raise no_room(said)
    raise GazewardError(
        f"SR Research's EDF library does not load on this {platform.machine()} "
        f"{platform.system()} computer ({said}), which is no fault of the file. The edf extra "
        "has that library for macOS, and for Windows and Linux on x86-64. Convert the file "
        "with edf2asc elsewhere; or install SR's Developers Kit, and set the environment "
        "variable EYELINKIO_USE_INSTALLED_EDFAPI=true"
        if code == _NO_LIBRARY
        else f"SR Research's library cannot read it ({said}). If it is cut short or damaged, copy "
        "it from the Host PC again, or try edf2asc -failsafe"
    )
