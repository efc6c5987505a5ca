"""What gazeward asks of the desktop over D-Bus: logind's sessions, and notifications."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from jeepney import DBusAddress, DBusErrorResponse, Properties, new_method_call
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from gazeward_protocol.errors import GazewardError

POLL_S = 0.25
_PATIENCE_S = 5.0
_LOGIND = "org.freedesktop.login1"
_MANAGER = DBusAddress("/org/freedesktop/login1", _LOGIND, f"{_LOGIND}.Manager")
_NOTIFICATIONS = DBusAddress(
    "/org/freedesktop/Notifications", *["org.freedesktop.Notifications"] * 2
)
_GRAPHICAL = ("x11", "wayland")

log = logging.getLogger(__name__)


class BusError(GazewardError):
    """A bus, or a service on it, does not answer."""


@dataclass(frozen=True)
class Login:
    """This user's session at the computer's own screen, as against one over SSH."""

    id: str | None  # None: there is none
    is_locked: bool = False  # as far as the desktop tells logind; some never do
    display: str = ""  # X11's


NO_LOGIN = Login(None)


@contextmanager
def _bus(name: str) -> Iterator[Callable[[Any], Any]]:
    """A function from a message to the body of its answer."""
    if sys.platform != "linux":
        raise BusError("it needs Linux")
    try:
        with open_dbus_connection(name) as bus:
            yield lambda message: unwrap_msg(bus.send_and_get_reply(message, timeout=_PATIENCE_S))
    # The last three are jeepney's words for a missing or unusable address, and for a refusal.
    except (OSError, DBusErrorResponse, KeyError, RuntimeError, ValueError) as error:
        raise BusError(f"{name.lower()} bus: {error!r}") from error


def _login(ask: Callable[[Any], Any]) -> Login:
    found = []
    for name, uid, _, seat, path in ask(new_method_call(_MANAGER, "ListSessions"))[0]:
        if uid != os.getuid() or not seat:
            continue
        session = Properties(DBusAddress(path, _LOGIND, f"{_LOGIND}.Session"))
        facts = {key: value for key, (_, value) in ask(session.get_all())[0].items()}
        if not facts["Remote"] and facts["State"] != "closing":
            # A desktop that was started from a text console may still have the type "tty".
            rank = facts["Type"] in _GRAPHICAL, facts["Active"], name
            found.append((rank, Login(name, bool(facts["LockedHint"]), facts["Display"])))
    return max(found)[1] if found else NO_LOGIN


def current_login() -> Login:
    with _bus("SYSTEM") as ask:
        return _login(ask)


class Logind:
    """Asks from a thread of its own, so that a slow bus holds up no lock."""

    def __init__(self) -> None:
        self.login: Login | None = None  # None: logind does not answer
        self._asked, self._done = threading.Event(), threading.Event()

    def __enter__(self) -> "Logind":
        threading.Thread(target=self._follow, name="gazeward-logind", daemon=True).start()
        self._asked.wait(_PATIENCE_S)
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()

    def _follow(self) -> None:
        while not self._done.is_set():
            try:
                with _bus("SYSTEM") as ask:
                    while not self._done.is_set():
                        self.login = _login(ask)
                        self._asked.set()
                        self._done.wait(POLL_S)
            except BusError as error:
                if self.login or not self._asked.is_set():
                    log.warning("logind does not say who is logged in, or locked (%s).", error)
            finally:
                self.login = None
                self._asked.set()
            self._done.wait(4 * POLL_S)


def notify(summary: str, body: str, shown_s: float) -> None:
    hints, shown_ms = {"transient": ("b", True)}, round(1000 * shown_s)
    arguments = "gazeward", 0, "system-lock-screen", summary, body, list[str](), hints, shown_ms
    with _bus("SESSION") as ask:
        ask(new_method_call(_NOTIFICATIONS, "Notify", "susssasa{sv}i", arguments))


def notification_server() -> str:
    with _bus("SESSION") as ask:
        return str(ask(new_method_call(_NOTIFICATIONS, "GetServerInformation"))[0])
