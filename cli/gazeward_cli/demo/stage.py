"""A temporary home, and the gazeward processes that run in it."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from gazeward_bridge.recorder import write_csv
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home
from gazeward_protocol.samples import SampleBlock


class Stage:
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.home = Home.at(folder)
        self._folder = folder
        self._cleanup = cleanup
        self._logs: dict[subprocess.Popen[bytes], tuple[object, IO[bytes]]] = {}

    def save(self, name: str, recording: SampleBlock) -> Path:
        path = self._folder / f"{name}.csv"
        with path.open("wb") as file:
            write_csv([recording], file)
        return path

    def start(self, *arguments: object) -> subprocess.Popen[bytes]:
        # The user's own configuration could name real endpoints, and the services' own sockets.
        foreign = ("GAZEWARD_CONFIG", "NOTIFY_SOCKET")
        environment = {name: value for name, value in os.environ.items() if name not in foreign}
        # Not in the folder, which Windows cannot erase while some process still has this open.
        log = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gazeward_cli", *map(str, arguments)],
            env=environment | {"GAZEWARD_HOME": str(self._folder)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        self._logs[process] = arguments[0], log
        return process

    def run(self, *arguments: object) -> None:
        self.start(*arguments).wait()
        self.check()

    def check(self) -> None:
        """Raise if any process has failed, with its last words."""
        for process, (name, log) in self._logs.items():
            if process.poll():
                log.seek(0)
                said = log.read().decode(errors="replace").strip()[-600:]
                raise GazewardError(f"The demo's `gazeward {name}` failed:\n{said}")


@contextmanager
def open_stage() -> Iterator[Stage]:
    """However it ends, short of SIGKILL, no process and no gaze is left behind."""
    with ExitStack() as cleanup:
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        cleanup.callback(signal.signal, signal.SIGTERM, before)
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="gazeward-demo-"))
        yield Stage(Path(folder), cleanup)
