"""The command that locks the screen. It is never killed, since that would unlock it."""

import subprocess
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from gazeward_cli.services.manager import display_of
from gazeward_cli.services.units import LOCK_SESSION
from gazeward_cli.watching.action import MAX_RUNNING, launch, resolved
from gazeward_cli.watching.desktop import Login


class Locker:
    def __init__(self, command: Sequence[str], *, is_service: bool) -> None:
        self.command = resolved(command)
        self._is_service = is_service
        self._latest: subprocess.Popen[bytes] | None = None
        self._running: list[subprocess.Popen[bytes]] = []
        self._runs: deque[tuple[int, str | None]] = deque(maxlen=MAX_RUNNING)  # with their logins

    def start(self, login: Login | None, environment: dict[str, str]) -> None:
        """Runs the command for this login. Raises OSError if it cannot."""
        self._latest = None
        if len(self._running) >= MAX_RUNNING:
            raise OSError(f"{MAX_RUNNING} earlier runs of {self.command[0]} have not ended")
        command = self.command
        if self._is_service:  # which starts before the desktop has a display, and may outlive it
            environment = environment | display_of(login)
        if login and login.id:
            environment = environment | {"XDG_SESSION_ID": login.id}
            if (Path(command[0]).name, *command[1:]) == LOCK_SESSION:
                # By itself logind picks one session, which may be one over SSH.
                command = [*command, login.id, *login.others]
        self._latest = launch(command, environment)
        self._running.append(self._latest)
        self._runs.append((self._latest.pid, login.id if login else None))

    def pids(self, login: Login | None) -> set[int]:
        """Of the latest runs for this login, ended or not."""
        return {pid for pid, name in self._runs if login is None or name in (None, login.id)}

    def poll(self) -> None:
        self._running = [each for each in self._running if each.poll() is None]

    def forget_latest(self) -> None:
        """It is no longer what the screen's state depends on."""
        self._latest = None

    @property
    def pid(self) -> int | None:
        """Of the latest run."""
        return self._latest.pid if self._latest else None

    @property
    def exit_code(self) -> int | None:
        """Of the latest run, as of the last `poll`."""
        return self._latest.returncode if self._latest else None

    @property
    def is_running(self) -> bool:
        return self._latest in self._running
