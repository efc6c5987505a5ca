"""EDF, the tracker's own closed format, by way of ASC."""

import importlib.util
import platform
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

from gazeward_bridge.files.asc import open_asc
from gazeward_bridge.files.source import PIECE_BYTES, InputFile, first_bytes, no_room, on_disk
from gazeward_bridge.native import NativeFile
from gazeward_protocol.errors import GazewardError, MissingExtraError

SIGNATURE = b"SR_RESEARCH"
_NO_LIBRARY, _NO_ROOM = 3, 4  # exit codes of edf_to_asc.py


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
    if importlib.util.find_spec("eyelinkio") is None:
        raise MissingExtraError("edf")
    text = tempfile.TemporaryFile()  # noqa: SIM115

    def lines() -> Iterator[bytes]:
        text.seek(0)
        while piece := text.read(PIECE_BYTES):
            yield piece + text.readline()

    weakref.finalize(lines, text.close)
    _convert(file, text)
    remedy = "Record them: pass 1 as startRecording's first argument, with GAZE in file_sample_data"
    return replace(open_asc(file, lines, remedy), format="EDF")


def _convert(file: InputFile, text: IO[bytes]) -> None:
    """In a process of its own, because SR's library prints, and may crash on a damaged file."""
    script = Path(__file__).with_name("edf_to_asc.py")
    with on_disk(file.path, copied=True) as copy:  # the library does not take every name
        try:
            subprocess.run(
                [sys.executable, "-P", str(script), copy.name],
                cwd=copy.parent,
                stdout=text,
                stderr=subprocess.PIPE,
                timeout=60 + copy.stat().st_size / 1e5,
                check=True,
            )
            return
        except subprocess.SubprocessError as error:
            printed = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip()
            said, code = (
                printed.rpartition("\n")[2] or "it stopped",
                getattr(error, "returncode", 0),
            )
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
