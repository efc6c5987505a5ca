"""Scores, enrolment checks and identification, on simulated people."""

import math
from dataclasses import replace

import numpy as np
import pytest

from gazeward_agent.enrolment.identity import matches
from gazeward_agent.enrolment.quality import assess
from gazeward_agent.scoring.calibration import Calibration, Scale
from gazeward_agent.scoring.identification import evidence_of, identify
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets.alterations import in_trials, noisier, padded
from gazeward_trainer.evaluation.model.playing import joined
from support.gaze import OWNER, STRANGER, described, gaze, lost, paused


def test_a_calibration_follows_its_formula():
    scale = Scale(Calibration(2.0, (1.0, 3.0), (-2.0, 4.0)))
    # g = 6 / 8: 0.75 * (1 + 3 * 0.5) + 0.5625 * (-2 + 4 * 0.5)
    assert scale(np.array([[6.0, 0.5], [0.0, 9.0]])).tolist() == [1.875, 0.0]


def test_a_stricter_target_raises_the_threshold(model):
    usual, strict = (Scorer(model, CoreSettings(false_accept=each)) for each in (0.01, 0.001))
    assert strict.threshold >= usual.threshold + math.log(10) - 1e-9


@pytest.mark.parametrize("spoil", [lost, paused])
def test_windows_count_seconds_of_gaze(scorer, profile, spoil):
    recording = lost(gaze(OWNER, 21), 7, 12) if spoil is lost else paused(gaze(OWNER, 16), 7, 5)
    starts_s, scores = scorer.window_scores(scorer.extract(recording), [profile], 5)
    assert starts_s == pytest.approx([0, 5, 15], abs=0.2)
    assert np.isfinite(scores).all()


def test_pauses_hardly_change_the_windows_scores(scorer, profile):
    whole, broken = (
        scorer.window_scores(scorer.extract(each), [profile], 10)[1]
        for each in (gaze(OWNER, 31), in_trials(gaze(OWNER, 31)))
    )
    assert broken == pytest.approx(whole, abs=2)


@pytest.mark.parametrize(("seconds", "count"), [(20, 1), (21, 0)])
def test_a_poor_recording_is_scored_if_it_is_long_enough(scorer, profile, seconds, count):
    extracted = scorer.extract(lost(gaze(OWNER, 20), 5, 15))
    assert len(scorer.window_scores(extracted, [profile], seconds)[1]) == count


def test_too_many_windows_are_refused_before_they_fill_the_memory(scorer, profile):
    with pytest.raises(GazewardError, match="more --seconds"):
        scorer.window_scores(scorer.extract(gaze(OWNER, 10)), [profile], 1e-6)


def test_each_enrolled_eye_has_its_own_template(scorer, enrolled):
    right = described(gaze(STRANGER, 60, take=0), eyes="R")
    profile = scorer.profile([scorer.extract(enrolled), scorer.extract(right)])
    assert matches(scorer, "ada", profile, scorer.encoded(gaze(OWNER, 20)))
    assert not matches(scorer, "ada", profile, scorer.encoded(described(gaze(OWNER, 20), eyes="R")))


@pytest.mark.parametrize(
    ("recording", "words"),
    [
        (lambda: gaze(OWNER, 10), "10 s of usable gaze"),
        (lambda: lost(gaze(OWNER, 30), 0, 30), "0 s of usable gaze"),
        (lambda: gaze(OWNER, 30, rate_hz=120.0), "120 Hz"),
        (lambda: noisier(gaze(OWNER, 30), 0.4), "noise"),
        (lambda: padded(gaze(OWNER, 30), 120, "held"), "slower tracker"),
        (lambda: padded(gaze(OWNER, 30), 60, "linear"), "slower tracker"),
        (lambda: noisier(padded(gaze(OWNER, 60), 60, "linear"), 0.03), "slower tracker"),
        (lambda: replace(gaze(OWNER, 30), gaze_deg=gaze(OWNER, 30).gaze_deg * 0), "saccades"),
        (lambda: joined([gaze(OWNER, 6)] * 10), "repeats"),
    ],
)
def test_a_poor_enrolment_is_refused_with_advice(scorer, recording, words):
    problem, advice = assess([scorer.prepare(recording())]).flaw
    assert words in problem
    assert advice


def test_short_recordings_add_up_to_an_enrolment(scorer):
    assessment = assess([scorer.prepare(gaze(OWNER, 12, take=take)) for take in (1, 2)])
    assert assessment.flaw is None


def test_samples_held_from_a_fast_enough_tracker_are_enrolled(scorer):
    assert assess([scorer.prepare(padded(gaze(OWNER, 30), 500, "held"))]).flaw is None


def test_identify_names_the_owner_and_nobody_for_a_stranger(scorer, profile):
    gallery = {"owner": profile, "other": scorer.profile([gaze(1, 60, take=0)])}
    ranked = identify(scorer, scorer.extract(gaze(OWNER, 20)), gallery)
    assert [(each.user, each.accepted) for each in ranked] == [("owner", True), ("other", False)]
    assert not any(
        c.accepted for c in identify(scorer, scorer.extract(gaze(STRANGER, 20)), gallery)
    )


def test_a_match_that_suffices_alone_does_not_among_many(model, scorer, profile):
    tail = model.manifest.parts["evidence"]["rules"]["fused"]["tail"]
    stranger = scorer.profile([gaze(STRANGER, 60, take=0)])
    probe = scorer.extract(gaze(OWNER, 20))
    # A target that the owner clears by 3, which is less than the log of 500
    excess = (evidence_of(scorer, probe, {"owner": profile}).margin - 3) / tail
    strict = Scorer(model, CoreSettings(false_accept=0.01 / math.exp(excess)))
    many = {"owner": profile} | {f"other{i}": stranger for i in range(500)}
    assert identify(strict, probe, {"owner": profile})[0].accepted
    assert not identify(strict, probe, many)[0].accepted


def test_identify_names_neither_of_two_who_are_alike(scorer, profile):
    ranked = identify(scorer, scorer.extract(gaze(OWNER, 20)), {"one": profile, "twin": profile})
    assert [each.accepted for each in ranked] == [False, False]
