"""The age of gaze, with the agent's own reactions on a clock that the test moves."""

from dataclasses import replace
from unittest.mock import Mock

import msgspec
import numpy as np
import pytest

from gazeward_agent.daemon.agent import Agent
from gazeward_agent.daemon.announcer import Announcer
from gazeward_agent.daemon.pace import LagMeter
from gazeward_agent.verdict import Verdict
from gazeward_protocol import IdentityEvent, Quality, Reason, Source, State
from gazeward_protocol.transport import clock
from support.peers import block
from support.workstation import as_stream

STEP_S = 0.5
LIVE = as_stream(block(1))


@pytest.fixture
def hear(monkeypatch):
    """The events for blocks at (tracker's seconds, ours), all of which the core verifies."""

    def run(moments, source=Source.LIVE):
        match = Verdict(0.0, 0.0, State.VERIFIED, Reason.MATCH, Quality(), 9.0, 1.0)
        live = Mock(push=lambda *_: [match], is_outdated=lambda: False)
        sent = []
        outlet = Mock(run_id="run", send=lambda topic, fields: sent.append(fields))
        agent = Agent(live, Announcer(outlet, Mock()), Mock(), Mock(), Mock(), Mock(), Mock())
        sample = as_stream(LIVE, source)
        for tracker_s, now_s in moments:
            monkeypatch.setattr(clock, "steady_s", lambda now_s=now_s: now_s)
            agent.take(replace(sample, time_ms=np.array([tracker_s * 1000])), now_s)
        return [msgspec.convert(each, IdentityEvent) for each in sent]

    return run


def played(speed, seconds):
    return [(each, each / speed) for each in np.arange(0, seconds, STEP_S).tolist()]


def stuttering(seconds):
    """In real time, but for a stall of a second after every five."""
    return [(tracker_s, now_s + now_s // 5) for tracker_s, now_s in played(1, seconds)]


@pytest.mark.parametrize(
    "moments", [played(0.5, 60), played(0.9, 60), played(0.99, 300), stuttering(60)]
)
def test_no_lease_outlasts_its_gaze_by_more_than_two_seconds(hear, moments):
    events = hear(moments)
    for (tracker_s, now_s), event in zip(moments, events, strict=True):
        if event.state is State.VERIFIED:
            assert now_s + event.valid_for_s - tracker_s <= 2 + clock.MAX_DRIFT * now_s + 1e-6
    last = events[-1]
    assert (events[0].state, last.state, last.reason) == ("verified", "offline", "no_samples")
    assert (last.score, last.confidence) == (None, 0)
    assert last.lag_s == pytest.approx(moments[-1][1] - moments[-1][0], rel=0.15)


@pytest.mark.parametrize("speed", [1 - 6e-4, 1 + 6e-4, 20])
def test_honest_drift_and_haste_never_add_up(hear, speed):
    assert {event.state for event in hear(played(speed, 3600))} == {State.VERIFIED}


def test_jitter_and_pauses_between_trials_are_no_lag(hear):
    delays_s = np.random.default_rng(0).uniform(0, 0.45, 2000).tolist()
    moments = [(at, at + delay) for (at, _), delay in zip(played(1, 1000), delays_s, strict=True)]
    trials = [moment for moment in moments if moment[0] % 30 < 10]
    assert {event.state for event in hear(trials)} == {State.VERIFIED}


def test_a_backlog_verifies_nobody_until_it_has_drained(hear):
    moments = [(at, max(at, 10 + at / 2) if at else 0.0) for at, _ in played(1, 30)]
    states = {at: event.state for (at, _), event in zip(moments, hear(moments), strict=True)}
    assert {states[at] for at in states if 0 < at < 16.5} == {State.OFFLINE}
    assert {states[at] for at in states if at >= 17} == {State.VERIFIED}


def test_earlier_haste_excuses_no_lag(hear):
    assert hear([(0, 0), (100, 1), (100.5, 4)])[-1].state is State.OFFLINE


def test_a_clock_that_restarts_with_each_trial_sheds_no_lag(hear):
    moments = [(tracker_s % 10, now_s) for tracker_s, now_s in played(0.8, 60)]
    assert {event.state for event in hear(moments)[-40:]} == {State.OFFLINE}
    honest = [(tracker_s % 10, now_s) for tracker_s, now_s in played(1, 60)]
    assert {event.state for event in hear(honest)} == {State.VERIFIED}


@pytest.mark.parametrize("source", [Source.REPLAY, Source.SIMULATED])
def test_a_recording_may_play_slowly(hear, source):
    assert {event.state for event in hear(played(0.5, 60), source)} == {State.VERIFIED}


def test_a_new_stream_starts_without_lag():
    pace = LagMeter()
    pace.follow(LIVE.stream, 0, 0)
    assert (pace.follow(LIVE.stream, 500, 10), pace.is_late) == (9.5, True)
    assert (pace.follow(LIVE.stream, 1000, 10.5), pace.is_late) == (0, True)
    assert (pace.follow(as_stream(LIVE).stream, 1500, 11), pace.is_late) == (0, False)


def test_a_trickle_of_samples_cannot_hide_the_time_that_passes():
    pace = LagMeter()
    assert 58 < sum(pace.follow(LIVE.stream, second, second) for second in range(61)) < 60
