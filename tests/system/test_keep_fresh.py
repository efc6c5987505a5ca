"""Enrolments that a real agent keeps fresh. Its people are simulated: this tests plumbing."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from gazeward_bridge.simulator import simulate
from gazeward_protocol import Reason, Source, State
from gazeward_protocol.transport.control import note_unlock
from support.peers import PATIENCE_S


def gaze(person, take, seconds=60):
    return simulate(person, seconds, take=take, rate_hz=250.0)


@pytest.mark.full
def test_a_shared_seat_keeps_fresh_whoever_consented_and_guards_that_gaze(station):
    store, created = station.store, datetime.now(UTC) - timedelta(days=2)
    for name, person in (("ada", 1), ("bob", 2), ("cy", 3)):
        store.create(
            name, [gaze(person, 0)], replace=True, created=created, keep_fresh=name != "bob"
        )
    station.start_agent("--anyone")
    station.play(gaze(3, 1), Source.REPLAY)
    assert station.play(gaze(2, 1))[-1].user == "bob"
    states = [event.state for event in station.play(gaze(1, 1, 100))]
    assert set(states[states.index(State.VERIFIED) :]) == {State.VERIFIED}
    station.agent.terminate()
    assert station.agent.wait(PATIENCE_S) == 0
    assert [len(store.load(name).later) for name in ("ada", "bob", "cy")] == [1, 0, 0]
    assert [each["user"] for each in station.audit if each["what"] == "refresh"] == ["ada"]

    station.start_agent()
    assert station.play(gaze(1, 2, 20))[-1].state is State.VERIFIED
    assert station.play(gaze(1, 1, 100)[7500:12_500])[-1].reason is Reason.ENROLMENT_REPLAYED


@pytest.mark.full
def test_word_of_an_unlock_lets_a_poor_day_in(station):
    created = datetime.now(UTC) - timedelta(days=2)
    station.store.create("ada", [gaze(1, 0)], replace=True, created=created, keep_fresh=True)
    station.start_agent(
        prelude=f"import sys; sys.path.append({str(Path(__file__).parents[1])!r})\n"
        "from support.thresholds import Gallery, weighing_at_most\n"
        "Gallery.weigh = weighing_at_most(-0.1)"
    )
    assert State.VERIFIED not in {event.state for event in station.play(gaze(1, 1, 70))}
    note_unlock()
    assert station.play(gaze(1, 2, 120))[-1].state is State.VERIFIED
    station.agent.terminate()
    assert station.agent.wait(PATIENCE_S) == 0
    assert len(station.store.load("ada").later) == 1
