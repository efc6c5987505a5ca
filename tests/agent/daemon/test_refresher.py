"""An enrolment that is kept fresh, in the agent. Its people are simulated: this tests plumbing."""

from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest

from gazeward_agent.daemon.refresher import QUIET_S, Refresher
from gazeward_agent.enrolment.people import profile_in
from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.store import Store
from gazeward_agent.verifier import Expected, Verifier
from gazeward_bridge.simulator import simulate
from gazeward_protocol.home import Home, locked
from gazeward_protocol.transport import clock


def gaze(person, take, seconds=60):
    return simulate(person, seconds, take=take, rate_hz=250.0)


def enrol(store, name, person, *, keep_fresh=True):
    created = datetime.now(UTC) - timedelta(days=2)
    store.create(name, [gaze(person, 0)], replace=True, created=created, keep_fresh=keep_fresh)


@pytest.fixture
def seat(home):
    """A store, and a refresher that has just seen Ada sit for a minute."""
    store, scorer, faults = Store(Home.at(home)), Scorer(load_model(), CoreSettings()), Mock()
    enrol(store, "ada", 1)
    profiles, refresher = (
        {"ada": profile_in(store, scorer, "ada")},
        Refresher(store, Mock(), faults),
    )
    refresher.follow(scorer, profiles)
    refresher.push(sitting := gaze(1, 1), Verifier(scorer, Expected(profiles)).push(sitting))
    yield store, refresher
    faults.add.assert_not_called()


def test_nothing_is_written_until_the_seat_has_been_empty_and_the_store_is_free(seat, home):
    store, refresher = seat
    stamp = store.stamp("ada")
    refresher.add_if_quiet(clock.steady_s() - QUIET_S / 2)
    assert store.stamp("ada") == stamp
    with locked(home / "enrolments" / ".lock", "busy"):
        refresher.add_if_quiet(clock.steady_s() + QUIET_S)
    assert store.stamp("ada") == stamp
    refresher.add_if_quiet(clock.steady_s() + QUIET_S)
    assert len(store.load("ada").later) == 1


def test_gaze_that_waits_never_joins_a_new_enrolment(seat):
    store, refresher = seat
    enrol(store, "ada", 1)
    refresher.add_all()
    assert not store.load("ada").later
