"""The lock with real processes, on a clock that the test turns, and with logind's word given."""

import json
import os
import secrets
import shutil
import subprocess
import threading
from dataclasses import replace
from types import SimpleNamespace

import msgspec
import pytest

from gazeward_agent.lock.policy import LockPolicy
from gazeward_cli.watching.desktop import Login
from gazeward_cli.watching.lock import holders, screen_lock
from gazeward_cli.watching.lock.screen_lock import ScreenLock
from gazeward_protocol import IdentityEvent
from support.peers import event_fields

OPEN, LOCKED = Login("2"), Login("2", is_locked=True)
X11_OPEN, X11_LOCKED = (replace(each, is_x11=True) for each in (OPEN, LOCKED))
STAYING = 'trap "exit 0" USR1; echo stays; read line'  # SIGUSR1 stands for the password
HANGING = ["sh", "-c", STAYING]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


class Bench:
    def __init__(self, command, login, started):
        self.logind, self.now_s, self.runs_s = SimpleNamespace(login=login), 0, []
        self._command, self.started, self.expected = command, started, "ada"
        self.restart()

    def restart(self):
        policy = LockPolicy.of("ada", 30, trust_unlock=True)
        self._lock = ScreenLock(policy, self._command, self.logind, self.now_s)

    def hold(self, state, seconds, login="as before"):
        self.logind.login = self.logind.login if login == "as before" else login
        fields = event_fields(state=state, reason="gathering", stretch="a", run_id="", seq=0)
        fields["user"] = self.expected
        for _ in range(seconds):
            self.now_s, before = self.now_s + 1, len(self.started)
            self._lock(msgspec.convert(fields, IdentityEvent), self.now_s)
            if len(self.started) > before:
                self.runs_s.append(self.now_s)
                if self.started[-1].stdout.readline() != b"stays\n":
                    self.started[-1].wait()

    def end_locker(self, number):
        self.started[-1].send_signal(number)
        self.started[-1].wait()


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Shells under names that count as a locker's, xss-lock's and GNOME's, in this test alone."""
    paths = {}
    for kind in ("LOCKERS", "RELAYS", "SHELLS"):
        (path := tmp_path / secrets.token_hex(6)).symlink_to(shutil.which("sh"))
        monkeypatch.setattr(holders, kind, {path.name})
        paths[kind] = str(path)
    monkeypatch.setenv("XDG_SESSION_ID", "2")
    return SimpleNamespace(
        locker=[paths["LOCKERS"], "-c", STAYING],
        shell=[paths["SHELLS"], "-c", STAYING],
        relay=[paths["RELAYS"], "-c", STAYING],
        # Its child, of any name, lasts for one line of input.
        locking_relay=[paths["RELAYS"], "-c", f"sh -c '{STAYING}'; {STAYING}"],
    )


@pytest.fixture
def told(monkeypatch):
    """Gives how often the agent has been told of a password."""
    calls = []
    monkeypatch.setattr(screen_lock, "note_unlock", lambda home: calls.append(home))

    def count():
        for thread in threading.enumerate():
            if thread.name == "gazeward-unlock":
                thread.join()
        return len(calls)

    return count


@pytest.fixture
def bench(monkeypatch, programs, told):
    started, popen = [], subprocess.Popen

    def noting(command, **options):
        if command[0] == "systemctl":
            return popen(command, **options)
        started.append(popen(command, **options | PIPES))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noting)
    monkeypatch.setattr(holders, "is_screensaver_on", lambda: False)
    yield lambda command, login: Bench(command, login, started)
    for process in started:
        with process:
            process.kill()


def running(command, **environment):
    """A program of the desktop's, which the bench ends."""
    process = subprocess.Popen(command, env=os.environ | environment)
    process.stdout.readline()
    return process


def kill(process):
    process.kill()
    process.wait()


def give_password(relay):
    relay.stdin.write(b"\n")
    relay.stdin.flush()
    relay.stdout.readline()


def audit(home):
    lines = (home / "logs" / "audit.jsonl").read_text().splitlines()
    return [tuple(v for k, v in json.loads(line).items() if k != "time") for line in lines]
