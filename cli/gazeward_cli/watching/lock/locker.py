"""The command that locks the screen, run for one login."""

import subprocess
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gazeward_cli.services.manager import systemctl
from gazeward_cli.services.units import LOCK_SESSION
from gazeward_cli.watching.action import MAX_RUNNING, Command
from gazeward_cli.watching.desktop import Login
from gazeward_cli.watching.lock.processes import environment_of
from gazeward_protocol.errors import GazewardError

_DISPLAY = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "SWAYSOCK", "HYPRLAND_INSTANCE_SIGNATURE")


class Locker(Command):
    def __init__(self, words: Sequence[str], *, is_service: bool) -> None:
        super().__init__(words)
        self._is_service = is_service
        self._runs: deque[tuple[int, str | None]] = deque(maxlen=MAX_RUNNING)  # pids and logins

    def lock(self, login: Login | None, environment: dict[str, str]) -> str:
        """Runs the command for this login. Returns why it could not start, or else nothing."""
        sessions = []
        if self._is_service:  # which starts before the desktop has a display, and may outlive it
            environment = environment | display_of(login)
        if login and login.id:
            environment = environment | {"XDG_SESSION_ID": login.id}
            if (Path(self.words[0]).name, *self.words[1:]) == LOCK_SESSION:
                sessions = [login.id, *login.others]  # logind's own pick may be one over SSH
        fault = self.start(environment, sessions)
        if self.latest:
            self._runs.append((self.latest.pid, login.id if login else None))
        return fault

    def pids(self, login: Login | None) -> set[int]:
        """The process ids of the latest runs for this login, ended or not."""
        return {pid for pid, name in self._runs if login is None or name in (None, login.id)}


def display_of(login: Login | None) -> dict[str, str]:
    """The variables by which a locker finds the desktop, as the desktop last gave them."""
    if login and login.id and login.others and (own := environment_of(login.id)):
        # The manager has one set for all of them, from whichever desktop started last.
        return {name: own[name] for name in _DISPLAY if name in own}
    found = {"DISPLAY": login.display} if login and login.display else {}
    with suppress(GazewardError, subprocess.TimeoutExpired):
        lines = systemctl("show-environment", patience_s=2.0).splitlines()
        pairs = (line.partition("=") for line in lines)
        found |= {name: value for name, _, value in pairs if name in _DISPLAY and value}
    return found
