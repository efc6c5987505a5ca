"""A private D-Bus daemon, on which python-dbusmock plays logind and the desktop's services."""

import functools
import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from jeepney import DBusAddress, Properties, new_method_call
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from support.peers import eventually

_PYTHON = "/usr/bin/python3"  # the system's, for which Debian builds the bindings to D-Bus
_CONFIG = """<busconfig><listen>unix:path={socket}</listen><auth>EXTERNAL</auth>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
</policy></busconfig>"""
_MOCK = "org.freedesktop.DBus.Mock"
_LOGIND, _NOTIFICATIONS = "org.freedesktop.login1", "org.freedesktop.Notifications"
_SESSIONS = "/org/freedesktop/login1/session/"


class MockDesktop:
    def __init__(self, cleanup):
        self._cleanup = cleanup
        self._bus = cleanup.enter_context(open_dbus_connection("SYSTEM", auth_timeout=30))
        self._start(_LOGIND, "--template", "logind")

    def log_in(self, name="2", *, seat="seat0", uid=None, **facts):
        user = os.getuid() if uid is None else uid
        self._mock(_LOGIND, "AddSession", "ssusb", name, "seat0", user, "ada", True)
        self.change(name, **{"Type": "wayland", "Display": "", "Seat": (seat, "/")} | facts)

    def log_in_over_ssh(self):
        self.log_in("9", seat="", Type="tty", Remote=True)

    def log_out(self, name="2"):
        self._mock(_LOGIND, "RemoveObject", "s", _SESSIONS + name)

    def change(self, name="2", **facts):
        session = Properties(DBusAddress(_SESSIONS + name, _LOGIND, f"{_LOGIND}.Session"))
        for key, value in facts.items():
            self._ask(session.set(key, {bool: "b", str: "s", tuple: "(so)"}[type(value)], value))

    def show_notifications(self):
        self._start(_NOTIFICATIONS, "--template", "notification_daemon")

    def notifications(self, method="Notify"):
        """The arguments of each call so far."""
        calls = self._mock(_NOTIFICATIONS, "GetMethodCalls", "s", method)[0]
        return [[value for _, value in arguments] for _, arguments in calls]

    def run_screensaver(self, name):
        self._start(name, name, "/" + name.replace(".", "/"), name)
        self.set_screensaver(name, False)

    def set_screensaver(self, name, is_on):
        self._mock(name, "AddMethod", "sssss", name, "GetActive", "", "b", f"ret = {is_on}")

    def _start(self, name, *arguments):
        _running(self._cleanup, [_PYTHON, "-m", "dbusmock", *arguments], subprocess.DEVNULL)
        eventually(lambda: self._ask(message_bus.NameHasOwner(name))[0])

    def _mock(self, name, method, signature, *arguments):
        mock = DBusAddress("/" + name.replace(".", "/"), name, _MOCK)
        return self._ask(new_method_call(mock, method, signature, arguments))

    def _ask(self, message):
        return unwrap_msg(self._bus.send_and_get_reply(message, timeout=30))


def _running(cleanup, command, stdout):
    process = cleanup.enter_context(subprocess.Popen(command, stdout=stdout, text=True))
    cleanup.callback(process.kill)
    return process


@functools.cache
def _has_dbusmock():
    finding = "import importlib.util as u; exit(not u.find_spec('dbusmock'))"
    return shutil.which(_PYTHON) and subprocess.run([_PYTHON, "-c", finding]).returncode == 0


@pytest.fixture
def desktop(home, no_desktop, monkeypatch):
    """With this user logged in at it. One daemon serves as both buses."""
    if not (shutil.which("dbus-daemon") and _has_dbusmock()):
        pytest.skip("needs dbus-daemon and python3-dbusmock")
    (home / "bus.conf").write_text(_CONFIG.format(socket=home / "bus"))
    command = ["dbus-daemon", f"--config-file={home}/bus.conf", "--nofork", "--print-address"]
    with ExitStack() as cleanup:
        address = _running(cleanup, command, subprocess.PIPE).stdout.readline().strip()
        for name in ("DBUS_SYSTEM_BUS_ADDRESS", "DBUS_SESSION_BUS_ADDRESS"):
            monkeypatch.setenv(name, address)
        mock = MockDesktop(cleanup)
        mock.log_in()
        yield mock
