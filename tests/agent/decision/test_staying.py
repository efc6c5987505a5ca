"""Simulated people: this tests the rules, and says nothing about accuracy."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from gazeward_agent.daemon.live_verifier import LiveVerifier
from gazeward_agent.daemon.participants import MAX_PARTICIPANTS, Participants
from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_protocol.events import Source
from gazeward_protocol.transport import clock
from gazeward_trainer.datasets.alterations import downsample
from gazeward_trainer.evaluation.model.playing import joined
from support.gaze import OWNER, STRANGER, described, gaze, lost, paused

TOPIC = b"participant/0123456789"


@pytest.fixture(scope="module")
def scorer():
    return Scorer(load_model(), CoreSettings())


@pytest.fixture
def rig(scorer):
    outlet, faults = SimpleNamespace(topics={TOPIC}, send=Mock()), Mock()
    participants = Participants(lambda: scorer, faults)
    participants.serve(outlet)

    def play(recording, stream_id="one", unseen_s=0.0, samples=10**9):
        """Gives the report that follows."""
        for block in described(recording, stream_id=stream_id).split(samples):
            participants.take(block, clock.steady_s(), unseen_s)
        participants.serve(outlet)
        faults.add.assert_not_called()
        return SimpleNamespace(**outlet.send.call_args.args[1])

    return SimpleNamespace(play=play, outlet=outlet, participants=participants, faults=faults)


def person(who, take, seconds=45):
    return gaze(who, seconds, take, 250.0)


@pytest.mark.parametrize("break_s", [6, 3600])
@pytest.mark.parametrize(("who", "parts"), [(OWNER, "ss"), (STRANGER, "sd")])
def test_it_compares_across_a_break_of_any_length(rig, break_s, who, parts):
    session = paused(joined([person(OWNER, 1), person(who, 2)]), 45, break_s)
    assert rig.play(session, samples=777).parts == parts


def test_a_stand_in_is_not_learnt_and_the_participant_may_return_on_a_new_stream(rig):
    for take, who in enumerate([OWNER, STRANGER, STRANGER, OWNER]):
        report = rig.play(person(who, take), f"stream {take}")
    assert report.parts == "sdds"


def test_after_a_break_nobody_is_the_same_until_their_gaze_shows_it(rig):
    rig.play(person(OWNER, 1))
    assert rig.play(person(OWNER, 2)[:750], "two").parts == "su"


def test_a_break_counts_even_if_the_trackers_clock_stood_still(rig):
    session = joined([person(OWNER, 1), person(STRANGER, 2)])
    rig.play(session[: 45 * 250])
    assert rig.play(session[45 * 250 :], unseen_s=60).parts == "sd"


def test_a_swap_without_a_break_shows_in_a_later_part(rig):
    parts = rig.play(joined([person(OWNER, 1, 100), person(STRANGER, 2, 150)])).parts
    assert (parts[0], parts[-1]) == ("s", "d")


def test_short_trials_with_long_pauses_are_pooled(rig):
    session = joined([person(OWNER, 1), person(OWNER, 3), person(STRANGER, 2, 100)])
    for at_s in range(188, 0, -2):
        session = paused(session, at_s, 8)
    parts = rig.play(session).parts
    assert (parts[:2], parts[-2]) == ("ss", "d")


def test_a_glance_before_a_long_break_is_not_enrolled_with_the_next_person(rig):
    rig.play(person(STRANGER, 1)[:750])
    rig.play(person(OWNER, 1), "two")
    assert rig.play(person(STRANGER, 2), "three").parts == "usd"


def test_gaze_that_cannot_be_compared_decides_nothing(rig):
    assert rig.play(lost(person(OWNER, 1), 0, 45)).gaze_age_s is None
    assert rig.play(downsample(person(OWNER, 1), 60), "slow").parts == ""
    assert rig.play(lost(person(OWNER, 1), 35, 45), "two").gaze_age_s >= 9.5
    assert rig.play(described(person(OWNER, 2), eyes="R"), "other eye").parts == "su"


def test_a_participant_is_forgotten_with_the_subscription(rig):
    before = rig.play(person(OWNER, 1))
    rig.outlet.topics = set()
    rig.participants.serve(rig.outlet)
    rig.outlet.topics = {TOPIC}
    after = rig.play(person(OWNER, 1))
    assert (before.parts, after.parts) == ("s", "")
    assert before.following != after.following


def test_only_a_few_are_followed(rig):
    rig.outlet.topics = {TOPIC + bytes([65 + n]) for n in range(9)} | {b"participant/", b""}
    rig.outlet.send.reset_mock()
    rig.participants.serve(rig.outlet)
    assert rig.outlet.send.call_count == MAX_PARTICIPANTS


@pytest.mark.parametrize("source", [Source.LIVE, Source.REPLAY])
def test_a_replay_is_nobodys_gaze_unless_the_agent_allows_it(store, source):
    live = LiveVerifier(store, Mock(), Mock(), CoreSettings(), Mock(), allow_replay=False)
    live.participants = Mock()
    live.push(described(person(OWNER, 1)[:250], source=source), 0.0, 0.0)
    assert live.participants.take.called == (source is Source.LIVE)
