"""The transitions, with scripted evidence in place of gaze."""

import numpy as np
import pytest

from gazeward_agent.decision.states import (
    MIN_VERIFY_S,
    Observation,
    Obstacles,
    Phase,
    Signal,
    Standing,
    state_of,
    step,
)
from gazeward_agent.scoring.gallery import Evidence
from gazeward_agent.scoring.levels import Levels
from gazeward_protocol.events import Reason, State

THRESHOLD, LEVELS = 3.0, Levels()
GOOD = Signal(has_samples=True, is_supported=True, is_padded=False, is_blind=False, stale=None)
NEW, ADA = Standing(), Standing(Phase.MATCHED, Reason.MATCH, "ada")
REJECTED = Standing(Phase.REJECTED, Reason.MISMATCH)


def after(standing, score, gaze_s=20.0, *, user="ada", lead=9.0, extra=0.0):
    evidence = Evidence(user, score, 0.0, score - THRESHOLD, lead, False, {}, np.array([score]))
    return step(standing, Observation(evidence, gaze_s, extra), LEVELS)


def test_no_evidence_however_strong_verifies_in_under_four_seconds():
    assert (after(NEW, 50, MIN_VERIFY_S - 0.5), after(NEW, 50, MIN_VERIFY_S)) == (NEW, ADA)


def test_it_takes_the_threshold_to_be_verified_and_less_to_stay_so():
    assert (after(NEW, THRESHOLD - 0.1), after(NEW, THRESHOLD)) == (NEW, ADA)
    assert after(ADA, THRESHOLD + LEVELS.keep) == ADA
    assert after(ADA, THRESHOLD + LEVELS.keep - 0.1) == Standing(reason=Reason.GAZE_CHANGED)


@pytest.mark.parametrize("extra", [2.0, -1.0])
def test_tries_and_the_password_move_the_threshold(extra):
    scores = (THRESHOLD + extra - 0.1, THRESHOLD + extra)
    assert [after(NEW, each, extra=extra) for each in scores] == [NEW, ADA]


def test_two_who_match_alike_get_no_name():
    assert after(NEW, 9, lead=-0.1) == NEW


def test_nobody_else_is_held_verified_on_the_owners_evidence():
    assert after(ADA, THRESHOLD - 0.5, user="bob").user is None


def test_a_few_seconds_reject_nobody():
    assert after(NEW, -20, LEVELS.reject_s - 0.5) == NEW
    assert after(NEW, LEVELS.reject, LEVELS.reject_s) == REJECTED


def test_leaving_rejected_takes_more_than_the_start_did():
    assert (after(REJECTED, LEVELS.relent - 0.1), after(REJECTED, LEVELS.relent)) == (REJECTED, NEW)


@pytest.mark.parametrize(
    ("signal", "obstacles", "state", "reason"),
    [
        (GOOD._replace(has_samples=False), Obstacles(), State.OFFLINE, Reason.NO_SAMPLES),
        (GOOD._replace(is_blind=True), Obstacles(), State.ABSENT, Reason.NO_EYE),
        (GOOD._replace(is_supported=False), Obstacles(), State.UNSURE, Reason.UNSUPPORTED_RATE),
        (GOOD._replace(is_padded=True), Obstacles(), State.UNSURE, Reason.UNSUPPORTED_RATE),
        (GOOD._replace(stale=Reason.NO_MOVEMENT), Obstacles(), State.UNSURE, Reason.NO_MOVEMENT),
        (GOOD._replace(stale=Reason.AFTER_GAP), Obstacles(), State.UNSURE, Reason.AFTER_GAP),
        (GOOD, Obstacles(barred=Reason.NOT_LIVE), State.UNSURE, Reason.NOT_LIVE),
        (GOOD, Obstacles(), State.VERIFIED, Reason.MATCH),
    ],
)
def test_the_signal_comes_before_a_match(signal, obstacles, state, reason):
    assert state_of(signal, ADA, obstacles)[:2] == (state, reason)
