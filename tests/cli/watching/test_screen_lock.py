"""The lock with real processes, on a clock that the test turns, and with logind's word given."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import msgspec
import pytest

from gazeward_agent.lock.policy import LockPolicy
from gazeward_cli.services.manager import lock_status
from gazeward_cli.watching.desktop import NO_LOGIN, Login
from gazeward_cli.watching.lock import holders, screen_lock, screensaver, snooze
from gazeward_cli.watching.lock.failure import lock_after_failure
from gazeward_cli.watching.lock.screen_lock import ScreenLock
from gazeward_protocol import IdentityEvent
from gazeward_protocol.home import Home
from support.peers import PATIENCE_S, event_fields, eventually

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
    monkeypatch.setattr(screensaver, "is_screensaver_on", lambda: False)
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


def test_a_lock_that_somebody_else_began_is_respected_and_its_unlock_is_trusted(bench, home):
    lock = bench(["true"], LOCKED)
    lock.hold("absent", 100)
    lock.hold("unsure", 100, OPEN)
    lock.hold("rejected", 1)
    lock.hold("absent", 100, LOCKED)
    assert lock.runs_s == [201]
    assert audit(home) == [("lock", "desktop"), ("unlock",), ("lock", "stranger")]


@pytest.mark.parametrize(("expected", "times"), [("ada", 1), ("bob", 0)])
def test_the_password_vouches_for_the_locks_own_user_alone(bench, told, expected, times):
    lock = bench(["true"], LOCKED)
    lock.expected = expected
    lock.hold("unsure", 10)
    lock.hold("unsure", 10, OPEN)
    assert told() == times


def test_an_agent_that_does_not_answer_holds_up_no_lock(bench, monkeypatch):
    asked, done = threading.Event(), threading.Event()
    monkeypatch.setattr(screen_lock, "note_unlock", lambda home: (asked.set(), done.wait()))
    lock = bench(["true"], LOCKED)
    lock.hold("unsure", 10)
    lock.hold("unsure", 1, OPEN)
    assert asked.wait(PATIENCE_S)
    lock.hold("rejected", 1)
    done.set()
    assert lock.runs_s == [12]


@pytest.mark.parametrize(
    ("locked", "held_s", "has_shell", "ending"),
    [
        (X11_LOCKED, 10, True, "unlock"),
        (X11_LOCKED, 10, False, "reopen"),
        (LOCKED, 1, False, "reopen"),
    ],
    ids=["GNOME on X11", "a hint from who knows what", "a locker that could not start"],
)
def test_a_hint_that_goes_is_the_password_only_where_no_crash_clears_it(
    bench, told, programs, home, locked, held_s, has_shell, ending
):
    lock = bench(["true"], opened := replace(locked, is_locked=False))
    if has_shell:
        running(programs.shell)
    lock.hold("absent", 30)
    lock.hold("absent", held_s, locked)
    lock.hold("unsure", 1, opened)
    assert audit(home) == [("lock", "absent"), (ending,)]
    assert told() == (ending == "unlock")


def test_a_lock_is_one_entry_though_the_owner_is_verified_before_logind_tells(bench, home):
    lock = bench(["true"], OPEN)
    lock.hold("absent", 30)
    lock.hold("verified", 2)
    lock.hold("verified", 2, LOCKED)
    assert audit(home) == [("lock", "absent")]


@pytest.mark.parametrize("login", [None, Login("3")], ids=["logind gone", "a new login"])
def test_only_an_unlock_earns_trust(bench, told, home, login):
    lock = bench(["true"], LOCKED)
    lock.hold("unsure", 100)
    lock.hold("unsure", 40, login)
    assert lock.runs_s == [131]
    assert ("unlock",) not in audit(home)
    assert told() == 0


def test_already_locked_is_not_retried_just_after_the_password(bench, home):
    lock = bench(["mkdir", str(home / "locked")], None)  # which works only once
    lock.hold("absent", 100)
    assert lock.runs_s == [30, 60, 91]


def test_every_session_at_the_screen_is_named_to_loginctl(bench, systemctl):
    bench(["loginctl", "lock-session"], Login("7", others=("2",))).hold("rejected", 1)
    assert systemctl() == ["lock-session 7 2"]


def test_going_between_open_sessions_buys_no_time(bench):
    lock = bench(["true"], Login("2", others=("7",)))
    lock.hold("absent", 20)
    lock.hold("absent", 20, Login("7", others=("2",)))
    assert lock.runs_s == [30]


def test_a_locker_on_another_desktop_does_not_lock_this_one(bench, programs):
    lock = bench(["true"], Login("2", others=("7",)))
    running(programs.locker, XDG_SESSION_ID="7")
    lock.hold("absent", 40)
    assert lock.runs_s == [30]


def test_a_command_that_hangs_is_no_lock_and_is_tried_again(bench, home):
    lock = bench(HANGING, OPEN)
    lock.hold("absent", 60)
    assert lock.runs_s == [30, 40, 52]
    assert audit(home) == [("lock_failed", "absent")]
    assert lock_status() == "failing"


def test_the_end_of_a_slow_command_is_no_password(bench, told, home):
    lock = bench(HANGING, OPEN)
    lock.hold("unsure", 35)
    lock.end_locker(signal.SIGUSR1)
    lock.hold("unsure", 30)
    assert lock.runs_s == [30, 60]
    assert audit(home) == [("lock_unconfirmed", "unsure")]
    assert told() == 0


@pytest.mark.parametrize(
    ("command", "entry", "said"),
    [
        (["echo", "WOULD LOCK"], "lock_unconfirmed", "nothing confirmed a lock (an empty chair)"),
        (["false"], "lock_failed", "The screen failed to lock (an empty chair)"),
    ],
)
def test_history_claims_no_lock_that_was_not_seen(
    bench, told, gazeward, home, command, entry, said
):
    bench(command, OPEN).hold("absent", 100)
    assert audit(home) == [(entry, "absent")]
    assert said in gazeward("history").stdout
    assert told() == 0


def test_a_locker_in_the_foreground_tells_of_the_password_and_is_never_doubled(
    bench, told, programs, home
):
    lock = bench(programs.locker, OPEN)
    for state in ("unsure", "verified", "rejected"):
        lock.hold(state, 100)
    lock.end_locker(signal.SIGUSR1)
    lock.hold("unsure", 100)
    assert lock.runs_s == [30]
    assert audit(home) == [("lock", "unsure"), ("unlock",)]
    assert told() == 1


def test_a_locker_that_crashes_is_no_password(bench, told, programs, home):
    lock = bench(programs.locker, OPEN)
    lock.hold("unsure", 100)
    lock.end_locker(signal.SIGKILL)
    lock.hold("unsure", 100)
    assert lock.runs_s == [30, 103]
    assert audit(home) == [("lock", "unsure"), ("locker_crashed",), ("lock", "unsure")]
    assert told() == 0


def test_nor_is_the_end_of_a_script_around_a_locker(bench, told, programs, home):
    lock = bench(["sh", "-c", '"$@"; true', "script", *programs.locker], OPEN)
    lock.hold("unsure", 100)
    lock.started[-1].communicate()
    lock.hold("unsure", 31)
    assert lock.runs_s == [30, 131]
    assert audit(home) == [("lock", "unsure"), ("reopen",)]
    assert told() == 0


def test_a_locker_that_outlived_its_watcher_is_not_doubled(bench, programs):
    lock = bench(programs.locker, OPEN)
    lock.hold("unsure", 100)
    lock.restart()
    lock.hold("rejected", 100)
    lock.end_locker(signal.SIGKILL)
    lock.hold("unsure", 100)
    assert lock.runs_s == [30, 231]


def test_a_hint_that_xss_lock_clears_is_no_password_but_an_owner_can_get_in(
    bench, told, programs, home
):
    lock = bench(["true"], X11_OPEN)
    for _ in range(2):
        lock.hold("rejected", 1)
        relay = running(programs.locking_relay)
        lock.hold("rejected", 9, X11_LOCKED)
        give_password(relay)  # or the locker crashes: the signs are the same
        lock.logind.login = X11_OPEN
    lock.hold("rejected", 35)
    assert lock.runs_s == [1, 11, 51]
    assert audit(home) == [("lock", "stranger"), ("reopen",)] * 2
    assert told() == 0


@pytest.mark.parametrize("restarts", [False, True])
def test_a_hint_that_outlives_xss_lock_is_not_believed(bench, programs, home, restarts):
    lock = bench(["true"], OPEN)
    lock.hold("absent", 30)
    relay = running(programs.locking_relay)
    lock.hold("absent", 70, LOCKED)
    give_password(relay)
    kill(relay)
    if restarts:
        lock.restart()
    lock.hold("rejected", 1)
    assert lock.runs_s == [30, 101]
    assert ("unlock",) not in audit(home)


def test_a_lock_that_used_to_work_does_not_fail_in_silence(bench, home, monkeypatch):
    monkeypatch.setattr(screen_lock, "warn_of_failure", lambda: warnings.append(lock.now_s))
    lock, warnings = bench(["true"], OPEN), []
    lock.hold("absent", 30)
    lock.hold("absent", 10, LOCKED)
    lock.hold("absent", 60, OPEN)
    assert (lock.runs_s, warnings) == ([30, 71, 81, 93], [79])
    assert audit(home)[-1] == ("lock_failed", "absent")


def test_xss_lock_without_its_locker_is_no_lock(bench, programs, home):
    lock = bench(["true"], X11_OPEN)
    running(programs.relay)
    lock.hold("absent", 30)
    lock.hold("absent", 30, X11_LOCKED)
    assert lock.runs_s == [30, 60]
    assert audit(home) == [("lock_unconfirmed", "absent")]


@pytest.mark.parametrize(("has_shell", "runs_s"), [(True, []), (False, [30])])
def test_on_x11_an_old_hint_needs_something_that_keeps_it(bench, programs, has_shell, runs_s):
    lock = bench(["true"], X11_LOCKED)
    if has_shell:
        running(programs.shell)
    lock.hold("absent", 40)
    assert lock.runs_s == runs_s


def test_a_screen_saver_confirms_a_request_and_nothing_else(bench, home, monkeypatch):
    saver = SimpleNamespace(is_on=lambda: is_on)
    monkeypatch.setattr(holders, "Screensaver", lambda: saver)
    lock, is_on = bench(["true"], OPEN), True
    lock.hold("absent", 100)
    is_on = False
    lock.hold("unsure", 31)
    assert lock.runs_s == [30, 131]
    assert audit(home) == [("lock", "absent"), ("reopen",)]


@pytest.mark.parametrize("folder", ["logs", "sockets"])
def test_an_unusable_folder_does_not_stop_the_lock(bench, home, folder):
    (home / folder).touch()
    lock = bench(["true"], OPEN)
    lock.hold("rejected", 1)
    assert lock.runs_s == [1]


def test_a_service_that_keeps_failing_locks_once_and_the_log_says_why(bench, programs, home):
    lock = bench(programs.locker, OPEN)
    for _ in range(2):
        lock_after_failure(Home.locate(), programs.locker)
    lock.started[-1].stdout.readline()
    lock.restart()
    lock.hold("absent", 10)
    (home / "sockets" / "lock-failed").unlink()  # as if that were long ago
    lock_after_failure(Home.locate(), programs.locker)
    assert len(lock.started) == 1
    assert audit(home) == [("lock_service_failed",), ("lock", "failure")]


def test_a_lock_in_a_terminal_shows_as_running_for_as_long_as_it_does(bench, monkeypatch):
    assert lock_status() == "none"
    bench(["true"], OPEN).hold("verified", 1)
    assert lock_status() == "running"
    later = time.time() + 5
    monkeypatch.setattr(time, "time", lambda: later)
    assert lock_status() == "none"


def test_with_two_desktops_a_locker_gets_the_display_of_the_one_in_use(
    bench, tmp_path, monkeypatch
):
    monkeypatch.setenv("NOTIFY_SOCKET", "ours")
    (tmp_path / "environment").write_text("DISPLAY=:0\n")
    name, told = secrets.token_hex(4), tmp_path / "told"
    lock = bench(["sh", "-c", 'echo $DISPLAY > "$0"', str(told)], Login(name, others=("2",)))
    running(HANGING, XDG_SESSION_ID=name, DISPLAY=":1")
    lock.hold("rejected", 1)
    assert told.read_text() == ":1\n"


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


@pytest.mark.parametrize(("user", "runs_s"), [("ada", [130]), ("bob", [1, 31, 61, 91, 121])])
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


@pytest.mark.parametrize(
    ("steady_s", "passed_s", "boot", "holds"),
    [(5059, 59, "a", True), (5060, 60, "a", False), (5009, 9, "b", False), (90, 9000, "a", False)],
    ids=["in time", "too late", "a reboot", "a reboot that keeps the clock's name"],
)
def test_a_snooze_ends_in_time_and_with_a_reboot(monkeypatch, steady_s, passed_s, boot, holds):
    def set_clocks(steady_s, passed_s, name):
        clock = SimpleNamespace(steady_s=lambda: steady_s, local_clock=lambda: name)
        monkeypatch.setattr(snooze, "clock", clock)
        monkeypatch.setattr(time, "time", lambda: 1.8e9 + passed_s)

    set_clocks(5000, 0, "a")
    snooze.begin_snooze(Home.locate(), "ada", 60)
    set_clocks(steady_s, passed_s, boot)
    assert bool(snooze.current_snooze(Home.locate())) == holds
