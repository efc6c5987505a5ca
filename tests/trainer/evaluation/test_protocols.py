from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from gazeward_agent.settings import CoreSettings
from gazeward_agent.signal.trace import trace_of
from gazeward_bridge.settings import BridgeSettings
from gazeward_bridge.simulator import simulate
from gazeward_protocol.errors import GazewardError
from gazeward_trainer import api
from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.pairing import paper_conditions
from gazeward_trainer.degrading import dither, downsample
from gazeward_trainer.evaluation import held_out, holland, rigas
from gazeward_trainer.evaluation.cohort import Cohort, events_of

SETTINGS = api.EvaluationSettings()


def cohort_of(events, matcher):
    return Cohort.of(paper_conditions(events)[0].blocks[0], events, matcher)


def fused_scores(matcher, fit, test, fusions=rigas.FUSIONS):
    if matcher == "cemp":
        return [holland.score_split(fit, test)[1][holland.FUSED]]
    return list(rigas.score_split(fit, test, product(["C4"], fusions), SETTINGS)[1].values())


def test_halves_are_disjoint_and_follow_the_seed(lab_events):
    cohort = cohort_of(lab_events, "cemb")
    tested = [[test.people for _, test in cohort.halves(20, seed)] for seed in (0, 0, 1)]
    assert tested[0] == tested[1] != tested[2]
    for fit, test in cohort.halves(20, 0):
        assert len(test.people) == 6
        assert sorted(fit.people + test.people) == sorted(cohort.people)


@pytest.mark.parametrize("matcher", ["cemb", "cemp"])
def test_no_test_person_reaches_a_fit(lab_events, matcher):
    """Changing a tested person moves nobody else's score; changing a fitted person does."""
    cohort = cohort_of(lab_events, matcher)
    fit, test = cohort.halves(1, 0)[0]

    def others_after_changing(person):
        def changed(tables):
            scale = np.r_[1, 1, np.full(tables[0].shape[1] - 2, 1.5)]
            pairs = zip(cohort.people, tables, strict=True)
            return [rows * scale if who == person else rows for who, rows in pairs]

        altered = replace(cohort, gallery=changed(cohort.gallery), probes=changed(cohort.probes))
        return [table.values[1:, 1:] for table in fused_scores(matcher, *altered.halves(1, 0)[0])]

    before = others_after_changing(None)
    np.testing.assert_allclose(others_after_changing(test.people[0]), before, rtol=1e-12)
    for was, now in zip(before, others_after_changing(fit.people[0]), strict=True):
        assert not np.allclose(was, now, rtol=1e-12)


@pytest.mark.parametrize("matcher", ["cemb", "cemp"])
def test_shuffled_identities_give_chance(lab_events, matcher):
    cohort, random = cohort_of(lab_events, matcher), np.random.default_rng(0)
    true, shuffled = fused_scores(matcher, *cohort.halves(1, 0)[0], ["wm"]), []
    for fit, test in cohort.halves(10, 0):
        mixed = [
            replace(half, probes=[half.probes[i] for i in random.permutation(6)])
            for half in (fit, test)
        ]
        shuffled += fused_scores(matcher, *mixed, ["wm"])
    assert np.mean([table.eer() for table in true]) < 0.3
    assert np.mean([table.eer() for table in shuffled]) == pytest.approx(0.5, abs=0.12)
    assert np.mean([table.rank1() for table in shuffled]) == pytest.approx(1 / 6, abs=0.12)


def test_the_cases_have_the_papers_features():
    counts = [sum(f.group in groups for f in rigas.FEATURES) for groups in rigas.CASES.values()]
    assert counts == [12, 14, 16, 18]


def test_cramer_von_mises_is_another_measure_that_works(lab_events):
    halves, cell = cohort_of(lab_events, "cemb").halves(1, 0)[0], ("C4", "sm")
    ks, cvm = (
        rigas.score_split(*halves, [cell], api.EvaluationSettings(distance=name))[1][cell]
        for name in ("ks", "cvm")
    )
    assert (cvm.values > ks.values).all()  # a mean gap is less than the widest
    assert cvm.eer() < 0.2


def test_dithering_adds_bounded_noise_of_its_own_to_each_recording():
    first, second = simulate(0, 2), simulate(1, 2)
    np.testing.assert_array_equal(dither(first, 0.5, 0).gaze_deg, first.gaze_deg)
    errors = [dither(each, 1.5, 0).gaze_deg - each.gaze_deg for each in (first, second)]
    assert np.nanmax(np.abs(errors)) == pytest.approx(1, abs=0.01)
    assert np.nanmean(np.abs(errors[0] - errors[1])) == pytest.approx(2 / 3, abs=0.05)


@pytest.mark.parametrize("rate_hz", [500, 120, 75, 30])
def test_downsampling_keeps_the_clock_and_the_breaks(rate_hz):
    recording = simulate(0, 2)
    recording.breaks[1001] = True
    slower = downsample(recording, rate_hz)
    assert (len(slower), slower.stream.rate_hz) == (2 * rate_hz, rate_hz)
    assert np.flatnonzero(trace_of(slower).breaks).tolist() == [0, rate_hz + 1]


@pytest.mark.full
def test_real_people_replicate_the_papers_and_shuffled_ones_do_not(data):
    entries = [entry for entry in api.discover([data / "gazebase"]) if entry.day == "2"]
    events = api.Workers(jobs=1).extract(entries, events_of, "events").results
    cohort, cells = cohort_of(events, "cemb"), [("C1", "sm"), ("C4", "sm"), ("C4", "wm")]

    def mean_eers(people):
        splits = [rigas.score_split(*pair, cells, SETTINGS)[1] for pair in people.halves(20, 0)]
        return [np.mean([split[cell].eer() for split in splits]) for cell in cells]

    c1, c4, weighted = mean_eers(cohort)
    assert c4 < 0.8 * c1
    assert weighted < 0.095
    strangers = [cohort.probes[i] for i in np.random.default_rng(0).permutation(105)]
    assert mean_eers(replace(cohort, probes=strangers)) == pytest.approx([0.5] * 3, abs=0.07)
    halves = cohort_of(events, "cemp").halves(5, 0)
    assert np.mean([fused_scores("cemp", *pair)[0].eer() for pair in halves]) < 0.28


def test_calibration_is_on_the_distinct_people_only(lab, monkeypatch):
    site, _ = held_out.set_aside(discover([lab]), 6, seed=0)
    monkeypatch.setattr(held_out, "check_site", lambda scorer, recordings: recordings[1:])
    scorer = held_out.Recipe(CoreSettings(), "distinct", BridgeSettings(), site).scorer
    assert scorer.site.people == 5


def test_observations_are_held_only_while_they_are_few(lab, monkeypatch):
    read = []

    def observe_all(entries, *_):
        read.extend(entries)
        return dict.fromkeys(entries), set(entries[:1])

    monkeypatch.setattr(held_out, "observe_all", observe_all)
    monkeypatch.setattr(held_out, "_MOST_HELD", 3)
    a, b, c, d = discover([lab])[:4]
    observations = held_out.Observations(None, None)
    for block in ([a, b], [b, c, d], [a, d]):
        assert observations.extract(block).keys() >= set(block)
    assert read == [a, b, c, d, d]
    assert observations.refused == {a, c, d}


def test_a_refused_calibration_names_its_recordings(lab):
    site, _ = held_out.set_aside(discover([lab]), 2, seed=0)
    with pytest.raises(GazewardError, match=f"drew {site[0].path.name}, {site[1].path.name}"):
        _ = held_out.Recipe(CoreSettings(), "refused", BridgeSettings(), site).scorer
