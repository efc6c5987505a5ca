"""The transitions, with scripted evidence in place of gaze."""

import math

import numpy as np
import pytest

from gazeward_agent.core import decision
from gazeward_agent.decision.decider import Decider
from gazeward_agent.decision.tries import Tries
from gazeward_agent.decision.window import Evidence
from gazeward_agent.signal.survey import Step
from gazeward_protocol.events import Reason, State

BAR = 4.0


class Script:
    """Stands in for the window, and drives a Decider."""

    def __init__(self, tries=None):
        self.start_ms = self.end_ms = 0.0
        self.decider = Decider(self, tries or Tries())

    def run(self, seconds, ratio, *, latest=None, agrees=9.0, gap_ms=0.0, comparable=True):
        self.ratio, self.latest = ratio, min(ratio, 0.0) if latest is None else latest
        self.agrees, self.comparable = agrees, comparable
        for _ in range(round(seconds * 2)):
            step = Step(self.end_ms, 0, 500, 1, 500, 0, gap_ms, 0.02, 1.2, 0.6)
            self.end_ms, gap_ms = self.end_ms + 500, 0.0
            self.outcome = self.decider.step(step, True, 0.0, None)
        return self.outcome.state

    def keep_since(self, time_ms):
        self.start_ms = max(self.start_ms, time_ms)

    def weigh(self, since_ms=None):
        ratio = self.ratio if since_ms is None else self.latest
        gaze_s = (self.end_ms - max(since_ms or 0.0, self.start_ms)) / 1000
        return Evidence(ratio, ratio - BAR, gaze_s, True, self.comparable, np.empty(0))

    def continuity(self, splits):
        return [self.agrees] * len(splits)


def test_no_evidence_however_strong_verifies_in_under_three_seconds():
    script = Script()
    assert script.run(2.5, 50) is State.UNSURE
    assert script.run(0.5, 50) is State.VERIFIED


def test_repeated_looks_at_weak_evidence_do_not_add_up():
    assert Script().run(600, BAR - 0.1) is State.UNSURE


def test_continuity_alone_neither_grants_nor_keeps_verified():
    script = Script()
    assert script.run(30, BAR - 0.5, agrees=50) is State.UNSURE
    assert script.run(1, BAR) is State.VERIFIED
    assert script.run(5, BAR - 0.5, agrees=50) is State.VERIFIED
    assert script.run(decision.HOLD_MS / 1000, BAR - 0.5, agrees=50) is State.UNSURE


def test_a_doubt_suspends_verified_and_keeps_the_evidence():
    script = Script()
    script.run(20, 9)
    assert script.run(0.5, 9, agrees=decision.DOUBT) is State.UNSURE
    assert script.outcome.reason is Reason.GAZE_CHANGED
    assert script.outcome.odds < 0
    assert script.run(5, 9, agrees=0) is State.UNSURE
    assert script.run(0.5, 9, agrees=decision.AGREE) is State.VERIFIED
    assert script.start_ms == 0


def test_a_clear_change_drops_the_owners_evidence():
    script = Script()
    script.run(20, 9)
    assert script.run(1, 9, agrees=decision.CHANGE) is State.UNSURE
    assert script.start_ms >= 20_500


@pytest.mark.parametrize("agrees", [0.0, math.nan])
def test_after_a_gap_old_evidence_needs_fresh_agreement(agrees):
    script = Script()
    script.run(20, 9)
    assert script.run(3, 9, agrees=agrees, gap_ms=2000) is State.UNSURE
    assert script.outcome.reason is Reason.AFTER_GAP
    assert script.run(0.5, 9, agrees=decision.AGREE) is State.VERIFIED


def test_someone_else_cannot_top_up_the_owners_evidence_after_a_gap():
    script = Script()
    script.run(5, BAR - 1)
    assert script.run(3, BAR + 1, agrees=0, gap_ms=2000) is State.UNSURE


def test_leaving_rejected_takes_more_than_the_start_did():
    script = Script()
    assert script.run(20, decision.REJECT) is State.REJECTED
    assert script.run(20, BAR, latest=BAR) is State.REJECTED
    assert script.run(0.5, -9, latest=BAR + decision.COMEBACK) is State.VERIFIED
    assert script.end_ms - script.start_ms == decision.COMEBACK_MS


def test_a_poor_match_on_another_setup_is_no_rejection():
    assert Script().run(20, -20, comparable=False) is State.UNSURE


def test_an_hour_of_tries_raises_the_bar_by_a_bounded_amount():
    tries = Tries()
    script = Script(tries)
    script.run(7200, 0)
    assert tries.penalty == pytest.approx(3)
    assert script.run(5, BAR + 2.9) is State.UNSURE
    assert script.run(1, BAR + 3.1) is State.VERIFIED


def test_tries_fade_while_nobody_is_there():
    tries = Tries(1440.0)
    tries.rest(4 * 3600)
    assert tries.penalty == pytest.approx(math.log(2))
