"""A private D-Bus daemon, with stand-ins for logind and for a notification server."""

import os
import shutil
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest
from jeepney import HeaderFields, MessageType, new_error, new_method_return
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection

_CONFIG = """<busconfig><listen>unix:path={socket}</listen><auth>EXTERNAL</auth>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
</policy></busconfig>"""
_SESSIONS = "/org/freedesktop/login1/session/"


class StandInDesktop:
    """Answers as org.freedesktop.login1(5) and the Desktop Notifications Specification say."""

    def __init__(self):
        self.sessions, self.notifications, self.asked = {}, [], 0

    def log_in(self, name="2", *, seat="seat0", uid=None, **facts):
        usual = {"Type": "wayland", "State": "active", "Display": ""}
        usual |= {"Active": True, "Remote": False, "LockedHint": False}
        self.sessions[name] = (os.getuid() if uid is None else uid, seat, usual | facts)

    def log_in_over_ssh(self):
        self.log_in("9", seat="", Type="tty", Remote=True)

    def set_locked(self, locked, name="2"):
        self.sessions[name][2]["LockedHint"] = locked

    def answer(self, call):
        member, path = (call.header.fields[key] for key in (HeaderFields.member, HeaderFields.path))
        sessions = dict(self.sessions)
        if member == "ListSessions":
            self.asked += 1
            rows = [(n, uid, "ada", seat, _SESSIONS + n) for n, (uid, seat, _) in sessions.items()]
            return new_method_return(call, "a(susso)", (rows,))
        if member == "GetAll" and (session := sessions.get(path.removeprefix(_SESSIONS))):
            typed = {k: ("b" if isinstance(v, bool) else "s", v) for k, v in session[2].items()}
            return new_method_return(call, "a{sv}", (typed,))
        if member == "LockSession":
            self.set_locked(True)
            return new_method_return(call)
        if member == "Notify":
            self.notifications.append(call.body[3:5])
            return new_method_return(call, "u", (len(self.notifications),))
        if member == "GetServerInformation":
            return new_method_return(call, "ssss", ("stand-in", "gazeward", "1", "1.2"))
        return new_error(call, "org.freedesktop.DBus.Error.UnknownObject")


@contextmanager
def serving(desktop, folder):
    """Yields the address of the bus."""
    (folder / "bus.conf").write_text(_CONFIG.format(socket=folder / "bus"))
    command = ["dbus-daemon", f"--config-file={folder}/bus.conf", "--nofork", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
        try:
            address = daemon.stdout.readline().strip()
            bus = open_dbus_connection(address, auth_timeout=30)
            for name in ("org.freedesktop.login1", "org.freedesktop.Notifications"):
                bus.send_and_get_reply(message_bus.RequestName(name))
            threading.Thread(target=_serve, args=(desktop, bus), daemon=True).start()
            yield address
        finally:
            daemon.kill()


def _serve(desktop, bus):
    with bus, suppress(OSError):  # until the daemon goes
        while message := bus.receive():
            if message.header.message_type is MessageType.method_call:
                bus.send(desktop.answer(message))


@pytest.fixture
def desktop(home, no_desktop, monkeypatch):
    """With this user logged in at it. One daemon serves as both buses."""
    if not shutil.which("dbus-daemon"):
        pytest.skip("needs dbus-daemon")
    stand_in = StandInDesktop()
    stand_in.log_in()
    with serving(stand_in, home) as address:
        for name in ("DBUS_SYSTEM_BUS_ADDRESS", "DBUS_SESSION_BUS_ADDRESS"):
            monkeypatch.setenv(name, address)
        yield stand_in
