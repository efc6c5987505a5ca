"""Reads the signs of `states` off logind, the running programs and the lock command."""

import shlex
from pathlib import Path

from gazeward_cli.watching.desktop import Login
from gazeward_cli.watching.lock.holders import HELD_S, Holder, Holders
from gazeward_cli.watching.lock.locker import Locker
from gazeward_cli.watching.lock.states import Screen, Sign

SIGN_WITHIN_S = 8.0  # for the screen to show as locked
_CONFIRMATIONS = {
    Holder.SCREENSAVER: "the screen saver says that it is on",
    Holder.LOCKER: "a screen locker is running",
    Holder.HINT: "the system says that the screen locked",
    Holder.DESKTOP: "the system says that the screen locked",
}


class Signs:
    def __init__(self, locker: Locker, login: Login | None, memory: Path, every_s: float) -> None:
        self.login = login  # as of the last `read`
        self.asked_s = 0.0
        self.detail = ""  # what came of the latest request, in words
        self._locker, self._holders, self._every_s = locker, Holders(memory), every_s
        self._known = login  # as logind last gave it
        self._holder = Holder.NONE  # the highest of the present lock
        self._held_s = 0.0  # when it was confirmed
        self._is_own = False  # that is a locker, and the very process that we started
        self._confirming: set[str | None] = set()  # logins in which a request has been confirmed
        self._fault = ""

    def ask(self, environment: dict[str, str], now_s: float) -> Sign:
        """Runs the command, unless a locker is already starting: a second one may end the first."""
        self.asked_s, self._fault = now_s, ""
        if self._holders.lockers:
            self._locker.forget_latest()
            self._fault = "one that was starting has ended"  # unless it is confirmed first
            return Sign.ASKED
        try:
            self._locker.start(self.login, environment)
        except OSError as error:
            self._fault = str(error)
        return Sign.ASKED

    def read(self, screen: Screen, login: Login | None, now_s: float) -> list[Sign]:
        """The signs since the last call, in order."""
        signs, self.login = [], login
        if self._is_another(login, screen):
            signs, screen = [Sign.LOGIN], Screen.OPEN
            self._locker.forget_latest()
        self._known = login or self._known
        if screen is not Screen.LOCKED:
            self._holder, self._is_own = Holder.NONE, False
        is_asked = screen is Screen.REQUESTED or self._holder is Holder.SCREENSAVER
        holder = self._holders.look(login, self._locker.pids(login), now_s, is_asked=is_asked)
        self._locker.poll()  # after the look, so that a locker which has gone has its exit code
        if holder:
            return [*signs, self._held(holder, screen, now_s)]
        if screen is Screen.LOCKED:
            return [*signs, self._ending(now_s)]
        if screen is Screen.REQUESTED and (outcome := self._outcome(now_s - self.asked_s)):
            return [*signs, outcome]
        return signs

    def _is_another(self, login: Login | None, screen: Screen) -> bool:
        before = self._known
        if not (before and login) or before.id == login.id:
            return False
        # Going from one open session to another buys no time.
        return screen is Screen.LOCKED or login.id not in before.others

    def _held(self, holder: Holder, screen: Screen, now_s: float) -> Sign:
        if not self._holder:
            self._held_s = now_s
        self._holder = max(self._holder, holder)
        self._is_own |= any(each.pid == self._locker.pid for each in self._holders.lockers)
        if screen is Screen.REQUESTED:
            self._confirming.add(self.login.id if self.login else None)
            self.detail = f"{self._ran}, and {_CONFIRMATIONS[holder]}."
        return Sign.HELD

    def _ending(self, now_s: float) -> Sign:
        code = self._locker.exit_code
        self._locker.forget_latest()
        if self._holder >= Holder.HINT:
            if self.login is None or self.login.is_locked:
                return Sign.LOST
            # A hint that goes at once was set for a locker which could not start.
            is_sure = self._holder is Holder.DESKTOP and now_s - self._held_s >= HELD_S
            return Sign.PASSWORD if is_sure else Sign.RELEASED
        # Only a parent learns how a process ended, and a script around a locker hides that.
        if not self._is_own or code is None:
            return Sign.RELEASED
        self.detail = f"The locker failed: {self._locker.command[0]} exited with {code}."
        return Sign.CRASHED if code else Sign.PASSWORD

    def _outcome(self, waited_s: float) -> Sign | None:
        if self._holders.lockers:  # which has yet to hold on
            return None
        if code := self._locker.exit_code:
            self._fault = f"{self._locker.command[0]} exited with {code}"
        if self._fault:
            self.detail = f"The locker failed: {self._fault}."
            return Sign.FAILED
        is_expected = (self.login.id if self.login else None) in self._confirming
        is_pending = is_expected or self._locker.is_running
        if waited_s < (SIGN_WITHIN_S if is_pending else min(SIGN_WITHIN_S, self._every_s)):
            return None
        still = ", which is still running" if self._locker.is_running else ""
        self.detail = f"{self._ran}{still}, but nothing says that the screen locked."
        return Sign.FAILED if is_pending else Sign.UNCONFIRMED

    @property
    def _ran(self) -> str:
        return f"The lock ran {shlex.join(self._locker.command)}"
