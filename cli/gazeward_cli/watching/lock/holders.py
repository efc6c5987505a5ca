"""What, if anything, is holding the screen locked.

logind's LockedHint alone is not enough. xss-lock sets it even if its locker cannot start, clears it
however the locker ends, and leaves it set if it is killed itself.
"""

import math
import os
from collections.abc import Collection
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

from gazeward_cli.watching.desktop import Login
from gazeward_cli.watching.lock.processes import Process, living_processes
from gazeward_cli.watching.lock.screensaver import Screensaver

HELD_S = 2.0  # a locker that cannot take the screen has usually ended by then
LOOK_EVERY_S = 1.0
# Programs that run only for as long as they hold the screen.
LOCKERS = {
    "alock",
    "gtklock",
    "hyprlock",
    "i3lock",
    "physlock",
    "slock",
    "swaylock",
    "swaylock-plugin",
    "sxlock",
    "waylock",
    "xlock",
    "xsecurelock",
    "xtrlock",
    "xtrlock-pam",
}
RELAYS = {"xss-lock"}  # which start a locker, and set the hint for it
SHELLS = {"gnome-shell", "ksmserver"}  # which keep their own lock, also through a crash


class Holder(IntEnum):
    """A higher one says more about how the lock ends."""

    NONE = 0
    SCREENSAVER = 1
    LOCKER = 2
    HINT = 3  # logind's, set on X11 by a program that may clear it after a crash
    DESKTOP = 4  # which ends only with the password


class Holders:
    """`memory` is a file that keeps, across a restart, whose hint a locker has set."""

    def __init__(self, memory: Path) -> None:
        self.lockers: dict[Process, float] = {}  # with when each was first seen
        self._memory = memory
        self._relayed: set[str] = set()  # sessions whose hint is true only while a locker runs
        self._seen_open: set[str | None] = set()
        self._has_shell = False
        self._looked: tuple[float, Login | None] = -math.inf, None
        self._screensaver: Screensaver | None = None
        with suppress(OSError, ValueError):
            self._relayed = set(memory.read_text().split())

    def look(
        self, login: Login | None, commands: Collection[int], now_s: float, *, is_asked: bool
    ) -> Holder:
        """`commands` are the process ids of the lock commands that were run for this login.

        A screen saver may be on without a lock, so it counts only if a lock `is_asked` for.
        """
        if now_s >= self._looked[0] + LOOK_EVERY_S or login != self._looked[1]:
            self._looked = now_s, login
            self._find_lockers(login, commands, now_s)
        self._screensaver = (self._screensaver or Screensaver()) if is_asked else None
        if login and not login.is_locked:
            self._seen_open.add(login.id)
        elif login and login.id not in self._relayed:
            if self._has_shell or not login.is_x11:
                return Holder.DESKTOP
            if login.id in self._seen_open:  # one from before our time may have outlived its lock
                return Holder.HINT
        if any(now_s - since_s >= HELD_S for since_s in self.lockers.values()):
            return Holder.LOCKER
        if self._screensaver and self._screensaver.is_on():
            return Holder.SCREENSAVER
        return Holder.NONE

    def _find_lockers(self, login: Login | None, commands: Collection[int], now_s: float) -> None:
        session = (login and login.id) or os.environ.get("XDG_SESSION_ID")
        everything, names = living_processes(), LOCKERS | RELAYS | SHELLS
        here = [
            each
            for each in everything
            if each.name in names
            and (each.leader in commands or (each.is_ours and each.login() in (None, session)))
        ]
        relays = {each.pid for each in here if each.name in RELAYS}
        lockers = [each for each in here if each.name in LOCKERS]
        if login and login.is_locked:  # without the hint, a relay's child only dims the screen
            lockers += [each for each in everything if each.parent in relays]
        since_s = {(each.pid, each.born): at_s for each, at_s in self.lockers.items()}
        self.lockers = {each: since_s.get((each.pid, each.born), now_s) for each in lockers}
        self._has_shell = any(each.name in SHELLS for each in here)
        if login and login.id:
            if relays or lockers:
                self._remember(self._relayed | {login.id})
            elif not login.is_locked:
                self._remember(self._relayed - {login.id})

    def _remember(self, relayed: set[str]) -> None:
        if relayed != self._relayed:
            self._relayed = relayed
            with suppress(OSError):
                self._memory.write_text(" ".join(relayed))
