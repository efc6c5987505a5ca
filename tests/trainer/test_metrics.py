import numpy as np
import pytest
from pyeer import eer_stats
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss

from gazeward_trainer import metrics
from gazeward_trainer.evaluation import statistics
from support.scores import true_ratios

NAN = np.nan


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_eer_and_roc_are_pyeers_with_and_without_ties(decimals):
    random = np.random.default_rng(decimals)
    for _ in range(100):
        genuine = random.normal(random.uniform(0, 2), 1, random.integers(20, 60)).round(decimals)
        impostor = random.normal(0, 1, random.integers(20, 300)).round(decimals)
        _, far, frr = eer_stats.calculate_roc(genuine, impostor)
        ours = metrics.roc(genuine, impostor)
        assert np.allclose([ours.far[:-1], ours.frr[:-1]], [far, frr])
        assert metrics.eer(genuine, impostor) == pytest.approx(
            eer_stats.get_eer_values(far, frr)[3]
        )


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_the_corners_give_the_whole_roc_and_the_least_cllr(decimals):
    genuine, impostor = (np.append(each.round(decimals), NAN) for each in true_ratios(3000))
    genuine = genuine[-40:]
    whole = metrics.roc(genuine, impostor)
    expected = np.interp(statistics.ROC_FAR, whole.far[::-1], 1 - whole.frr[::-1])
    assert statistics.tpr_at(genuine, impostor).tolist() == expected.tolist()

    scores, labels = np.nan_to_num(np.r_[genuine, impostor]), np.repeat([1, 0], [40, 3001])
    weights = np.where(labels, 1 / 40, 1 / 3001)
    best = IsotonicRegression().fit_transform(scores, labels, sample_weight=weights)
    loss = log_loss(labels, best, sample_weight=weights)
    assert metrics.min_cllr(genuine, impostor) == pytest.approx(loss / np.log(2))


@pytest.mark.parametrize(
    ("genuine", "impostor", "expected"),
    [
        ([2, 3], [0, 1], 0),
        ([0, 1], [2, 3], 1),
        ([1, 1], [1, 1, 1], 0.5),
        ([NAN, NAN], [NAN], 0.5),
        ([NAN, 5, 6, 7], [0, 1, 2, 3], 0.25),
    ],
)
def test_eer_at_the_extremes(genuine, impostor, expected):
    assert metrics.eer(genuine, impostor) == expected


def test_a_rate_needs_both_kinds_of_score():
    with pytest.raises(ValueError, match="both"):
        metrics.eer([], [1])


def test_ties_and_unscored_probes_rank_last():
    scores = [[3, 1, 2], [1, 1, 0], [NAN, NAN, NAN], [NAN, NAN, 0]]
    assert metrics.ranks(scores, [0, 1, 0, 2]).tolist() == [1, 2, 3, 1]
    assert metrics.cmc(scores, [0, 1, 0, 2]).tolist() == [0.5, 0.75, 1]


def test_a_threshold_never_admits_more_than_its_far():
    impostor = np.repeat(np.arange(50.0), 2)
    for far, admitted in [(0, 0), (0.01, 0), (0.02, 0.02), (0.29, 0.28), (1, 1)]:
        assert metrics.accepted(impostor, metrics.threshold_at_far(impostor, far)) == admitted
    assert metrics.frr_at_far([48, 48.5, 49, NAN], impostor, 0.02) == 0.5


def test_d_prime_of_known_normals():
    assert metrics.d_prime(*true_ratios(20_000)) == pytest.approx(2, abs=0.03)
    assert np.isnan(metrics.d_prime([1, 1], [1, NAN]))


def test_cllr_is_log_loss_and_its_minimum_ignores_calibration():
    genuine, impostor = true_ratios(2000)
    scores, labels = np.concatenate([genuine, impostor]), np.repeat([1, 0], 2000)
    assert metrics.cllr(genuine, impostor) == pytest.approx(
        log_loss(labels, 1 / (1 + np.exp(-scores))) / np.log(2)
    )
    best = log_loss(labels, IsotonicRegression().fit_transform(scores, labels)) / np.log(2)
    assert metrics.min_cllr(9 * genuine + 5, 9 * impostor + 5) == pytest.approx(best)
    assert metrics.cllr([NAN], [NAN]) == pytest.approx(1)
