"""Stretches, and what carries over from one to the next, on simulated people."""

import copy

import msgspec
import pytest

from gazeward_agent.decision.screening import by_step
from gazeward_agent.decision.seat import PASSWORD_WITHIN_S, Candidates, Seat
from gazeward_agent.decision.tries import Tries
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_bridge.simulator import simulate
from gazeward_protocol.events import Reason, State
from gazeward_trainer.datasets.splicing import spliced
from support.gaze import OWNER, STRANGER, first_verified_s, gaze, states


def played(scorer, candidates, runs, gap_s=0.0, password_s=None, task="reading"):
    """Each run is a person and their seconds."""
    parts = [
        scorer.encoded(simulate(*each, take=take, task=task)) for take, each in enumerate(runs, 1)
    ]
    whole, seat = spliced(parts, gap_s), Seat(scorer, gaze(OWNER, 1).stream, encoded=True)
    seat.expect(scorer, candidates)
    verdicts = []
    for each in by_step(whole.eyes["L"], whole.rate_hz):
        if each[0].start_ms / 1000 == password_s:
            seat.note_password()
        verdicts.append(seat.judge({"L": each}))
    return verdicts


def stretches(verdicts):
    return list(dict.fromkeys(each.stretch for each in verdicts if each.stretch))


def just_out_of_reach(scorer, ada, seconds):
    """A scorer whose threshold the owner misses by a little in so many seconds."""
    strict = copy.copy(scorer)
    scores = (each.score for each in played(scorer, ada, [(OWNER, seconds)]) if each.score)
    strict.threshold = max(scores) + 0.2
    return strict


@pytest.fixture
def ada(profile):
    return Candidates({"ada": profile})


def test_evidence_grows_beyond_the_window(model, ada):
    last = played(Scorer(model, CoreSettings(window_s=10)), ada, [(OWNER, 40)])[-1]
    assert (last.state, last.evidence_s > 35) == (State.VERIFIED, True)


@pytest.mark.parametrize(("swap_s", "count"), [(5, 2), (10, 1)])
def test_only_a_gap_long_enough_for_a_swap_ends_a_stretch(model, ada, swap_s, count):
    verdicts = played(Scorer(model, CoreSettings(swap_s=swap_s)), ada, [(OWNER, 20)] * 2, 6)
    assert len(stretches(verdicts)) == count
    assert (first_verified_s(verdicts, 26) >= 30) == (count == 2)


def test_a_stranger_after_a_gap_inherits_nothing(scorer, ada):
    verdicts = played(scorer, ada, [(OWNER, 20), (STRANGER, 20)], 6)
    assert states(verdicts, 19, 20) == {State.VERIFIED}
    assert State.VERIFIED not in states(verdicts, 22)
    assert (verdicts[-1].state, verdicts[-1].follows) == (State.REJECTED, None)


def test_the_owner_after_a_gap_inherits_no_rejection(scorer, ada):
    verdicts = played(scorer, ada, [(STRANGER, 20), (OWNER, 20)], 6)
    assert states(verdicts, 19, 20) == {State.REJECTED}
    assert State.REJECTED not in states(verdicts, 26)


def test_the_owners_next_stretch_follows_the_last(scorer, ada):
    verdicts = played(scorer, ada, [(OWNER, 20)] * 2, 6)
    assert verdicts[-1].follows == stretches(verdicts)[0]


@pytest.mark.parametrize("is_verified", [True, False])
def test_only_a_verified_stretch_helps_the_next_at_a_new_task(scorer, ada, is_verified):
    scorer = copy.copy(scorer)
    scorer.threshold = -9 if is_verified else 99
    after, alone = (
        played(scorer, Candidates(ada.profiles), [(OWNER, s), (OWNER, 20)], 6, task="dots")[-1]
        for s in (40, 1)
    )
    assert (after.score > alone.score + 0.1) == is_verified


def test_a_swap_with_no_gap_ends_the_stretch(scorer, ada):
    verdicts = played(scorer, ada, [(OWNER, 60), (STRANGER, 30)])
    assert states(verdicts, 59, 60) == {State.VERIFIED}
    assert State.VERIFIED not in states(verdicts, 75)
    assert Reason.GAZE_CHANGED in {each.reason for each in verdicts}
    assert verdicts[-1].stretch != stretches(verdicts)[0]


@pytest.mark.parametrize(
    ("learners", "password_s", "is_verified"),
    [(["ada"], 0, True), (["ada"], None, False), ([], 0, False)],
    ids=["with both", "no password", "not agreed"],
)
def test_the_password_helps_a_long_stretch_of_whoever_agreed(
    scorer, ada, learners, password_s, is_verified
):
    strict, candidates = (
        just_out_of_reach(scorer, ada, 70),
        Candidates(ada.profiles, learners=learners),
    )
    verdicts = played(strict, candidates, [(OWNER, 70)], password_s=password_s)
    assert State.VERIFIED not in states(verdicts, 0, scorer.levels.password_s - 1)
    assert (verdicts[-1].state is State.VERIFIED) == is_verified


def test_the_password_helps_no_plain_stranger(scorer, ada):
    learning = Candidates(ada.profiles, learners=["ada"])
    assert State.VERIFIED not in states(played(scorer, learning, [(STRANGER, 70)], password_s=0))


@pytest.mark.parametrize(("password_s", "counts"), [(5, False), (20, False), (39, True)])
def test_the_password_is_for_the_stretch_that_begins_with_it(scorer, ada, password_s, counts):
    verdicts = played(scorer, ada, [(OWNER, 10)] * 2, 20 + PASSWORD_WITHIN_S, password_s)
    assert verdicts[-1].has_password == counts


def test_a_stretchs_first_seconds_need_a_higher_score(scorer, ada):
    def first_s(early):
        own = copy.copy(scorer)
        own.levels = msgspec.structs.replace(scorer.levels, early=early)
        return first_verified_s(played(own, ada, [(OWNER, 60)]))

    assert first_s(0.0) + 3 < first_s(15.0) < 60


def test_many_tries_are_named_as_the_reason(scorer, ada):
    strict = just_out_of_reach(scorer, ada, 20)
    strict.threshold -= 1
    tired = Candidates(ada.profiles, Tries.spent())
    assert played(strict, tired, [(OWNER, 20)])[-1].reason is Reason.MANY_TRIES
    assert State.VERIFIED in states(played(strict, Candidates(ada.profiles), [(OWNER, 20)]))


def test_the_levels_are_the_scorers(scorer, ada):
    harsh = just_out_of_reach(scorer, ada, 15)
    harsh.levels = msgspec.structs.replace(scorer.levels, reject=99, relent=99)
    assert played(harsh, ada, [(OWNER, 15)])[-1].state is State.REJECTED
