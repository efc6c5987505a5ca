"""When the lock asks for the screen to lock, and whom it then trusts."""

import threading

import pytest

from gazeward_cli.watching.desktop import Login
from gazeward_cli.watching.lock import screen_lock
from support.lock_bench import LOCKED, OPEN, audit
from support.peers import PATIENCE_S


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


def test_the_log_gives_words_and_no_codes(bench, caplog):
    caplog.set_level("INFO")
    bench(["false"], OPEN).hold("absent", 31)
    assert "Locking because of 30 s of an empty chair." in caplog.text
    for code in ("absent", "gathering", "Error", "Errno"):
        assert code not in " ".join(caplog.messages)
