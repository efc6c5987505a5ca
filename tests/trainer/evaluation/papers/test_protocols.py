from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from gazeward_trainer import api
from gazeward_trainer.datasets.pairing import paper_conditions
from gazeward_trainer.evaluation.papers import holland, rigas
from gazeward_trainer.evaluation.papers.halves import PairedEvents, events_of

SETTINGS = api.EvaluationSettings()


def cohort_of(events, matcher):
    return PairedEvents.of(paper_conditions(events)[0].blocks[0], events, matcher)


def fused_scores(matcher, fit, test, fusions=rigas.FUSIONS):
    if matcher == "cemp":
        return [holland.score_split(fit, test)[1][holland.FUSED]]
    return list(rigas.score_split(fit, test, product(["C4"], fusions), SETTINGS)[1].values())


def test_halves_are_disjoint_and_follow_the_seed(lab_events):
    paired = cohort_of(lab_events, "cemb")
    tested = [[test.people for _, test in paired.halves(20, seed)] for seed in (0, 0, 1)]
    assert tested[0] == tested[1] != tested[2]
    for fit, test in paired.halves(20, 0):
        assert len(test.people) == 6
        assert sorted(fit.people + test.people) == sorted(paired.people)


@pytest.mark.parametrize("matcher", ["cemb", "cemp"])
def test_no_test_person_reaches_a_fit(lab_events, matcher):
    """Changing a tested person moves nobody else's score; changing a fitted person does."""
    paired = cohort_of(lab_events, matcher)
    fit, test = paired.halves(1, 0)[0]

    def others_after_changing(person):
        def changed(tables):
            scale = np.r_[1, 1, np.full(tables[0].shape[1] - 2, 1.5)]
            pairs = zip(paired.people, tables, strict=True)
            return [rows * scale if who == person else rows for who, rows in pairs]

        altered = replace(paired, gallery=changed(paired.gallery), probes=changed(paired.probes))
        return [table.values[1:, 1:] for table in fused_scores(matcher, *altered.halves(1, 0)[0])]

    before = others_after_changing(None)
    np.testing.assert_allclose(others_after_changing(test.people[0]), before, rtol=1e-12)
    for was, now in zip(before, others_after_changing(fit.people[0]), strict=True):
        assert not np.allclose(was, now, rtol=1e-12)


@pytest.mark.parametrize("matcher", ["cemb", "cemp"])
def test_shuffled_identities_give_chance(lab_events, matcher):
    paired, random = cohort_of(lab_events, matcher), np.random.default_rng(0)
    true, shuffled = fused_scores(matcher, *paired.halves(1, 0)[0], ["wm"]), []
    for fit, test in paired.halves(10, 0):
        mixed = [
            replace(half, probes=[half.probes[i] for i in random.permutation(6)])
            for half in (fit, test)
        ]
        shuffled += fused_scores(matcher, *mixed, ["wm"])
    assert np.mean([table.eer() for table in true]) < 0.3
    assert np.mean([table.eer() for table in shuffled]) == pytest.approx(0.5, abs=0.12)
    assert np.mean([table.cmc()[0] for table in shuffled]) == pytest.approx(1 / 6, abs=0.12)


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


@pytest.mark.full
def test_real_people_replicate_the_papers_and_shuffled_ones_do_not(data):
    entries = [entry for entry in api.discover([data / "gazebase"]) if entry.day == "2"]
    events = api.Workers(jobs=1).extract(entries, events_of, "events").results
    paired, cells = cohort_of(events, "cemb"), [("C1", "sm"), ("C4", "sm"), ("C4", "wm")]

    def mean_eers(people):
        splits = [rigas.score_split(*pair, cells, SETTINGS)[1] for pair in people.halves(20, 0)]
        return [np.mean([split[cell].eer() for split in splits]) for cell in cells]

    c1, c4, weighted = mean_eers(paired)
    assert c4 < 0.8 * c1
    assert weighted < 0.095
    strangers = [paired.probes[i] for i in np.random.default_rng(0).permutation(105)]
    assert mean_eers(replace(paired, probes=strangers)) == pytest.approx([0.5] * 3, abs=0.07)
    halves = cohort_of(events, "cemp").halves(5, 0)
    assert np.mean([fused_scores("cemp", *pair)[0].eer() for pair in halves]) < 0.28
