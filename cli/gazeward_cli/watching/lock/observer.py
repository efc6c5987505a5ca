"""The screen's states in one table, and what moves it between them.

A lock is only requested until logind, a running program or a screen saver confirms it.
"""

import shlex
from enum import Enum, auto
from pathlib import Path

from gazeward_cli.watching.desktop import Login
from gazeward_cli.watching.lock.holders import HELD_S, Holder, Holders
from gazeward_cli.watching.lock.locker import Locker

CONFIRM_S = 8.0  # for the screen to show as locked
_CONFIRMATIONS = {
    Holder.SCREENSAVER: "the screen saver says that it is on",
    Holder.LOCKER: "a screen locker is running",
    Holder.HINT: "the system says that the screen locked",
    Holder.DESKTOP: "the system says that the screen locked",
}


class Screen(Enum):
    OPEN = auto()
    REQUESTED = auto()
    LOCKED = auto()
    UNKNOWN = auto()  # it may be either, so the lock goes on as if it were open


class Cue(Enum):
    """Something seen or done that may change the screen's state."""

    ASKED = auto()  # the lock command was run
    HELD = auto()  # something confirms that the screen is locked
    FAILED = auto()  # the command failed or hangs, or a desktop that confirms its locks did not
    UNCONFIRMED = auto()  # the command ended well, and nothing more is known
    PASSWORD = auto()  # the lock ended in a way that takes the password
    CRASHED = auto()  # the locker that we started has died
    RELEASED = auto()  # the lock ended, by the password or by a crash
    LOST = auto()  # what confirmed the lock has fallen silent
    OWNER = auto()  # the owner is verified
    LOGIN = auto()  # a new login, or a change from a locked one to another


# For each cue, the states in which it counts, and the state that it leads to
TRANSITIONS = {
    Cue.ASKED: ({Screen.OPEN, Screen.UNKNOWN}, Screen.REQUESTED),
    Cue.HELD: ({Screen.OPEN, Screen.REQUESTED, Screen.UNKNOWN}, Screen.LOCKED),
    Cue.FAILED: ({Screen.REQUESTED}, Screen.OPEN),
    Cue.UNCONFIRMED: ({Screen.REQUESTED}, Screen.UNKNOWN),
    Cue.PASSWORD: ({Screen.LOCKED}, Screen.OPEN),
    Cue.CRASHED: ({Screen.LOCKED}, Screen.OPEN),
    Cue.RELEASED: ({Screen.LOCKED}, Screen.OPEN),
    Cue.LOST: ({Screen.LOCKED}, Screen.UNKNOWN),
    Cue.OWNER: ({Screen.UNKNOWN}, Screen.OPEN),
    Cue.LOGIN: (set(Screen), Screen.OPEN),
}


class ScreenObserver:
    """Reads the cues off logind, the running programs and the lock command."""

    def __init__(self, locker: Locker, login: Login | None, memory: Path, every_s: float) -> None:
        self.login = login  # as of the last `read`
        self.asked_s = 0.0
        self.detail = ""  # what came of the latest request, in words
        self._locker, self._holders, self._every_s = locker, Holders(memory), every_s
        self._known = login  # as logind last gave it
        self._holder = Holder.NONE  # the highest that the present lock has had
        self._held_s = 0.0  # when it was confirmed
        self._is_own = False  # the holder is a locker, and the very process that we started
        self._confirming: set[str | None] = set()  # logins in which a request has been confirmed
        self._fault = ""

    def ask(self, environment: dict[str, str], now_s: float) -> None:
        """Runs the command, unless a locker is already starting: a second one may end the first."""
        self.asked_s = now_s
        if self._holders.lockers:
            self._locker.latest = None
            self._fault = "one that was starting has ended"  # unless it is confirmed first
        else:
            self._fault = self._locker.lock(self.login, environment)

    def read(self, screen: Screen, login: Login | None, now_s: float) -> list[Cue]:
        """The cues since the last call, in order."""
        cues, self.login = [], login
        if self._is_another(login, screen):
            cues, screen = [Cue.LOGIN], Screen.OPEN
            self._locker.latest = None
        self._known = login or self._known
        if screen is not Screen.LOCKED:
            self._holder, self._is_own = Holder.NONE, False
        is_asked = screen is Screen.REQUESTED or self._holder is Holder.SCREENSAVER
        holder = self._holders.look(login, self._locker.pids(login), now_s, is_asked=is_asked)
        self._locker.poll()  # after the look, so that a locker which has gone has its exit code
        if holder:
            return [*cues, self._held(holder, screen, now_s)]
        if screen is Screen.LOCKED:
            return [*cues, self._ending(now_s)]
        if screen is Screen.REQUESTED and (outcome := self._outcome(now_s - self.asked_s)):
            return [*cues, outcome]
        return cues

    def _is_another(self, login: Login | None, screen: Screen) -> bool:
        before = self._known
        if not (before and login) or before.id == login.id:
            return False
        # Going from one open session to another buys no time.
        return screen is Screen.LOCKED or login.id not in before.others

    def _held(self, holder: Holder, screen: Screen, now_s: float) -> Cue:
        if not self._holder:
            self._held_s = now_s
        self._holder = max(self._holder, holder)
        if latest := self._locker.latest:
            self._is_own |= any(each.pid == latest.pid for each in self._holders.lockers)
        if screen is Screen.REQUESTED:
            self._confirming.add(self.login.id if self.login else None)
            self.detail = f"{self._ran}, and {_CONFIRMATIONS[holder]}."
        return Cue.HELD

    def _ending(self, now_s: float) -> Cue:
        latest, self._locker.latest = self._locker.latest, None
        if self._holder >= Holder.HINT:
            if self.login is None or self.login.is_locked:
                return Cue.LOST
            # A hint that goes at once was set for a locker which could not start.
            is_sure = self._holder is Holder.DESKTOP and now_s - self._held_s >= HELD_S
            return Cue.PASSWORD if is_sure else Cue.RELEASED
        # Only a parent learns how a process ended, and a script around a locker hides that.
        if not (self._is_own and latest) or (code := latest.returncode) is None:
            return Cue.RELEASED
        self.detail = f"The locker failed: {self._locker.words[0]} exited with {code}."
        return Cue.CRASHED if code else Cue.PASSWORD

    def _outcome(self, waited_s: float) -> Cue | None:
        if self._holders.lockers:  # which has yet to hold on
            return None
        latest = self._locker.latest
        if latest and (code := latest.returncode):
            self._fault = f"{self._locker.words[0]} exited with {code}"
        if self._fault:
            self.detail = f"The locker failed: {self._fault}."
            return Cue.FAILED
        is_expected = (self.login.id if self.login else None) in self._confirming
        is_running = latest is not None and latest.returncode is None
        is_pending = is_expected or is_running
        if waited_s < (CONFIRM_S if is_pending else min(CONFIRM_S, self._every_s)):
            return None
        still = ", which is still running" if is_running else ""
        self.detail = f"{self._ran}{still}, but nothing says that the screen locked."
        return Cue.FAILED if is_pending else Cue.UNCONFIRMED

    @property
    def _ran(self) -> str:
        return f"The lock ran {shlex.join(self._locker.words)}"
