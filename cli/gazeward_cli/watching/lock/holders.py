"""What, if anything, is holding the screen locked.

logind's LockedHint alone is not enough. xss-lock sets it even if its locker cannot start, clears it
however the locker ends, and leaves it set if it is killed itself.
"""

import math
import os
import threading
from collections.abc import Collection
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

from jeepney import DBusAddress, DBusErrorResponse, new_method_call
from jeepney.bus_messages import message_bus

from gazeward_cli.watching.desktop import BusError, Login, open_bus
from gazeward_cli.watching.lock.processes import Process, living_processes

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
_SCREENSAVERS = {f"org.{by}.ScreenSaver" for by in ("cinnamon", "mate", "xfce", "freedesktop")}


class Holder(IntEnum):
    """What shows that the screen is locked. A higher one says more about how the lock ends."""

    NONE = 0
    SCREENSAVER = 1
    LOCKER = 2
    HINT = 3  # logind's, set on X11 by a program that may clear it after a crash
    DESKTOP = 4  # which ends only with the password


class Holders:
    """Finds the holder. The file `memory` keeps, across restarts, whose hint a locker has set."""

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
        """The present holder. `commands` are the process ids of the lock commands for this login.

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
            if login.id in self._seen_open:  # a hint from before we started may be stale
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


def is_screensaver_on() -> bool:
    """For the desktops that tell logind nothing."""
    with suppress(BusError), open_bus("SESSION") as ask:
        # Only those that run, since a question would start the others.
        for name in sorted(_SCREENSAVERS.intersection(ask(message_bus.ListNames())[0])):
            saver = DBusAddress("/" + name.replace(".", "/"), name, name)
            with suppress(DBusErrorResponse):  # some hold the name only to be kept awake
                if ask(new_method_call(saver, "GetActive"))[0]:
                    return True
    return False


class Screensaver:
    """Asks the screen saver from a thread, so that a slow bus holds up no lock."""

    def __init__(self) -> None:
        self._is_on = False
        self._asking: threading.Thread | None = None

    def is_on(self) -> bool:
        """Gives the latest answer, and asks again."""
        if not (self._asking and self._asking.is_alive()):
            self._asking = threading.Thread(target=self._ask, daemon=True)
            self._asking.start()
        return self._is_on

    def _ask(self) -> None:
        self._is_on = is_screensaver_on()
