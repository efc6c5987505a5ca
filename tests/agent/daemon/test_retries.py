"""Checks that are tried again, as the daemon counts them. The people are simulated."""

import functools

import pytest

from gazeward_agent.decision.tries import Tries
from gazeward_agent.scoring.gallery import Gallery
from gazeward_agent.scoring.levels import Levels
from gazeward_bridge.simulator import simulate
from support.daemon import Daemon
from support.thresholds import weighing_at_most


@functools.cache
def gaze(person, take):
    return simulate(person, 16, take=take, rate_hz=250.0)


def penalty_after(failures):
    tries = Tries()
    for _ in range(failures):
        tries.fail_check()
    return tries.check_penalty


@pytest.fixture
def restart(store, monkeypatch):
    """The seat expects somebody else, so that only the checks count as Ada's tries."""
    monkeypatch.setattr(Levels, "early_extra", lambda levels, gaze_s: 0.0)  # the tries alone count
    for name, person in (("ada", 1), ("bob", 3)):
        store.create(name, [simulate(person, 60, rate_hz=250.0)])
    return lambda: Daemon(monkeypatch, "bob")


def passes(daemon, person, take, checks=1):
    for _ in range(checks):
        daemon.ask_for_check("ada", 15.0)
    daemon.play(gaze(person, take))
    daemon.saved_tries.save()
    return [each["passed"] for each in daemon.noted("check")[-checks:]]


def test_each_failed_check_asks_more_of_the_next_though_the_agent_restarts(restart, monkeypatch):
    def passes_with(margin, take):
        monkeypatch.setattr(Gallery, "weigh", weighing_at_most(margin))
        return passes(restart(), 1, take) == [True]

    assert passes_with(0.05, 1)
    assert passes(restart(), 2, 1) == [False]
    assert not passes_with(penalty_after(1) - 0.05, 2)
    assert not passes_with(penalty_after(2) - 0.05, 3)
    assert passes_with(penalty_after(3) + 0.05, 4)
    assert passes_with(0.05, 5)  # the owner has passed, and so the count starts again


def test_checks_that_run_at_once_are_not_all_the_first(restart, monkeypatch):
    monkeypatch.setattr(Gallery, "weigh", weighing_at_most(0.05))
    assert passes(restart(), 1, 1, checks=3) == [True, False, False]
