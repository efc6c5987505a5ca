"""This user's login at the computer's own screen, as logind or Windows describes it."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from jeepney import DBusAddress, DBusErrorResponse, Properties, new_method_call
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from gazeward_protocol.errors import GazewardError

PATIENCE_S = 5.0

Ask = Callable[[Any], Any]  # from a message to the body of its answer
POLL_S = 0.25
_LOGIND = "org.freedesktop.login1"
_MANAGER = DBusAddress("/org/freedesktop/login1", _LOGIND, f"{_LOGIND}.Manager")
_GRAPHICAL = ("x11", "wayland")

log = logging.getLogger(__name__)


class BusError(GazewardError):
    """A bus, or a service on it, does not answer."""


@contextmanager
def open_bus(name: str) -> Iterator[Ask]:
    """Connects to the "SYSTEM" or the "SESSION" bus of D-Bus."""
    if sys.platform != "linux":
        raise BusError("it needs Linux")
    try:
        with open_dbus_connection(name) as bus:
            yield lambda message: unwrap_msg(bus.send_and_get_reply(message, timeout=PATIENCE_S))
    except DBusErrorResponse as error:
        raise BusError(f"nothing on the {name.lower()} bus offers that") from error
    # The last three are how jeepney reports a missing or unusable address, and a refusal.
    except (OSError, KeyError, RuntimeError, ValueError) as error:
        raise BusError(f"the {name.lower()} bus cannot be reached") from error


@dataclass(frozen=True)
class Login:
    """A session at the computer's own screen, as against one over SSH."""

    id: str | None  # None: there is none
    is_locked: bool = False  # as far as the desktop tells logind; some never do
    display: str = ""  # X11's
    is_active: bool = True  # it has the screen, and not another session
    is_x11: bool = False  # or may be; a lock is then a program, which can die
    others: tuple[str, ...] = ()  # the ids of this user's other such sessions


NO_LOGIN = Login(None, is_active=False)


def _login(ask: Ask) -> Login:
    """The user's session that has the screen, or else the one that most needs locking."""
    sessions: dict[str, dict[str, Any]] = {}
    for name, uid, _, seat, path in ask(new_method_call(_MANAGER, "ListSessions"))[0]:
        if uid != os.getuid() or not seat:
            continue
        session = Properties(DBusAddress(path, _LOGIND, f"{_LOGIND}.Session"))
        facts = {key: value for key, (_, value) in ask(session.get_all())[0].items()}
        if not facts["Remote"] and facts["State"] != "closing":
            sessions[name] = facts
    if not sessions:
        return NO_LOGIN

    def rank(name: str) -> tuple[bool, bool, bool, str]:
        # A desktop that was started from a text console may still have the type "tty".
        facts = sessions[name]
        return facts["Active"], facts["Type"] in _GRAPHICAL, not facts["LockedHint"], name

    first, *others = sorted(sessions, key=rank, reverse=True)
    facts = sessions[first]
    return Login(
        first,
        bool(facts["LockedHint"]),
        facts["Display"],
        is_active=bool(facts["Active"]),
        is_x11=facts["Type"] != "wayland",
        others=tuple(others),
    )


@contextmanager
def _asking() -> Iterator[Callable[[], Login]]:
    if sys.platform == "win32":
        from gazeward_cli.watching import windows

        try:
            yield lambda: Login(*windows.session())
        except OSError as error:
            raise BusError(f"Windows says: {error.strerror or error}") from error
    else:
        with open_bus("SYSTEM") as ask:
            yield lambda: _login(ask)


def current_login() -> Login:
    with _asking() as login:
        return login()


class Logind:
    """Keeps `login` up to date from a thread of its own, so that a slow bus holds up no lock."""

    def __init__(self) -> None:
        self.login: Login | None = None  # None: logind does not answer
        self._asked, self._done = threading.Event(), threading.Event()

    def __enter__(self) -> "Logind":
        threading.Thread(target=self._follow, name="gazeward-logind", daemon=True).start()
        self._asked.wait(PATIENCE_S)
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()

    def _follow(self) -> None:
        failures = 0  # in a row
        while not self._done.is_set():
            try:
                with _asking() as login:
                    while not self._done.is_set():
                        self.login, failures = login(), 0
                        self._asked.set()
                        self._done.wait(POLL_S)
            except BusError as error:
                failures += 1
                if failures == 1 and self.login:
                    continue  # as when a session ends between two questions
                if self.login or not self._asked.is_set():
                    log.warning("The system does not say who is logged in, or locked (%s).", error)
            except BaseException:
                self.login = None  # so that an old answer is not believed for ever
                raise
            self.login = None
            self._asked.set()
            self._done.wait(4 * POLL_S)


@contextmanager
def at_desk(*, or_away: bool = False) -> Iterator[None]:
    """Waits until the user has this computer's screen, and sends this process SIGTERM after that.

    With `or_away`, a user who has no login here need not wait. systemd cannot do this for us: the
    user's manager also runs for a login over SSH, and some desktops never start
    `graphical-session.target`.
    """

    def may_run() -> bool | None:
        """None if logind does not say."""
        login = logind.login
        return None if login is None else login.is_active or (or_away and login == NO_LOGIN)

    def stop_in_time() -> None:
        while may_run() is not False:
            time.sleep(POLL_S)
        log.info("You no longer have this computer's own screen, so the tracker is let go.")
        os.kill(os.getpid(), signal.SIGTERM)

    with Logind() as logind:
        ready = (True, None) if or_away else (True,)
        if may_run() not in ready:
            log.info("Leaving the tracker alone until you have this computer's own screen.")
        while may_run() not in ready:
            time.sleep(POLL_S)
        threading.Thread(target=stop_in_time, daemon=True).start()
        yield
