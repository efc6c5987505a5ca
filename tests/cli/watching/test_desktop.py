"""Against a private D-Bus daemon, with python-dbusmock's logind and a stand-in agent."""

import json
import os
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from gazeward_cli.watching import notifications
from gazeward_cli.watching.desktop import NO_LOGIN, BusError, Login, at_desk, current_login
from gazeward_cli.watching.lock.holders import HELD_S, is_screensaver_on
from support.peers import PATIENCE_S, eventually

# As `loginctl lock-session` and a desktop together do.
LOCKER = """
from jeepney import DBusAddress, new_method_call
from jeepney.io.blocking import open_dbus_connection
name = "org.freedesktop.login1"
session = DBusAddress("/org/freedesktop/login1/session/2", name, f"{name}.Session")
open_dbus_connection("SYSTEM", auth_timeout=30).send_and_get_reply(
    new_method_call(session, "SetLockedHint", "b", (True,))
)
"""


@pytest.fixture
def locker(tmp_path):
    (notes := tmp_path / "causes").touch()
    script = 'echo $GAZEWARD_CAUSE >> "$0"; "$@" &'
    return [
        "sh",
        "-c",
        script,
        notes,
        sys.executable,
        "-c",
        LOCKER,
    ], lambda: notes.read_text().split()


def test_the_login_is_this_users_own_that_has_the_screen(desktop):
    desktop.log_out()
    desktop.log_in_over_ssh()
    desktop.log_in("3", uid=os.getuid() + 1)
    desktop.log_in("4", State="closing")
    assert current_login() == NO_LOGIN
    desktop.log_in("7", Type="tty")  # as under startx
    desktop.log_in("5", Type="x11", Display=":0", LockedHint=True, Active=False)
    assert current_login() == Login("7", is_x11=True, others=("5",))
    desktop.change("7", Active=False)
    assert current_login() == Login("5", True, ":0", is_active=False, is_x11=True, others=("7",))


def test_a_warning_is_critical_and_is_taken_down(desktop):
    desktop.show_notifications()
    notifications.notify("Soon", "Look here.", 0.01)
    assert eventually(lambda: desktop.notifications("CloseNotification")) == [[1]]
    assert desktop.notifications()[0][6]["urgency"] == ("y", 2)


def test_macos_is_warned_too(tmp_path, monkeypatch):
    (tmp_path / "bin/osascript").write_text(f'#!/bin/sh\nshift 2; echo "$@" > {tmp_path}/shown')
    (tmp_path / "bin/osascript").chmod(0o755)
    (shown := tmp_path / "shown").touch()
    monkeypatch.setattr(notifications, "sys", SimpleNamespace(platform="darwin"))
    notifications.notify("Soon", "Look here.", 9.6)
    assert eventually(shown.read_text) == "Soon Look here. 10\n"


def test_a_screen_saver_that_sets_no_hint_is_asked(desktop):
    assert not is_screensaver_on()
    desktop.run_screensaver("org.freedesktop.ScreenSaver")
    desktop.set_screensaver("org.freedesktop.ScreenSaver", "1 / 0")  # it answers with an error
    desktop.run_screensaver("org.mate.ScreenSaver")
    assert not is_screensaver_on()
    desktop.set_screensaver("org.mate.ScreenSaver", True)
    assert is_screensaver_on()


@pytest.mark.parametrize("or_away", [False, True])
def test_a_switch_of_user_ends_the_bridge(desktop, monkeypatch, or_away):
    ended = threading.Event()
    stand_in = SimpleNamespace(getuid=os.getuid, getpid=int, kill=lambda *_: ended.set())
    monkeypatch.setattr("gazeward_cli.watching.desktop.os", stand_in)
    with at_desk(or_away=or_away):
        desktop.change(Active=False)
        assert ended.wait(PATIENCE_S)


def test_a_bridge_that_only_listens_needs_no_login(desktop):
    desktop.log_out()
    with at_desk(or_away=True):
        assert current_login() == NO_LOGIN


@pytest.mark.parametrize("address", ["unix:path={home}/nothing", "nonsense", "autolaunch:scope=x"])
def test_a_bus_that_is_not_there_is_an_error_with_a_name(home, monkeypatch, address):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", address.format(home=home))
    with pytest.raises(BusError, match="system bus"):
        current_login()


@pytest.mark.full
def test_a_badly_matched_owner_is_warned_locked_out_once_and_then_trusted(
    spawn, agent, desktop, locker, home
):
    command, causes = locker
    desktop.show_notifications()
    agent.set("unsure")
    options = "--unsure-after", 3, "--offline-after", 600, "--every", 20, "--trust-unlock"
    watch = spawn("watch", *options, "--", *command, stderr=subprocess.PIPE)
    eventually(lambda: current_login().is_locked)
    summary, body = eventually(desktop.notifications)[0][3:5]
    assert summary.startswith("The screen locks in") and "Keep reading" in body
    log = home / "logs" / "audit.jsonl"
    eventually(log.exists)
    time.sleep(HELD_S + 1)  # as a password takes
    assert causes() == ["unsure"]
    desktop.change(LockedHint=False)
    assert any("was unlocked" in line for line in watch.stderr)
    time.sleep(5)  # in which an untrusted person would be locked out
    assert (causes(), agent.unlocks) == (["unsure"], 1)
    agent.set("unsure", stretch="another")
    eventually(lambda: current_login().is_locked)
    eventually(lambda: log.read_text().count("\n") == 3)
    entries = map(json.loads, log.read_text().splitlines())
    assert [each.get("cause", each["what"]) for each in entries] == ["unsure", "unlock", "unsure"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("command", "result", "said"),
    [
        (None, "ok", "the system says that the screen locked"),
        (["false"], "fail", "exited with 1"),
        (["true"], "fail", "nothing says that the screen locked"),
        (["sleep", "12"], "fail", "is still running"),
    ],
)
def test_doctor_has_the_running_lock_prove_itself(
    spawn, gazeward, desktop, locker, command, result, said
):
    watch = spawn("watch", "--after", 600, "--", *command or locker[0], stderr=subprocess.PIPE)
    assert any("Will run" in line for line in watch.stderr)
    proof = json.loads(
        gazeward("doctor", "--json", "--listen", 1, "--lock").stdout.splitlines()[-1]
    )
    assert (proof["check"], proof["result"]) == ("lock", result)
    assert said in proof["detail"]
    assert current_login().is_locked == (result == "ok")


@pytest.mark.full
def test_a_login_over_ssh_starts_no_bridge_and_a_logout_ends_it(spawn, desktop, home):
    desktop.log_out()
    desktop.log_in_over_ssh()
    arguments = "service", "at-desk", "bridge", "simulate", "--patience", 0
    bridge = spawn(*arguments, stderr=subprocess.PIPE)
    assert "Leaving the tracker alone" in bridge.stderr.readline()
    assert not (home / "sockets" / "samples").exists()
    desktop.log_in()
    eventually((home / "sockets" / "samples").exists)
    desktop.log_out()
    assert bridge.wait(PATIENCE_S) == 0
