from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import expon

from gazeward_agent.scoring.calibration import Scale
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.splitting import Fold, split
from gazeward_trainer.fitting.calibration import Columns, Sample, fit_calibration, fit_threshold


def people(entries):
    return {entry.person for entry in entries}


@pytest.fixture
def entries():
    """Forty people; the first 24 came on two days, and every other one is in a second data set."""
    return [
        Entry(dataset=dataset, person=f"{person:02}", day=day, session=session, path=Path("x"))
        for person in range(40)
        for dataset in ("a", "b")[: 1 + person % 2]
        for day in "12"[: 1 + (person < 24 and dataset == "a")]
        for session in "12"
    ]


def test_folds_hold_out_everybody_once_and_share_the_two_day_people(entries):
    folds = [people(split(entries, Fold(k, 4)).testers) for k in (1, 2, 3, 4)]
    assert sorted(person for fold in folds for person in fold) == sorted(people(entries))
    assert [sum(person < "24" for person in fold) for fold in folds] == [6] * 4


def test_people_with_one_session_cannot_be_tested_and_so_train_every_fold(entries):
    once = [Entry(dataset="a", person=f"once{n}", path=Path("x")) for n in range(4)]
    for number in (1, 2, 3, 4):
        assert people(once) <= people(split([*entries, *once], Fold(number, 4)).trainers)


def test_thresholds_come_from_two_day_people_who_fit_no_matcher(entries):
    trainers, calibrators, testers = map(people, split(entries))
    assert (len(trainers), len(calibrators), len(testers)) == (22, 10, 8)
    assert trainers | calibrators | testers == people(entries)
    assert sum(person < "24" for person in calibrators) == 8


def test_model_labelled_recordings_only_train(entries):
    guessed = [replace(e, session="3", path=Path("model-labelled/RAN/x")) for e in entries]
    roles = split([*entries, *guessed])
    assert [any(entry.is_guessed for entry in own) for own in roles] == [True, False, False]
    assert people(roles.trainers) == people(split(entries).trainers)


def fitted(measures, genuine):
    return Scale(
        fit_calibration([Sample(measures[genuine, None], measures[~genuine, None])], Columns([1]))
    )


def test_calibration_recovers_a_known_likelihood_ratio():
    """For unit Gaussians at -1 and 1, the log ratio at x is 2x, whatever the classes' sizes."""
    random = np.random.default_rng(0)
    genuine = np.arange(25_000) < 5000
    measures = np.column_stack([np.full(25_000, 20.0), random.normal(np.where(genuine, 1, -1))])
    scale = fitted(measures, genuine)
    assert scale(np.array([[20.0, -1], [20.0, 0], [20.0, 1]])) == pytest.approx([-2, 0, 2], abs=0.3)


def test_no_measure_may_count_against_likeness():
    random = np.random.default_rng(0)
    genuine = np.arange(4000) < 2000
    measures = np.column_stack([np.full(4000, 20.0), random.normal(np.where(genuine, -1, 1))])
    low, high = fitted(measures, genuine)(np.array([[20.0, 0], [20.0, 1]]))
    assert high > low


def test_a_threshold_admits_fewer_than_its_target():
    peaks = expon.ppf(np.linspace(0, 1, 4002)[1:-1], scale=1.5)
    threshold, tail = fit_threshold([peaks])
    assert 0.002 < expon.sf(threshold, scale=1.5) < 0.01
    assert tail == pytest.approx(1.5, abs=0.1)


def test_a_small_lab_counts_as_much_as_a_large_one():
    large, small = (expon.ppf(np.linspace(0, 1, n + 2)[1:-1]) for n in (20_000, 1000))
    threshold, _ = fit_threshold([large, small + 5])
    assert expon.sf(threshold - 5) < 0.01
