"""Against a private D-Bus daemon, with stand-ins for logind and the agent."""

import json
import os
import subprocess
import sys

import pytest

from gazeward_cli.watching.desktop import NO_LOGIN, BusError, Login, current_login
from support.peers import PATIENCE_S, eventually

# As `loginctl lock-session` and a desktop together do.
LOCKER = """
from jeepney import DBusAddress, new_method_call
from jeepney.io.blocking import open_dbus_connection
logind = DBusAddress("/org/freedesktop/login1", "org.freedesktop.login1", "a.Manager")
open_dbus_connection("SYSTEM", auth_timeout=30).send_and_get_reply(
    new_method_call(logind, "LockSession")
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


def let_it_look(desktop, times):
    asked = desktop.asked
    eventually(lambda: desktop.asked >= asked + times)


def test_the_login_is_this_users_own_at_the_screen(desktop):
    desktop.sessions.clear()
    desktop.log_in_over_ssh()
    desktop.log_in("3", uid=os.getuid() + 1)
    desktop.log_in("4", State="closing")
    assert current_login() == NO_LOGIN
    desktop.log_in("7", Type="tty")
    assert current_login() == Login("7")
    desktop.log_in("5", Type="x11", Display=":0", LockedHint=True, Active=False)
    assert current_login() == Login("5", True, ":0")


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
    agent.set("unsure")
    options = "--unsure-after", 3, "--offline-after", 600, "--every", 20, "--trust-unlock"
    watch = spawn("watch", *options, "--", *command, stderr=subprocess.PIPE)
    eventually(lambda: current_login().is_locked)
    ((summary, body),) = eventually(lambda: desktop.notifications)
    assert summary.startswith("The screen locks in") and "Keep reading" in body
    let_it_look(desktop, 4)
    assert causes() == ["unsure"]
    desktop.set_locked(False)
    assert any("was unlocked" in line for line in watch.stderr)
    let_it_look(desktop, 20)  # 5 s or more
    assert causes() == ["unsure"]
    agent.set("unsure", sitting="another")
    eventually(lambda: current_login().is_locked)
    log = home / "logs" / "audit.jsonl"
    eventually(lambda: log.read_text().count("\n") == 3)
    entries = map(json.loads, log.read_text().splitlines())
    assert [each.get("cause", each["what"]) for each in entries] == ["unsure", "unlock", "stranger"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("command", "result", "said"),
    [
        (None, "ok", "logind says that the screen locked"),
        (["false"], "fail", "exited with 1"),
        (["true"], "fail", "nothing says that the screen locked"),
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
    desktop.sessions.clear()
    desktop.log_in_over_ssh()
    bridge = spawn("service", "at-desk", "bridge", "simulate", "--patience", 0)
    let_it_look(desktop, 12)
    assert not (home / "sockets" / "samples").exists()
    desktop.log_in()
    eventually((home / "sockets" / "samples").exists)
    del desktop.sessions["2"]
    assert bridge.wait(PATIENCE_S) == 0
