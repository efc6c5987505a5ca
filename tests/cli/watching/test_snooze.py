"""Pausing the lock."""

import time
from types import SimpleNamespace

import pytest

from gazeward_cli.watching.lock import files
from gazeward_protocol.home import Home
from support.lock_bench import OPEN, audit
from support.peers import eventually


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
    assert files.current_snooze(Home.locate()) is None


def test_whoever_has_just_taken_over_cannot_snooze_in_the_owners_name(agent, gazeward):
    agent.set("verified")
    agent.answer_checks("no_match")
    eventually(lambda: gazeward("snooze", 120).exit_code == 1 and agent.checks)
    assert files.current_snooze(Home.locate()) is None


@pytest.mark.parametrize(
    ("steady_s", "passed_s", "boot", "holds"),
    [(5059, 59, "a", True), (5060, 60, "a", False), (5009, 9, "b", False), (90, 9000, "a", False)],
    ids=["in time", "too late", "a reboot", "a reboot that keeps the clock's name"],
)
def test_a_snooze_ends_in_time_and_with_a_reboot(monkeypatch, steady_s, passed_s, boot, holds):
    def set_clocks(steady_s, passed_s, name):
        clock = SimpleNamespace(steady_s=lambda: steady_s, local_clock=lambda: name)
        monkeypatch.setattr(files, "clock", clock)
        monkeypatch.setattr(time, "time", lambda: 1.8e9 + passed_s)

    set_clocks(5000, 0, "a")
    files.begin_snooze(Home.locate(), "ada", 60)
    set_clocks(steady_s, passed_s, boot)
    assert bool(files.current_snooze(Home.locate())) == holds
