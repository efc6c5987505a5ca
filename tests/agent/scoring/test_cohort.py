"""Scores normalised by the people known at a site. The LLRs are scripted or simulated."""

import math
from dataclasses import replace

import numpy as np
import pytest

from gazeward_agent.scoring.cohort import Peers
from gazeward_agent.scoring.identification import evidence_of
from support.gaze import OWNER, gaze

MARGIN = 2.0


def shift_of(scorer, llrs, known=None, *, is_local=True):
    """When colleagues score `llrs` against the enrolment, and the gaze `known` against them."""
    llrs, places = np.array(llrs, float), np.arange(len(llrs))
    level, closest = (llrs.mean(), llrs.max()) if len(llrs) else (math.nan, -math.inf)
    local = (places, level) if is_local else (places[:0], math.nan)
    peers = Peers(llrs, places, local[0], level, local[1], closest, MARGIN)
    return scorer.cohort.normaliser(peers, None if known is None else np.array(known, float)).total


def test_with_nobody_known_the_whole_margin_is_taken_off(scorer):
    assert shift_of(scorer, []) == MARGIN


def test_colleagues_who_score_far_apart_give_a_bounded_relief(scorer):
    few, many = (shift_of(scorer, [-5] * count) for count in (2, 7))
    assert many < few < MARGIN
    assert shift_of(scorer, [-50] * 7) == -scorer.cohort_rule.max_relief


def test_likeness_counts_on_both_sides(scorer):
    usual = shift_of(scorer, [-4] * 7, [-4] * 7)
    enrolment, stream = shift_of(scorer, [-1] * 7, [-4] * 7), shift_of(scorer, [-4] * 7, [-1] * 7)
    assert enrolment == pytest.approx(stream)
    assert enrolment > usual + 0.3


def test_colleagues_from_another_setup_give_no_relief_but_can_raise(scorer):
    assert shift_of(scorer, [-9] * 7, is_local=False) == MARGIN
    assert shift_of(scorer, [0] * 7, is_local=False) > MARGIN


def test_a_setup_is_told_by_its_rate_and_its_noise(scorer, profile):
    slower = scorer.profile([gaze(1, 30, rate_hz=500.0)])
    noisier = replace(profile, setup=profile.setup._replace(noise_deg=4 * profile.setup.noise_deg))
    site = scorer.at_site({"ada": profile}, [scorer.profile([gaze(1, 30)]), slower, noisier])
    peers = site.cohort.peers("ada", profile)
    assert (peers.others.tolist(), peers.local.tolist()) == ([1, 2, 3], [1])


def test_a_look_alike_raises_the_score_needed_by_a_bounded_amount(scorer):
    plain, alike, same = (shift_of(scorer, [-9] * 30 + [llr]) for llr in (-9, scorer.threshold, 30))
    assert alike == pytest.approx(scorer.cohort_rule.luck)
    assert plain < alike < same < plain + scorer.cohort_rule.max_rise + 0.2  # the level rises too


@pytest.mark.parametrize("is_enrolled", [True, False], ids=["enrolled", "a colleague"])
def test_a_look_alike_counts_however_many_come_before_them(scorer, profile, is_enrolled):
    other, again = (scorer.profile([gaze(person, 30, take=3)]) for person in (1, OWNER))
    crowd = {"ada": profile} | {f"p{n}": other for n in range(40)}
    site = scorer.at_site(crowd | {"zoe": again}) if is_enrolled else scorer.at_site(crowd, [again])
    probe = scorer.extract(gaze(OWNER, 20))
    without, with_zoe = (
        evidence_of(each, probe, {"ada": profile}) for each in (scorer.at_site(crowd), site)
    )
    assert (without.has_look_alike, with_zoe.has_look_alike) == (False, True)
    assert with_zoe.margin < without.margin - 2


def test_gaze_that_matches_a_colleague_better_is_not_the_owners(scorer):
    probe = scorer.extract(gaze(OWNER, 60))
    thin, colleague = scorer.profile([gaze(OWNER, 11, take=3)]), scorer.profile([probe])
    evidence = evidence_of(scorer.at_site({}, [colleague]), probe, {"ada": thin})
    assert evidence.lead < 0
    assert not evidence.clears(-99)
