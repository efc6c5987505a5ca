"""Several people, two eyes, sittings and an empty chair, on simulated gaze."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.events import Reason, State
from gazeward_trainer.datasets.alterations import noisier
from gazeward_trainer.evaluation.model.playing import joined
from support.gaze import OWNER, STRANGER, binocular, described, gaze, lost, paused, states

COLLEAGUE = 1
RIGHT = 9  # whose gaze stands in for the owner's right eye


def expecting(scorer, **enrolments):
    profiles = {name: scorer.profile([each]) for name, each in enrolments.items()}
    return Verifier(scorer, Expected.of(profiles, enrolments.values()))


def runs(values):
    return [value for value, _ in groupby(filter(None, values))]


@pytest.fixture
def seat(scorer):
    return expecting(scorer, ada=gaze(OWNER, 60, take=0), bob=gaze(COLLEAGUE, 60, take=0))


def test_each_enrolled_person_gets_their_own_name_and_a_stranger_none(seat):
    verdicts = seat.push(joined([gaze(OWNER, 20), gaze(COLLEAGUE, 25), gaze(STRANGER, 20)]))
    assert runs(each.user for each in verdicts) == ["ada", "bob"]
    assert {each.user for each in verdicts if each.stream_s > 60} == {None}
    assert all(bool(each.user) == (each.state is State.VERIFIED) for each in verdicts)


def test_a_new_name_is_a_new_sitting_even_if_the_gaze_seems_the_same(seat, scorer, monkeypatch):
    monkeypatch.setattr(scorer, "sameness", lambda gaze, earlier: 9.0)
    verdicts = seat.push(joined([gaze(OWNER, 15), gaze(COLLEAGUE, 20)]))
    sittings = {each.user: each.sitting for each in verdicts if each.user}
    assert len(set(sittings.values())) == 2


def test_everyones_enrolment_is_guarded_against_playback(seat):
    verdicts = seat.push(gaze(COLLEAGUE, 60, take=0)[10_000:25_000])
    assert State.VERIFIED not in states(verdicts)
    assert verdicts[-1].reason is Reason.ENROLMENT_REPLAYED


def test_the_threshold_rises_with_the_number_of_people(seat, verifier):
    among_two, alone = (each.push(gaze(OWNER, 10))[-1] for each in (seat, verifier()))
    assert alone.margin - among_two.margin == pytest.approx(np.log(2), abs=1e-3)


def test_one_person_under_two_names_gets_neither(scorer):
    seat = expecting(scorer, ada=gaze(OWNER, 60, take=0), twin=gaze(OWNER, 60, take=2))
    verdicts = seat.push(gaze(OWNER, 15))
    assert (runs(each.user for each in verdicts), verdicts[-1].reason) == ([], Reason.AMBIGUOUS)


@pytest.mark.parametrize(
    ("recording", "count"),
    [
        (lambda: joined([gaze(OWNER, 30), gaze(OWNER, 20, take=2)]), 1),
        (lambda: paused(gaze(OWNER, 30), 15, 5), 1),
        (lambda: paused(gaze(OWNER, 30), 15, 40), 2),
        (lambda: joined([gaze(OWNER, 30), gaze(STRANGER, 20)]), 2),
        (lambda: lost(gaze(OWNER, 10), 0, 10), 0),
    ],
    ids=["one person", "a pause", "a long gap", "a swap", "no eye"],
)
def test_the_sitting_follows_the_person_with_nobody_enrolled(scorer, recording, count):
    verdicts = Verifier(scorer).push(recording())
    sittings = runs(each.sitting for each in verdicts)
    assert (verdicts[0].sitting, len(sittings), len(set(sittings))) == (None, count, count)


def test_a_sitting_outlasts_a_change_of_who_is_expected_but_not_its_stream(scorer, profile):
    recording, verifier = gaze(OWNER, 30), Verifier(scorer)
    first = verifier.push(recording[:10_000])[-1]
    verifier.expect(scorer, Expected({"ada": profile}))
    second = verifier.push(recording[10_000:20_000])
    third = verifier.push(described(recording[20_000:], stream_id="another"))[-1]
    assert states(second, 0, 12.5) == {State.UNSURE}
    assert (second[-1].user, second[-1].sitting) == ("ada", first.sitting)
    assert third.sitting not in (None, first.sitting)


def test_an_eye_that_only_a_colleague_enrolled_keeps_nobody_verified(scorer):
    bobs = described(gaze(COLLEAGUE, 60, take=0), eyes="R")
    seat = expecting(scorer, ada=gaze(OWNER, 60, take=0), bob=bobs)
    verdicts = seat.push(binocular(lost(gaze(OWNER, 20), 15, 20), gaze(RIGHT, 20)))
    assert states(verdicts, 14, 15) == {State.VERIFIED}
    assert State.VERIFIED not in states(verdicts, 17)


@pytest.fixture
def two_eyed(scorer):
    return expecting(scorer, ada=binocular(gaze(OWNER, 60, take=0), gaze(RIGHT, 60, take=0)))


@pytest.mark.parametrize("eye", [0, 1])
def test_either_eye_carries_on_alone(two_eyed, eye):
    eyes = [gaze(OWNER, 30), gaze(RIGHT, 30)]
    eyes[eye] = lost(eyes[eye], 12, 30)
    assert states(two_eyed.push(binocular(*eyes)), 10) == {State.VERIFIED}


def test_one_matching_eye_does_not_outvote_a_strangers(two_eyed):
    assert State.VERIFIED not in states(
        two_eyed.push(binocular(gaze(OWNER, 20), gaze(STRANGER, 20)))
    )


def test_a_lost_eyes_past_does_not_vouch_for_the_other(two_eyed):
    recording = binocular(lost(gaze(OWNER, 30), 15, 30), lost(gaze(STRANGER, 30), 0, 15))
    verdicts = two_eyed.push(recording)
    assert states(verdicts, 14, 15) == {State.VERIFIED}
    assert State.VERIFIED not in states(verdicts, 22)


def test_a_playback_of_the_second_eye_alone_is_noticed(two_eyed):
    verdicts = two_eyed.push(binocular(gaze(OWNER, 15), gaze(RIGHT, 60, take=0)[:15_000]))
    assert State.VERIFIED not in states(verdicts)
    assert verdicts[-1].reason is Reason.ENROLMENT_REPLAYED


@pytest.mark.parametrize("rate_hz", [250.0, 1000.0])
@pytest.mark.parametrize("seen_ms", [400, 1300])
def test_a_tracker_that_locks_on_to_something_else_ends_verified(verifier, rate_hz, seen_ms):
    owner, random = gaze(OWNER, 20, rate_hz=rate_hz), np.random.default_rng(0)
    steps_deg = random.normal(0, 0.8, (100, 1, 2)).repeat(len(owner) // 100, axis=0)
    junk_deg = (steps_deg + random.normal(0, 0.02, steps_deg.shape)).astype(np.float32)
    junk_deg[owner.time_ms % 1300 >= seen_ms] = np.nan
    verdicts = verifier().push(joined([owner, replace(owner, gaze_deg=junk_deg)]))
    assert states(verdicts, 19, 20) == {State.VERIFIED}
    assert State.VERIFIED not in states(verdicts, 24.5)


def test_steps_that_are_too_noisy_are_no_evidence(verifier):
    verdicts = verifier().push(
        joined([gaze(OWNER, 1), noisier(gaze(OWNER, 3, take=2), 0.4), gaze(OWNER, 1, take=3)])
    )
    assert State.VERIFIED not in states(verdicts)
    assert verdicts[-1].evidence_s <= 2
