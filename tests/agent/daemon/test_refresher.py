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
from gazeward_protocol import Reason, Source, State
from gazeward_protocol.home import Home, locked
from gazeward_protocol.transport import clock
from support.peers import PATIENCE_S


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


@pytest.mark.full
def test_a_shared_seat_keeps_fresh_whoever_consented_and_guards_that_gaze(station):
    store = station.store
    for name, person in (("ada", 1), ("bob", 2), ("cy", 3)):
        enrol(store, name, person, keep_fresh=name != "bob")
    station.start_agent("--anyone")
    station.play(gaze(3, 1), Source.REPLAY)
    assert station.play(gaze(2, 1))[-1].user == "bob"
    states = [event.state for event in station.play(gaze(1, 1, 80))]
    assert set(states[states.index(State.VERIFIED) :]) == {State.VERIFIED}
    station.agent.terminate()
    assert station.agent.wait(PATIENCE_S) == 0
    assert [len(store.load(name).later) for name in ("ada", "bob", "cy")] == [1, 0, 0]
    assert [each["user"] for each in station.audit if each["what"] == "refresh"] == ["ada"]

    station.start_agent()
    assert station.play(gaze(1, 2, 20))[-1].state is State.VERIFIED
    assert station.play(gaze(1, 1, 20))[-1].reason is Reason.ENROLMENT_REPLAYED
