"""The lock with real lockers, on a clock that the test turns, and with logind's word given."""

import json
import signal
import subprocess
from types import SimpleNamespace

import msgspec
import pytest

from gazeward_agent.lock.policy import LockPolicy
from gazeward_cli.watching.desktop import NO_LOGIN, Login
from gazeward_cli.watching.lock import snooze
from gazeward_cli.watching.lock.screen_lock import ScreenLock
from gazeward_protocol import IdentityEvent
from gazeward_protocol.home import Home
from support.peers import event_fields, eventually

OPEN, LOCKED = Login("2"), Login("2", is_locked=True)
FOREGROUND = ["sh", "-c", 'trap "exit 0" USR1; echo; while :; do sleep 0.02; done']


class Bench:
    def __init__(self, command, login, started):
        self.logind, self.now_s, self.runs_s = SimpleNamespace(login=login), 0, []
        self._command, self._started = command, started
        self.restart()

    def restart(self):
        policy = LockPolicy.of("ada", trust_unlock=True)
        self._lock = ScreenLock(policy, self._command, self.logind, self.now_s)

    def hold(self, state, seconds, login="as before"):
        self.logind.login = self.logind.login if login == "as before" else login
        fields = event_fields(state=state, reason="gathering", sitting="a", run_id="", seq=0)
        for _ in range(seconds):
            self.now_s += 1
            self._lock(msgspec.convert(fields, IdentityEvent), self.now_s)
            if len(self._started) > len(self.runs_s):
                self.runs_s.append(self.now_s)
                self._started[-1].stdout.readline()  # it has ended, or is ready for its signal
                if self._command is not FOREGROUND:
                    self._started[-1].wait()

    def end_locker(self, number):
        self._started[-1].send_signal(number)
        self._started[-1].wait()


@pytest.fixture
def bench(monkeypatch):
    started, popen = [], subprocess.Popen

    def noting(command, **options):
        if command[0] == "systemctl":
            return popen(command, **options)
        started.append(popen(command, **options | {"stdout": subprocess.PIPE}))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noting)
    yield lambda command, login: Bench(command, login, started)
    for process in started:
        with process:
            process.kill()


def audit(home):
    lines = (home / "logs" / "audit.jsonl").read_text().splitlines()
    return [tuple(v for k, v in json.loads(line).items() if k != "time") for line in lines]


def test_a_lock_that_somebody_else_began_is_respected_and_its_unlock_is_trusted(bench, home):
    lock = bench(["true"], LOCKED)
    lock.hold("absent", 100)
    lock.hold("unsure", 100, OPEN)
    lock.hold("rejected", 1)
    lock.hold("absent", 100, LOCKED)
    assert lock.runs_s == [201]
    assert audit(home) == [("lock", "desktop"), ("unlock",), ("lock", "stranger")]


def test_a_lock_is_one_entry_though_the_owner_is_verified_before_logind_tells(bench, home):
    lock = bench(["true"], OPEN)
    lock.hold("absent", 30)
    lock.hold("verified", 2)
    lock.hold("verified", 2, LOCKED)
    assert audit(home) == [("lock", "absent")]


@pytest.mark.parametrize("login", [None, Login("3")], ids=["logind gone", "a new login"])
def test_only_an_unlock_earns_trust(bench, home, login):
    lock = bench(["true"], LOCKED)
    lock.hold("unsure", 100)
    lock.hold("unsure", 40, login)
    assert lock.runs_s == [131]
    assert ("unlock",) not in audit(home)


def test_already_locked_is_not_retried_just_after_the_password(bench, home):
    lock = bench(["mkdir", str(home / "locked")], None)  # which works only once
    lock.hold("absent", 100)
    assert lock.runs_s == [30, 61, 92]
    assert audit(home) == [("lock", "absent")]


def test_a_locker_in_the_foreground_tells_of_the_password_and_is_never_doubled(bench, home):
    lock = bench(FOREGROUND, OPEN)
    for state in ("unsure", "verified", "rejected"):
        lock.hold(state, 100)
    lock.end_locker(signal.SIGUSR1)
    lock.hold("unsure", 100)
    assert lock.runs_s == [30]
    assert audit(home) == [("lock", "unsure"), ("unlock",)]


def test_a_locker_that_crashes_is_no_password(bench):
    lock = bench(FOREGROUND, OPEN)
    lock.hold("unsure", 100)
    lock.end_locker(signal.SIGKILL)
    lock.hold("unsure", 100)
    assert lock.runs_s == [30, 103]


def test_a_locker_that_outlived_its_watcher_is_not_doubled(bench):
    lock = bench(FOREGROUND, OPEN)
    lock.hold("unsure", 100)
    lock.restart()
    lock.hold("unsure", 100)
    lock.end_locker(signal.SIGKILL)
    lock.hold("unsure", 100)
    assert lock.runs_s == [30, 231]


def test_a_service_waits_for_a_login_and_gives_its_locker_that_display(
    bench, tmp_path, monkeypatch
):
    monkeypatch.setenv("NOTIFY_SOCKET", "ours")
    monkeypatch.setenv("WAYLAND_DISPLAY", "yesterday's")
    told = tmp_path / "told"
    lock = bench(["sh", "-c", 'echo $DISPLAY $WAYLAND_DISPLAY > "$0"', str(told)], NO_LOGIN)
    lock.hold("offline", 100)
    (tmp_path / "environment").write_text("LANG=C\nWAYLAND_DISPLAY=wayland-1\n")
    lock.hold("offline", 40, Login("2", display=":1"))
    assert (lock.runs_s, told.read_text()) == ([131], ":1 wayland-1\n")


@pytest.mark.parametrize(("user", "runs_s"), [("ada", [130]), ("bob", [1, 32, 63, 94, 125])])
def test_the_verified_user_can_snooze_and_anybody_can_end_it(
    bench, agent, gazeward, home, user, runs_s
):
    lock = bench(["true"], OPEN)
    agent.set("verified", user)
    eventually(lambda: gazeward("snooze", 20).exit_code == 0)
    lock.hold("rejected", 100)
    agent.stop()
    assert gazeward("snooze", 0).stdout == "The pause is over.\n"
    lock.hold("absent", 40)
    assert lock.runs_s == runs_s
    assert [each[1:] for each in audit(home) if each[0] == "snooze"] == [(user, 1200), (user, 0)]


@pytest.mark.parametrize(("state", "minutes", "code"), [("unsure", 5, 1), ("verified", 121, 2)])
def test_a_snooze_is_refused(agent, gazeward, state, minutes, code):
    agent.set(state)
    assert gazeward("snooze", minutes).exit_code == code
    assert snooze.current_snooze(Home.locate()) is None


def test_whoever_has_just_taken_over_cannot_snooze_in_the_owners_name(agent, gazeward):
    agent.set("verified")
    agent.answer_checks("no_match")
    eventually(lambda: gazeward("snooze", 120).exit_code == 1 and agent.checks)
    assert snooze.current_snooze(Home.locate()) is None


@pytest.mark.parametrize(("now_s", "boot", "holds"), [(59, "a", 1), (60, "a", 0), (9, "b", 0)])
def test_a_snooze_ends_in_time_and_with_a_reboot(monkeypatch, now_s, boot, holds):
    def set_clock(at_s, name):
        clock = SimpleNamespace(steady_s=lambda: at_s, local_clock=lambda: name)
        monkeypatch.setattr(snooze, "clock", clock)

    set_clock(0, "a")
    snooze.begin_snooze(Home.locate(), "ada", 60)
    set_clock(now_s, boot)
    assert bool(snooze.current_snooze(Home.locate())) == holds
