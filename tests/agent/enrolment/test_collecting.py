"""Which gaze is set aside for keeping fresh, given the verdicts."""

from dataclasses import replace

import numpy as np
import pytest

from gazeward_agent.enrolment.refresh import Collector
from gazeward_agent.verdict import Verdict
from gazeward_bridge.simulator import simulate
from gazeward_protocol.events import Quality, Reason, State

GAZE = simulate(1, 120, rate_hz=250.0)
ADA = State.VERIFIED, Reason.MATCH, "ada", "first"
BOB = State.VERIFIED, Reason.MATCH, "bob", "first"
BLINK = State.ABSENT, Reason.NO_EYE, None, "first"
RETURNED = State.UNSURE, Reason.AFTER_GAP, None, "first"
GONE = State.ABSENT, Reason.NO_EYE, None, None


def collected(*script, samples=10, gaze=GAZE, users=("ada",)):
    """From pairs of seconds and a verdict: each excerpt's first second, and its two lengths."""
    steps = [each for seconds, each in script for _ in range(2 * seconds)]
    verdicts = [
        Verdict(n / 2, GAZE.time_ms[0] + 500 * n, state, reason, Quality(), user=user, stretch=own)
        for n, (state, reason, user, own) in enumerate(steps, 1)
    ]
    collector, found, done = Collector(users), [], 0
    for block in gaze[: 125 * len(steps)].split(samples):
        found += collector.push(block, verdicts[done // 125 : (done := done + len(block)) // 125])
    return [
        ((e.gaze.time_ms[0] - GAZE.time_ms[0]) / 1000, len(e.gaze) / 250, len(e.sequel) / 250)
        for e in found + collector.finish()
    ]


@pytest.mark.parametrize("samples", [7, 125, 25_000])
def test_a_minute_is_set_aside_with_its_sequel_whatever_the_blocks(samples):
    assert collected((3, RETURNED), (97, ADA), samples=samples) == [(3, 60, 30)]


def test_trials_add_up_and_only_their_verified_gaze():
    assert collected(*[(8, ADA), (3, BLINK), (1, RETURNED)] * 7, (2, GONE)) == [(0, 26, 30)]


def test_too_little_is_not_set_aside_nor_anyone_who_has_not_consented():
    assert collected((49, ADA)) == collected((60, BOB)) == []


@pytest.mark.parametrize(
    "doubt",
    [
        (State.UNSURE, Reason.GAZE_CHANGED, None, "first"),
        (State.REJECTED, Reason.LOOPED_GAZE, None, "first"),
        BOB,
    ],
)
def test_a_doubt_discards_all_that_came_before_it(doubt):
    assert collected((55, ADA), (1, doubt), (55, ADA), users=("ada", "bob")) == [(56, 25, 30)]


def test_no_excerpt_spans_two_stretches():
    second = State.VERIFIED, Reason.MATCH, "ada", "second"
    assert collected((55, ADA), (45, second)) == [(0, 25, 30)]


def test_a_clock_that_is_set_back_is_a_doubt_too():
    time_ms = GAZE.time_ms - np.where(np.arange(len(GAZE)) > 12_510, 200.0, 0.0)
    [(start_s, _, _)] = collected((110, ADA), gaze=replace(GAZE, time_ms=time_ms))
    assert start_s >= 50
