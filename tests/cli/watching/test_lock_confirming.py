"""What counts as a locked screen, and which of its endings is the password."""

import signal
from dataclasses import replace
from types import SimpleNamespace

import pytest

from gazeward_cli.services.manager import lock_status
from gazeward_cli.watching.desktop import Login
from gazeward_cli.watching.lock import holders, screen_lock
from support.lock_bench import (
    HANGING,
    LOCKED,
    OPEN,
    X11_LOCKED,
    X11_OPEN,
    audit,
    give_password,
    kill,
    running,
)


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
    def notify(summary, *_):
        warnings.extend([lock.now_s] * (summary == "The screen did not lock"))

    monkeypatch.setattr(screen_lock, "notify", notify)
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
