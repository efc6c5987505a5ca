"""The guide's lock under real systemd, logind and X11 lockers. `run.sh` boots the guest.

Whether a screen is locked is asked of the X server, and never of gazeward or logind.
"""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from support import waiting

assert Path("/rig/arguments").exists(), "These end sessions, so they run only in the guest."

OWNER, STRANGER = 7, 4
PATIENCE_S = 90
eventually = partial(waiting.eventually, patience_s=PATIENCE_S, every_s=0.5)
UID = 1000
LOG = Path("/home/ada/.local/share/gazeward/logs/audit.jsonl")
AS_ADA = {
    "user": "ada",
    "group": "ada",
    "cwd": "/home/ada",
    "text": True,
    "env": {
        "HOME": "/home/ada",
        "PATH": "/usr/bin",
        "NUMBA_CPU_NAME": "generic",
        "XDG_RUNTIME_DIR": f"/run/user/{UID}",
        "DBUS_SESSION_BUS_ADDRESS": f"unix:path=/run/user/{UID}/bus",
    },
}
DESKTOP = """Xvfb $DISPLAY -screen 0 320x240x24 -noreset &
until xdotool getmouselocation; do sleep 0.2; done
systemctl --user import-environment DISPLAY
{locker} &
dunst &
wait"""
XSS_LOCK = "xss-lock -- i3lock -n"
numbers = count(2)


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, **{"text": True} | options)
    return done.stdout.strip()


def gazeward(*arguments, check=True):
    command = ["python3", "-m", "gazeward_cli", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, **AS_ADA)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done.stdout


def lock_service(*command):
    return output("systemctl", "--user", *command, "gazeward-lock", **AS_ADA)


def journal():
    return output("journalctl", "-o", "cat", "_SYSTEMD_USER_UNIT=gazeward-lock.service")


def locks():
    """What the audit log says of the screen."""
    notes = map(json.loads, LOG.read_text().splitlines() if LOG.exists() else ())
    found = (each for each in notes if "lock" in each["what"] or each["what"] == "reopen")
    return [" ".join(filter(None, [each["what"], each.get("cause")])) for each in found]


def proof():
    found = json.loads(
        gazeward("doctor", "--json", "--listen", 1, "--lock", check=False).splitlines()[-1]
    )
    assert found["check"] == "lock"
    return found["result"]


class Session:
    """A login through PAM. With no `kind` it has no seat and no desktop, like one over SSH."""

    def __init__(self, user, kind, locker):
        number = next(numbers)
        self.unit, self.display = f"login{number}", f":{number}"
        settings = {"XDG_SESSION_TYPE": kind or "tty", "XDG_SESSION_CLASS": "user"}
        if kind:
            settings |= {"XDG_SEAT": "seat0", "XDG_VTNR": number, "DISPLAY": self.display}
        told = Path(f"/tmp/{self.unit}")
        script = Path(f"/tmp/{self.unit}.sh")
        programs = DESKTOP.format(locker=locker) if kind else "sleep 9999"
        script.write_text(f"echo $XDG_SESSION_ID > {told}\n{programs}")
        options = [f"--setenv={name}={value}" for name, value in settings.items()]
        login = f"--unit={self.unit}", "-p", "PAMName=rig", "-p", f"User={user}"
        subprocess.run(["systemd-run", "--quiet", *login, *options, "sh", script], check=True)
        self.id = eventually(lambda: told.exists() and told.read_text().strip())
        if kind:
            eventually(lambda: self.pids(locker.split()[0][:15]))
            self.activate()

    def activate(self):
        output("loginctl", "activate", self.id)
        eventually(lambda: self.fact("Active") == "yes")

    def fact(self, name):
        return output("loginctl", "show-session", self.id, "-p", name, "--value")

    def pids(self, program):
        found = map(int, output("pgrep", "-x", program).split())
        return [pid for pid in found if f"DISPLAY={self.display}\0" in _environment(pid)]

    def kill(self, program):
        for pid in self.pids(program):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def x11(self, *command):
        return output("xdotool", *command, env={"DISPLAY": self.display})

    def is_locked(self, by="i3lock"):
        return bool(self.x11("search", "--onlyvisible", "--name", by))

    def give_password(self):
        self.x11("type", "sesame\r")


def _environment(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/environ").read_text()
    return ""


class Rig:
    def __init__(self):
        self.sessions, self._seat = [], None

    def log_in(self, kind="x11", user="ada", locker=XSS_LOCK):
        self.sessions.append(Session(user, kind, locker))
        return self.sessions[-1]

    def seat(self, who):
        """A person's number for the real agent, or a state in place of it."""
        if self._seat is None:
            command = ["python3", "/rig/seat.py", "gaze" if isinstance(who, int) else "events"]
            self._seat = subprocess.Popen(command, stdin=subprocess.PIPE, **AS_ADA)
        print(who, file=self._seat.stdin, flush=True)

    def install_lock(self, *options):
        self.seat("verified")
        eventually(lambda: "verified" in gazeward("status", check=False))
        gazeward("service", "install", "--bridge", "none", "--no-agent", "--lock-after", *options)

    def close(self):
        print(journal()[-3000:], locks(), sep="\n")
        for file in Path("/home/ada/.config/systemd").rglob("gazeward-*"):
            file.unlink()
        if self._seat:
            with self._seat:
                self._seat.kill()
        for user in ("ada", "bob"):
            output("loginctl", "kill-user", "--signal=KILL", user)
            output("loginctl", "terminate-user", user)
        eventually(lambda: not Path(f"/run/user/{UID}").exists())
        LOG.unlink(missing_ok=True)


@pytest.fixture
def rig():
    made = Rig()
    yield made
    made.close()


def test_the_guides_steps_with_the_real_agent(rig):
    desktop = rig.log_in()
    rig.seat(OWNER)
    gazeward("service", "install", "--bridge", "none", "--lock")
    eventually(lambda: gazeward("status", check=False).startswith("verified ada"))
    assert proof() == "ok"
    assert desktop.is_locked()
    desktop.give_password()
    eventually(lambda: "reopen" in locks())
    assert not desktop.is_locked()
    rig.seat(STRANGER)
    eventually(desktop.is_locked)
    eventually(lambda: len(locks()) == 3)
    assert locks()[:2] == ["lock doctor", "reopen"]
    assert "The screen locked (a test)" in gazeward("history")
    said = output("journalctl", "-o", "cat", "_SYSTEMD_USER_UNIT=gazeward-agent.service")
    assert "Ready" in said
    assert "Locking" in journal()
    assert "ada" not in said + journal()
    assert "Stopped and removed gazeward-lock" in gazeward("service", "remove")


def test_beside_a_remote_login_both_desktops_lock_and_a_failing_service_locks_them_too(rig):
    rig.log_in(kind=None)
    first, second = rig.log_in("tty"), rig.log_in("tty")  # as under startx
    rig.install_lock(10)
    rig.seat("absent")
    eventually(lambda: "1" in output("dunstctl", "count", "displayed", **AS_ADA))
    eventually(lambda: locks() == ["lock absent"])
    assert (first.is_locked(), second.is_locked()) == (True, True)
    rig.seat("verified")
    first.give_password()
    second.give_password()
    eventually(lambda: "reopen" in locks() and not first.is_locked())
    lock_service("kill", "--signal=KILL")
    eventually(lambda: first.is_locked() and second.is_locked())
    eventually(lambda: locks()[2:] == ["lock_service_failed", "lock failure"], patience_s=20)


def test_a_crashed_locker_is_no_password_and_a_killed_xss_lock_is_noticed(rig):
    desktop = rig.log_in()
    rig.install_lock(10, "--trust-unlock")
    rig.seat("unsure")
    eventually(lambda: locks() == ["lock unsure"])
    desktop.kill("i3lock")
    eventually(lambda: locks() == ["lock unsure", "reopen", "lock unsure"])
    assert desktop.is_locked()
    desktop.kill("xss-lock")
    desktop.give_password()
    eventually(lambda: locks()[3:] == ["reopen", "lock_failed unsure"])
    assert (desktop.is_locked(), desktop.fact("LockedHint")) == (False, "yes")


def test_a_locker_of_our_own_tells_a_crash_from_the_password(rig):
    other, desktop = rig.log_in(), rig.log_in()
    desktop, other = other, desktop  # so that the manager has the wrong display
    desktop.activate()
    rig.install_lock(10, "--trust-unlock", "--", "i3lock", "-n")
    rig.seat("unsure")
    eventually(lambda: locks() == ["lock unsure"])
    assert (desktop.is_locked(), other.is_locked()) == (True, False)
    desktop.kill("i3lock")
    eventually(lambda: locks() == ["lock unsure", "locker_crashed", "lock unsure"])
    desktop.give_password()
    eventually(lambda: locks()[-1] == "unlock")
    time.sleep(15)  # in which somebody who was not trusted would be locked out
    assert not desktop.is_locked()


def test_a_screen_saver_that_sets_no_hint_confirms_the_lock(rig):
    desktop = rig.log_in(locker="mate-screensaver")
    eventually(
        lambda: "org.mate.ScreenSaver " in output("busctl", "--user", "--acquired", **AS_ADA)
    )
    rig.install_lock(10, "--trust-unlock")
    assert proof() == "ok"
    assert (desktop.is_locked("mate-screensaver"), desktop.fact("LockedHint")) == (True, "no")
    desktop.kill("mate-screensave")
    eventually(lambda: locks() == ["lock doctor", "reopen"])


def test_sleep_is_no_locker(rig):
    rig.log_in()
    rig.install_lock(30, "--", "sleep", 60)
    assert proof() == "fail"
    assert locks() == ["lock_failed doctor"]


def test_a_switch_of_user_ends_the_bridge_until_its_user_is_back(rig):
    def has_bridge():
        return "/gazeward/sockets/samples" in Path("/proc/net/unix").read_text()

    desktop = rig.log_in()
    bridge = "service", "at-desk", "bridge", "simulate", "--patience", 0
    unit = "systemd-run", "--user", "-p", "Restart=always", "python3", "-m", "gazeward_cli"
    output(*unit, *bridge, **AS_ADA)
    eventually(has_bridge)
    rig.log_in(user="bob")
    eventually(lambda: not has_bridge())
    time.sleep(10)  # in which it has started again, and must wait
    assert not has_bridge()
    desktop.activate()
    eventually(has_bridge)
