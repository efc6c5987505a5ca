"""EDF, the tracker's own closed format, by way of ASC."""

import importlib.util
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from gazeward_bridge.files.asc import open_asc
from gazeward_bridge.files.remarks import Remarks
from gazeward_bridge.files.source import PIECE_BYTES, AnyPath, read_bytes
from gazeward_bridge.native import NativeFile, NoSamplesError
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError, MissingExtraError

_SIGNATURE = b"SR_RESEARCH"
_EEG_SIGNATURE = b"0       "  # the European Data Format's version field
_NO_LIBRARY, _NO_ROOM = 3, 4  # exit codes of edf_to_asc.py
_COPY = "recording.edf"  # the library takes neither compressed files nor every name


def is_eeg(path: AnyPath) -> bool:
    return next(read_bytes(path), b"").startswith(_EEG_SIGNATURE)


@contextmanager
def open_edf(path: AnyPath, settings: BridgeSettings, remarks: Remarks) -> Iterator[NativeFile]:
    if not next(read_bytes(path), b"").startswith(_SIGNATURE):
        raise GazewardError(
            "it is not an EyeLink recording; EEG's European Data Format only shares the suffix"
            if is_eeg(path)
            else f"it does not begin with {_SIGNATURE.decode()}, as an EyeLink recording does. If "
            "it is one, its start is damaged: copy it from the Host PC again"
        )
    if importlib.util.find_spec("eyelinkio") is None:
        raise MissingExtraError("edf")
    with tempfile.TemporaryFile() as text:
        _convert(path, text)

        def lines() -> Iterator[bytes]:
            text.seek(0)
            while piece := text.read(PIECE_BYTES):
                yield piece + text.readline()

        try:
            file = open_asc(lines, settings, remarks)
        except NoSamplesError:
            raise NoSamplesError(
                "it holds no gaze samples. Record them: pass 1 as startRecording's first "
                "argument, with GAZE in file_sample_data"
            ) from None
        yield replace(file, format="EDF")


def _convert(path: AnyPath, text: IO[bytes]) -> None:
    """In a process of its own, because SR's library prints, and may crash on a damaged file."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            with Path(folder, _COPY).open("wb") as copy:
                copy.writelines(read_bytes(path))
                patience_s = 60 + copy.tell() / 1e5
        except OSError as error:
            raise _failure(_NO_ROOM, str(error.strerror)) from None
        command = [sys.executable, "-P", str(Path(__file__).with_name("edf_to_asc.py")), _COPY]
        try:
            subprocess.run(
                command,
                cwd=folder,
                stdout=text,
                stderr=subprocess.PIPE,
                timeout=patience_s,
                check=True,
            )
        except subprocess.SubprocessError as error:
            said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip()
            last_line = said.rpartition("\n")[2] or "it stopped"
            raise _failure(getattr(error, "returncode", None), last_line) from None


def _failure(exit_code: int | None, said: str) -> GazewardError:
    if exit_code == _NO_LIBRARY:
        return GazewardError(
            f"SR Research's EDF library does not load on this {platform.machine()} "
            f"{platform.system()} computer ({said}), which is no fault of the file. The edf extra "
            "has that library for macOS, and for Windows and Linux on x86-64. Convert the file "
            "with edf2asc elsewhere; or install SR's Developers Kit, and set the environment "
            "variable EYELINKIO_USE_INSTALLED_EDFAPI=true"
        )
    if exit_code == _NO_ROOM:
        return GazewardError(
            f"it cannot be converted in {tempfile.gettempdir()} ({said}); make room there, or "
            "name another folder in the environment variable TMPDIR"
        )
    return GazewardError(
        f"SR Research's library cannot read it ({said}). If it is cut short or damaged, copy it "
        "from the Host PC again, or try edf2asc -failsafe"
    )
