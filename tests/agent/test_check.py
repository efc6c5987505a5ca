"""Checks on simulated people: plumbing. benchmarks/check.py has real ones."""

import random
from dataclasses import replace

import numpy as np
import pytest

from gazeward_agent.check import Check
from gazeward_agent.liveness.challenge import DWELL_S, next_place
from gazeward_agent.verifier import Expected
from gazeward_protocol.checks import CheckReason
from gazeward_protocol.samples import concatenate
from support.gaze import OWNER, STRANGER, binocular, described, gaze, lost, reading_and_dots
from support.sitter import Sitter
from support.thresholds import leaving_margin

DOTS = 15
_source, PLACES = random.Random(1), [None]
for _ in range(DOTS):
    PLACES.append(next_place(PLACES[-1], _source))
del PLACES[0]


def following(person, latency_s=0.2, places=PLACES):
    sitter, blocks = Sitter(person), []
    for number, place in enumerate(places):
        blocks += [sitter.hold(number * DWELL_S + latency_s - sitter.time_ms / 1000)]
        blocks += [sitter.follow(place)]
    return concatenate([*blocks, sitter.hold(2)])[: DOTS * 1000 + 1]


def spliced(first, second, at_s):
    gaze_deg = second[: len(first)].gaze_deg.copy()
    gaze_deg[: at_s * 1000] = first.gaze_deg[: at_s * 1000]
    return replace(first, gaze_deg=gaze_deg)


@pytest.fixture(scope="module")
def run(scorer):
    enrolled = reading_and_dots(OWNER)
    profile = scorer.profile(enrolled)
    scorer = leaving_margin(scorer, {"ada": profile}, following(OWNER), 1.0)

    def answer(recording, dots=True, start_s=0.0, expected=None):
        """And when it came."""
        expected = expected or Expected.of({"ada": profile}, enrolled)
        check = Check(scorer, expected, start_s, dots=dots)
        for number, place in enumerate(PLACES):
            check.show(place, number * DWELL_S)
        for block in recording.split(130):
            if reason := check.push(block, now_s := block.time_ms[-1] / 1000):
                return reason, now_s
        return check.give_up(), now_s

    return answer


def test_only_gaze_after_the_start_counts(run):
    assert run(gaze(OWNER, 20), dots=False, start_s=10) == ("match", pytest.approx(14.5, abs=0.6))
    takeover = spliced(gaze(OWNER, 20), gaze(STRANGER, 20), 10)
    assert run(takeover, dots=False, start_s=10)[0] is CheckReason.NO_MATCH


@pytest.mark.parametrize(
    ("recording", "reason"),
    [
        (lambda: gaze(OWNER, 3), "too_little_gaze"),
        (lambda: lost(gaze(OWNER, 10), 0, 10), "too_little_gaze"),
        (lambda: gaze(OWNER, 60, take=0)[:10_000], "not_live"),
    ],
    ids=["brief", "no eye", "the enrolment"],
)
def test_the_reasons_are_told_apart(run, recording, reason):
    assert run(recording(), dots=False)[0] == reason


@pytest.mark.parametrize("latency_s", [0.15, 0.45])
def test_the_owner_passes_with_a_blink_and_a_calibration_error(run, latency_s):
    recording = lost(following(OWNER, latency_s), 2.4, 3.0)
    assert run(replace(recording, gaze_deg=recording.gaze_deg * 1.05 + 1.5))[0] == "match"


def test_a_live_stranger_is_no_match(run):
    assert run(following(STRANGER))[0] == "no_match"


@pytest.mark.parametrize(
    "recording",
    [
        lambda: gaze(OWNER, DOTS),
        lambda: following(OWNER, places=PLACES[::-1]),
        lambda: following(OWNER, latency_s=0.0),
        lambda: following(OWNER, latency_s=1.1),
    ],
    ids=["reading", "other dots", "quicker than any eye", "too late"],
)
def test_the_owners_gaze_is_not_live_unless_it_answers_the_dots(run, recording):
    assert run(recording())[0] == "not_live"


def test_a_live_eye_cannot_lend_its_dots_to_a_recording(run, scorer):
    live, recorded = following(STRANGER), gaze(OWNER, DOTS + 1)[: DOTS * 1000 + 1]
    assert run(spliced(live, recorded, 5))[0] != "match"
    assert run(spliced(replace(live, gaze_deg=recorded.gaze_deg), live, 3))[0] != "match"
    right = [described(each, eyes="R") for each in reading_and_dots(OWNER)]
    expected = Expected.of({"ada": scorer.profile(right)}, right)
    assert run(binocular(live, following(OWNER)), expected=expected)[0] == "match"
    assert run(binocular(live, recorded), expected=expected)[0] != "match"


def test_dots_come_from_no_seed_and_never_stay_put():
    random.seed(0)
    first = next_place((0.5, 0.5))
    random.seed(0)
    assert next_place((0.5, 0.5)) != first
    assert min(np.hypot(*np.subtract(next_place((0.5, 0.5)), 0.5)) for _ in range(300)) >= 0.12
