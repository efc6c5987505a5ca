"""Which later gaze joins an enrolment. The people are simulated; the benchmark has real ones."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

import msgspec
import numpy as np
import pytest

from gazeward_agent.enrolment import refresh
from gazeward_agent.enrolment.refresh import (
    SEQUEL_S,
    WIDE_MARGIN,
    ExtractedExcerpt,
    FreshGaze,
    refreshed,
)
from gazeward_agent.model import load_model
from gazeward_agent.recordings.tasks import Activity
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.store.archive import MAX_LATER, Enrolment, Later
from gazeward_bridge.files import read_recording
from gazeward_bridge.simulator import simulate
from gazeward_protocol.samples import concatenate
from support.thresholds import leaving_margin

ENROLLED = datetime(2026, 1, 5, 12, tzinfo=UTC)


@cache
def gaze(person, take, seconds=60, task="reading"):
    return simulate(person, seconds, take=take, rate_hz=250.0, task=task)


def excerpt(*parts, password=False):
    whole, sequel = concatenate(parts), round(250 * SEQUEL_S)
    whole = replace(whole, time_ms=4.0 * np.arange(len(whole)))
    return FreshGaze("ada", whole[:-sequel], whole[-sequel:], password)


def vouched(scorer, people, excerpt):
    return refresh.vouched(scorer, "ada", people, ExtractedExcerpt.of(scorer, excerpt))


def day(number):
    return ENROLLED + timedelta(days=number)


def binocular(left, right):
    both = np.concatenate([left.gaze_deg, right.gaze_deg * np.float32([-1, 1])], axis=1)
    return replace(left, stream=msgspec.structs.replace(left.stream, eyes="LR"), gaze_deg=both)


@pytest.fixture(scope="module")
def scorer():
    return Scorer(load_model(), CoreSettings())


@pytest.fixture(scope="module")
def profile(scorer):
    return lambda *recordings: scorer.profile(recordings)


@pytest.fixture(scope="module")
def people(profile):
    return {"ada": profile(gaze(1, 0, 60))}


@pytest.fixture
def enrolment():
    return Enrolment("ada", ENROLLED, [gaze(1, 0, 60)], consented=ENROLLED)


def test_each_day_and_task_is_added_once(scorer, people, enrolment):
    counts = []
    for take, number in enumerate([0, 1, 1, 2], 1):
        enrolment = refreshed(scorer, enrolment, people, excerpt(gaze(1, take)), day(number))
        counts.append(len(enrolment.later))
    assert counts == [0, 1, 1, 2]


def test_another_task_is_added_on_the_same_day_but_never_without_consent(scorer, people, enrolment):
    dotted = replace(enrolment, original=[gaze(1, 0, task="dots")])
    assert refreshed(scorer, dotted, people, excerpt(gaze(1, 1)), day(0)).later
    unasked = replace(dotted, consented=None)
    assert refreshed(scorer, unasked, people, excerpt(gaze(1, 1)), day(0)) is unasked


def test_the_oldest_of_the_commonest_task_makes_room(scorer, people, enrolment):
    later = [Later(day(n), gaze(1, 9, task="reading" if n else "dots")) for n in range(MAX_LATER)]
    after = refreshed(scorer, replace(enrolment, later=later), people, excerpt(gaze(1, 1)), day(9))
    assert [each.seen for each in after.later] == [day(0), *map(day, range(2, MAX_LATER)), day(9)]
    assert after.original == enrolment.original


@pytest.mark.parametrize("where", ["throughout", "first", "between", "last"])
def test_nobody_elses_gaze_gets_in(scorer, people, where):
    own, other = gaze(1, 1, 90), gaze(2, 1, 10)
    assert vouched(scorer, people, excerpt(own)) is not None
    parts = {
        "throughout": [gaze(2, 1)],
        "first": [other, own[:15_000]],
        "between": [own[:7500], other, own[7500:15_000]],
        "last": [own[:12_500], gaze(2, 1, 33)],
    }
    assert vouched(scorer, people, excerpt(*parts[where], password=True)) is None


def test_being_verified_is_enough_only_after_the_password(scorer, people):
    def is_added(margin, password):
        own = excerpt(gaze(1, 1), password=password)
        return vouched(leaving_margin(scorer, people, own.gaze, margin), people, own) is not None

    least = -scorer.levels.password_relief
    assert [is_added(WIDE_MARGIN + by, False) for by in (-0.1, 0.1)] == [False, True]
    assert [is_added(least + by, True) for by in (-0.1, 0.1)] == [False, True]


def test_gaze_that_somebody_else_matches_as_well_is_nobodys(scorer, people, profile):
    own = excerpt(gaze(1, 1), password=True)
    assert vouched(scorer, people | {"bob": profile(gaze(2, 0))}, own) is not None
    assert vouched(scorer, people | {"bob": people["ada"]}, own) is None


def test_a_lax_false_accept_does_not_reach_the_enrolment(scorer, people):
    own = excerpt(gaze(1, 1))
    lax = leaving_margin(scorer, people, own.gaze, WIDE_MARGIN - 0.1)
    lax.threshold -= 1.0
    assert vouched(lax, people, own) is None


@pytest.mark.parametrize(
    ("enrolled", "right", "kept"), [("L", 1, "LR"), ("L", 2, "L"), ("LR", 2, "L"), ("LR", 1, "LR")]
)
def test_each_eye_needs_the_original_to_vouch_for_it(scorer, profile, enrolled, right, kept):
    original = gaze(1, 0, 60)
    own = profile(binocular(original, original) if enrolled == "LR" else original)
    both = excerpt(binocular(gaze(1, 1), gaze(right, 1)))
    assert vouched(scorer, {"ada": own}, both).stream.eyes == kept


@pytest.mark.parametrize("person", [9, 13, 15])
def test_real_reading_and_dots_are_two_tasks(scorer, data, person):
    def halves(task):
        whole = read_recording(data / f"bioeye-more/{task}_30min_ev/ID_{person:03}_1.txt.xz")
        return [Activity.of(scorer.extract(each)) for each in (whole[:7500], whole[7500:])]

    reading, dots = halves("TEX"), halves("RAN")
    assert (Activity.is_like(*reading), Activity.is_like(*dots)) == (True, True)
    assert not reading[0].is_like(dots[0])
