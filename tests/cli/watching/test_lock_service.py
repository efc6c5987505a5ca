"""The lock as a service, and what other commands see of it."""

import secrets
import time

import pytest

from gazeward_cli.services.manager import lock_status
from gazeward_cli.watching.desktop import NO_LOGIN, Login
from gazeward_cli.watching.lock.screen_lock import lock_after_failure
from gazeward_protocol.home import Home
from support.lock_bench import HANGING, OPEN, audit, running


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
