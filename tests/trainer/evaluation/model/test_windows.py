import msgspec
import numpy as np
import pytest

from gazeward_trainer import metrics
from gazeward_trainer.evaluation.model.bootstrap import eer_interval, resampled_eers
from gazeward_trainer.evaluation.model.windows import Reliability, length_result
from gazeward_trainer.evaluation.scores import Scores
from support.scores import true_ratios, windows_of


def test_reliability_shows_calibration_however_few_the_owners():
    genuine, impostor = true_ratios(50_000)
    honest = Reliability.of(genuine[:5000], impostor)
    boastful = Reliability.of(genuine[:5000] + 2, impostor + 2)
    assert honest.observed == pytest.approx(honest.claimed, abs=0.05)
    assert np.max(np.subtract(boastful.claimed, boastful.observed)) > 0.3


def test_many_windows_of_few_recordings_support_no_low_far():
    assert np.isnan(length_result(5, [windows_of(20, 30)], 0).frr_at_far["0.01"])
    supported = length_result(5, [windows_of(60, 1)], 0).frr_at_far
    assert 0 < supported["0.01"] < 1
    assert np.isnan(supported["0.001"])


def test_a_resample_is_the_eer_of_the_repeated_people():
    table = windows_of(9, 2)
    table.values[:] = table.values.round(1)
    table.values[3] = np.nan
    draws = np.random.default_rng(1).multinomial(9, [1 / 9] * 9, 30)
    for draw, eer in zip(draws, resampled_eers([table], draws), strict=True):
        own = table.is_genuine
        times = np.where(own, draw[table.mates, None], np.outer(draw[table.mates], draw))
        genuine, impostor = (np.repeat(table.values[which], times[which]) for which in (own, ~own))
        assert eer == pytest.approx(metrics.eer(genuine, impostor))


def test_the_interval_narrows_with_people_and_not_with_windows():
    low, high = eer_interval([windows_of(20, 1)], 0)
    assert low < windows_of(20, 1).eer() < high
    assert eer_interval([windows_of(20, 10)], 0) == pytest.approx((low, high))
    assert np.ptp(eer_interval([windows_of(200, 1)], 0)) < (high - low) / 2


def test_no_errors_give_no_interval():
    assert np.isnan(eer_interval([Scores.square(np.eye(5), list("abcde"))], 0)).all()


def test_results_json_keeps_its_names_for_reliability():
    assert list(msgspec.to_builtins(Reliability.of(*true_ratios(100)))) == ["claimed", "observed"]
