"""Thresholds that follow the people known at a site."""

import numpy as np
import pytest

from gazeward_agent.enrolment.people import at_site
from gazeward_agent.scoring.site import SiteRule, adapted
from gazeward_agent.store import Store
from gazeward_cli.doctor.site import site_findings
from gazeward_protocol.home import Home
from support.gaze import OWNER, gaze

LEAST, USUAL = 4.0, 5.0
RULE = SiteRule(headroom=3.0, luck=1.0, max_rise=3.0)


def site_of(people, score, alike=None):
    scores = np.full((people, people), float(score))
    np.fill_diagonal(scores, np.nan)
    if alike:
        scores[0, 1] = scores[1, 0] = alike
    return adapted("abcdefgh"[:people], scores, LEAST, USUAL, RULE)


@pytest.mark.parametrize(
    ("people", "score", "threshold"),
    [(0, 0, USUAL), (4, -5, USUAL), (5, -5, LEAST), (5, 1.5, 4.5), (5, 9, 12)],
)
def test_the_threshold_follows_how_colleagues_score(people, score, threshold):
    assert site_of(people, score).threshold == threshold


@pytest.mark.parametrize("people", [2, 5])
def test_one_person_under_two_names_shuts_nobody_out(people):
    site = site_of(people, -5, alike=20)
    assert (site.threshold, site.raised) == (USUAL, {"a": 8.0, "b": 8.0})


def test_doctor_names_those_who_pass_for_each_other():
    (fine,), (alike,) = (site_findings(site_of(5, -5, each)) for each in (None, 6))
    assert (fine.result, alike.result) == ("ok", "warn")
    assert "2 of 20 pairs" in alike.detail
    assert "a as b" in alike.detail
    assert "7.0 for a" in alike.detail
    (high,) = site_findings(site_of(5, 4))
    assert ("as a whole" in high.detail, "as a whole" in fine.detail) == (True, False)


@pytest.mark.parametrize(
    ("people", "state"), [(0, "0 of 5"), (1, "1 of 5"), (3, "3 of 5"), (5, "In effect, on 5")]
)
def test_doctor_says_how_far_the_site_has_come(people, state):
    assert next(site_findings(site_of(people, -5))).detail.startswith(state)


def test_enrolled_people_and_colleagues_count_alike_and_each_once(scorer):
    store = Store(Home.locate())
    for person in (11, 12, 13):
        store.create(f"p{person}", [gaze(person, 30, take=0)])
    store.calibrate([gaze(13, 30), gaze(14, 30)])
    assert at_site(store, scorer).site.people == 4
    stamp = store.stamp("p11")
    store.create("p15", [gaze(15, 30, take=0)])
    site = at_site(store, scorer).site
    assert (site.people, site.raised) == (5, {})
    assert site.threshold < scorer.site.threshold
    assert store.stamp("p11") != stamp


def test_a_look_alike_raises_only_the_threshold_of_whom_they_resemble(scorer, profile):
    again, other = (scorer.profile([gaze(p, 30)]) for p in (OWNER, 1))
    local = scorer.at_site({"ada": profile, "twin": again, "bob": other})
    raised, plain = (local.threshold(each) for each in (profile, other))
    assert (raised, plain) == (scorer.site.usual + 3, scorer.site.usual)
