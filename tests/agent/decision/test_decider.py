"""The transitions, with scripted evidence in place of gaze."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from gazeward_agent.decision.decider import Decider
from gazeward_agent.decision.gallery import Evidence
from gazeward_agent.decision.states import Signal, state_of
from gazeward_agent.decision.tries import Tries
from gazeward_agent.decision.window import Window
from gazeward_agent.scoring.levels import Levels
from gazeward_agent.signal.meter import Step
from gazeward_protocol.events import Reason, State

THRESHOLD = 4.0
LEVELS = Levels()
GOOD = Signal(True, True, is_padded=False, is_blind=False, is_idle=False, is_poor=False)


class Script:
    """Stands in for the gallery, and drives a Decider."""

    log_size, strict = 0.0, ()

    def __init__(self, tries=None):
        self.window = Window(60, "lead")
        self.decider = Decider(self.window, self, Tries() if tries is None else tries, LEVELS)

    def run(
        self,
        seconds,
        llr,
        *,
        latest=None,
        agrees=9.0,
        gap_ms=0.0,
        user="ada",
        lead=9.0,
        latest_user=None,
    ):
        """`latest` is the llr of any part of the gaze by itself."""
        self.llr, self.latest = llr, min(llr, 0.0) if latest is None else latest
        self.agrees, self.user, self.lead = agrees, user, lead
        self.latest_user = latest_user or user
        for _ in range(round(seconds * 2)):
            start_ms = self.window.end_ms + gap_ms
            step = Step(start_ms, 0, 500, 1, 500, 0, gap_ms, 0.02, 0, 40, 0, 0)
            self.window.add(step, {"L": {"lead": np.array([[start_ms + 100]])}})
            if gap_ms:
                self.decider.note_gap(start_ms, gap_ms, Reason.AFTER_GAP)
            gap_ms, self._whole = 0.0, True
            self.decider.weigh()
        state, reason, _ = state_of(GOOD, self.decider.standing)
        self.outcome = SimpleNamespace(state=state, reason=reason, evidence=self.decider.evidence)
        return self.outcome.state

    def weigh(self, gaze, gaze_s, is_whole):
        user, llr = (self.user, self.llr) if self._whole else (self.latest_user, self.latest)
        self._whole = False
        return Evidence(user, llr, llr - THRESHOLD, self.lead, gaze_s, {})

    def continuity(self, user, gaze, moments_ms):
        return [self.agrees(ms) if callable(self.agrees) else self.agrees for ms in moments_ms]


def test_no_evidence_however_strong_verifies_in_under_four_seconds():
    script = Script()
    assert script.run(3.5, 50) is State.UNSURE
    assert script.run(0.5, 50) is State.VERIFIED


def test_a_doubt_outlasts_a_later_gap_that_was_for_a_while_likelier():
    script = Script()
    script.run(30, 9)
    assert script.run(3, 9, agrees=-2.0) is State.UNSURE
    gap_ms = script.window.end_ms
    script.run(0.5, 9, agrees=lambda ms: 0.0 if ms > gap_ms else 1.0, gap_ms=7000)
    # The gaze since the gap is like the doubted gaze before it, which shows nothing.
    assert script.run(10, 9, agrees=lambda ms: 9.0 if ms > gap_ms else 1.0) is State.UNSURE


def test_repeated_looks_at_weak_evidence_do_not_add_up():
    assert Script().run(600, THRESHOLD - 0.1) is State.UNSURE


def test_continuity_alone_neither_grants_nor_keeps_verified():
    script = Script()
    assert script.run(30, THRESHOLD - 0.5, agrees=50) is State.UNSURE
    assert script.run(1, THRESHOLD) is State.VERIFIED
    assert script.run(5, THRESHOLD - 0.5, agrees=50) is State.VERIFIED
    assert script.run(LEVELS.hold_s, THRESHOLD - 0.5, agrees=50) is State.UNSURE


def test_a_doubt_suspends_verified_keeps_the_evidence_and_does_not_expire():
    script = Script()
    script.run(20, 9)
    assert script.run(0.5, 9, agrees=LEVELS.takeover.unbroken - 0.1) is State.UNSURE
    assert script.outcome.reason is Reason.GAZE_CHANGED
    assert script.decider.log_odds < 0
    assert script.run(30, 9, agrees=0) is State.UNSURE
    assert script.run(0.5, 9, agrees=LEVELS.takeover.suspect + 0.1) is State.VERIFIED
    assert script.outcome.evidence.gaze_s == 51


def test_a_clear_change_drops_the_owners_evidence():
    script = Script()
    script.run(20, 9)
    assert script.run(0.5, 9, agrees=LEVELS.changed) is State.UNSURE
    assert script.run(1, 9) is State.UNSURE
    assert script.outcome.evidence.gaze_s == 1


@pytest.mark.parametrize("agrees", [0.0, math.nan])
def test_after_a_gap_old_evidence_needs_fresh_agreement(agrees):
    script = Script()
    script.run(20, 9)
    assert script.run(3, 9, agrees=agrees, gap_ms=2000) is State.UNSURE
    assert script.outcome.reason is Reason.AFTER_GAP
    assert script.run(0.5, 9, agrees=1) is State.VERIFIED


def test_a_longer_gap_takes_more_agreement():
    script = Script()
    script.run(20, 9)
    assert script.run(3, 9, agrees=2, gap_ms=5000) is State.UNSURE
    assert script.run(0.5, 9, agrees=3) is State.VERIFIED


def test_someone_else_cannot_top_up_the_owners_evidence_after_a_gap():
    script = Script()
    script.run(5, THRESHOLD - 1)
    assert script.run(3, THRESHOLD + 1, agrees=0, gap_ms=2000) is State.UNSURE


def test_leaving_rejected_takes_more_than_the_start_did():
    script = Script()
    assert script.run(20, LEVELS.reject) is State.REJECTED
    assert script.run(20, THRESHOLD, latest=THRESHOLD) is State.REJECTED
    assert script.run(0.5, -9, latest=THRESHOLD + LEVELS.comeback) is State.VERIFIED
    assert script.outcome.evidence.gaze_s == LEVELS.comeback_s


def test_whoever_follows_a_stranger_is_not_held_rejected_once_they_look_like_the_owner():
    script = Script()
    script.run(20, LEVELS.reject)
    script.decider.note_change(script.window.end_ms)
    assert script.run(10, -1) is State.REJECTED
    assert script.run(0.5, 1) is State.UNSURE


def test_after_a_takeover_the_reason_stays_as_the_owners_evidence_fades():
    script = Script()
    script.run(20, 9)
    script.run(2, 9, agrees=-3)
    assert (script.run(20, 0), script.outcome.reason) == (State.UNSURE, Reason.GAZE_CHANGED)


def test_two_who_match_alike_get_no_name():
    script = Script()
    assert script.run(10, 9, lead=-0.1) is State.UNSURE
    assert script.outcome.reason is Reason.AMBIGUOUS


def test_nobody_else_is_held_verified_on_the_owners_evidence():
    script = Script()
    script.run(10, 9)
    assert script.run(0.5, THRESHOLD - 0.5, user="bob") is State.UNSURE


def test_the_latest_gaze_matching_a_colleague_ends_verified_though_it_seems_to_continue():
    script = Script()
    script.log_size = math.log(2)
    assert script.run(20, 9, latest=3) is State.VERIFIED
    assert script.run(0.5, 9, latest=3, latest_user="bob") is State.UNSURE
    assert script.outcome.reason is Reason.GAZE_CHANGED


def test_an_hour_of_near_misses_raises_the_threshold_by_a_bounded_amount_and_says_so():
    tries = Tries()
    script = Script(tries)
    script.run(3700, THRESHOLD - 1)
    assert (tries.penalty, script.outcome.reason) == (pytest.approx(3), Reason.MANY_TRIES)
    assert script.run(5, THRESHOLD + 2.9) is State.UNSURE
    assert script.run(1, THRESHOLD + 3.1) is State.VERIFIED


def test_an_hour_of_plain_strangers_costs_the_owner_nothing():
    tries = Tries()
    Script(tries).run(3600, -3)
    assert tries.penalty == 0


def test_only_an_unbroken_spell_of_verified_clears_the_tries():
    tries = Tries(200.0)
    script = Script(tries)
    for _ in range(3):
        script.run(9, 9)
        script.run(1, -1)
    assert tries.penalty > 0
    script.run(10.5, 9)
    assert tries == Tries()


def test_tries_fade_while_nobody_is_there():
    tries = Tries(1440.0)
    tries.rest(2 * 3600)
    assert tries.penalty == pytest.approx(math.log(2))
