"""The program that locks the screen. It is never killed, since that would unlock it."""

import hashlib
import os
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from gazeward_cli.watching.action import launch, resolved
from gazeward_protocol.events import IdentityEvent
from gazeward_protocol.home import Home

HELD_S = 2.0  # one that runs this long is a locker in the foreground, which ends with the password


class Ending(Enum):
    WORKED = auto()  # at once, leaving the locking to the desktop or to a child
    UNLOCKED = auto()
    FAILED = auto()


def locker_file(home: Home, command: Sequence[str]) -> Path:
    """Holds /proc/PID/stat of a running locker, which may outlive whoever started it."""
    digest = hashlib.sha256(os.fsencode(shlex.join(command))).hexdigest()[:16]
    return home.sockets / f"locker-{digest}"


class Locker:
    def __init__(self, home: Home, command: Sequence[str]) -> None:
        self.command = resolved(command)
        self.fault = ""  # of the last run that failed
        self.is_holding = False  # as of the last `poll`
        self._file = locker_file(home, self.command)
        self._process: subprocess.Popen[bytes] | None = None
        self._started_s = 0.0
        self._unstarted = False

    def start(
        self, event: IdentityEvent, lasted_s: float, more: dict[str, str], now_s: float
    ) -> None:
        """Unless one is running. `poll` tells what becomes of either."""
        if self._process:
            return
        try:
            self._process, self._started_s = launch(self.command, event, lasted_s, more), now_s
        except OSError as error:
            self.fault, self._unstarted = str(error), True
            return
        with suppress(OSError):
            self._file.write_bytes(Path(f"/proc/{self._process.pid}/stat").read_bytes())

    def poll(self, now_s: float) -> Ending | None:
        if self._unstarted:
            self._unstarted = False
            return Ending.FAILED
        if self._process is None:
            self.is_holding = self._is_left_running()
            return None
        code = self._process.poll()
        if code is None:
            self.is_holding = now_s - self._started_s >= HELD_S
            return None
        held, self.is_holding, self._process = self.is_holding, False, None
        if code:
            self.fault = f"{self.command[0]} exited with {code}"
            return Ending.FAILED
        return Ending.UNLOCKED if held else Ending.WORKED

    def _is_left_running(self) -> bool:
        with suppress(OSError, IndexError, ValueError):
            noted = self._file.read_bytes()
            if (born := _birth(noted)) and born == _birth(_stat(int(noted.split()[0]))):
                return True
            self._file.unlink()
        return False


def _stat(pid: int) -> bytes:
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_bytes()
    return b""


def _birth(stat: bytes) -> bytes | None:
    """When a living process began, which tells it from a later one with the same id."""
    fields = stat.rpartition(b")")[2].split()
    return fields[19] if fields and fields[0] != b"Z" else None
