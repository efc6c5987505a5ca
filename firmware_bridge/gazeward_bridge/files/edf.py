"""EDF, the tracker's own closed format, by way of ASC."""

import importlib.util
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from gazeward_bridge.files.asc import open_asc
from gazeward_bridge.files.source import PIECE_BYTES, AnyPath, read_bytes
from gazeward_bridge.native import NativeFile, NoSamplesError
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError, MissingExtraError

_SIGNATURE = b"SR_RESEARCH"
_COPY = "recording.edf"  # the library takes neither compressed files nor every name


@contextmanager
def open_edf(path: AnyPath, settings: BridgeSettings) -> Iterator[NativeFile]:
    if not next(read_bytes(path), b"").startswith(_SIGNATURE):
        raise GazewardError(
            "it is not an EyeLink recording; EEG's European Data Format only shares the suffix"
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
            file = open_asc(lines, settings)
        except NoSamplesError:
            raise NoSamplesError(
                "it holds no gaze samples. Record them: pass 1 as startRecording's first "
                "argument, with GAZE in file_sample_data"
            ) from None
        yield replace(file, format="EDF")


def _convert(path: AnyPath, text: IO[bytes]) -> None:
    """In a process of its own, because SR's library prints, and may crash on a damaged file."""
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, _COPY).open("wb") as copy:
            copy.writelines(read_bytes(path))
            patience_s = 60 + copy.tell() / 1e5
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
            said = (getattr(error, "stderr", None) or b"it stopped").decode(errors="replace")
            raise GazewardError(
                f"SR Research's library cannot read it ({said.strip().splitlines()[-1]}). If it "
                "is cut short or damaged, copy it from the Host PC again, or try edf2asc -failsafe"
            ) from None
