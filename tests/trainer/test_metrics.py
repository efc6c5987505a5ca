import numpy as np
import pytest
from pyeer import eer_stats
from scipy import stats
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss

from gazeward_trainer import metrics
from gazeward_trainer.evaluation import statistics
from gazeward_trainer.evaluation.bootstrap import eer_interval, resampled_eers
from gazeward_trainer.evaluation.scores import Scores
from gazeward_trainer.evaluation.windows import Reliability, length_result
from gazeward_trainer.report import plots

NAN = np.nan


def true_ratios(count, seed=0):
    """Log-likelihood ratios that are calibrated by construction."""
    random = np.random.default_rng(seed)
    return random.normal(2, 2, count), random.normal(-2, 2, count)


def windows_of(people, windows, seed=0):
    """Scores in which each person's windows are alike."""
    random = np.random.default_rng(seed)
    whole = random.normal(size=(people, people)) + 2 * np.eye(people)
    mates = np.repeat(np.arange(people), windows)
    return Scores(whole[mates], [f"p{i:03}" for i in range(people)], mates)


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


def test_reliability_shows_calibration_however_few_the_owners():
    genuine, impostor = true_ratios(50_000)
    honest = Reliability.of(genuine[:5000], impostor)
    boastful = Reliability.of(genuine[:5000] + 2, impostor + 2)
    assert honest.extracted == pytest.approx(honest.claimed, abs=0.05)
    assert np.max(np.subtract(boastful.claimed, boastful.extracted)) > 0.3


def test_many_windows_of_few_recordings_support_no_low_far():
    assert np.isnan(length_result(5, [windows_of(20, 30)], 0).frr_at_far["0.01"])
    supported = length_result(5, [windows_of(60, 1)], 0).frr_at_far
    assert 0 < supported["0.01"] < 1
    assert np.isnan(supported["0.001"])


def test_a_resample_is_the_eer_of_the_repeated_people():
    table = windows_of(9, 2)
    table.values[:] = table.values.round(1)
    table.values[3] = NAN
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


def test_spread_and_anova():
    values = np.arange(20.0)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert statistics.Spread.of(values).ci95 == pytest.approx(tuple(expected))
    test = statistics.anova("eer", "cases", [values, values + 4])
    assert test.df == (1, 38)
    assert test.f == pytest.approx(stats.ttest_ind(values, values + 4).statistic ** 2)


def test_uniform_numbers_give_hollands_reference_values():
    samples = np.random.default_rng(0).random((60, 1000))
    assert np.mean([statistics.entropy_bits(s) for s in samples]) == pytest.approx(7.80, abs=0.01)
    p = [statistics.randomness_p(sample) for sample in samples]
    assert np.mean([each["uniform"] for each in p]) == pytest.approx(0.5, abs=0.1)
    assert np.mean([each["runs"] for each in p]) == pytest.approx(0.5, abs=0.1)
    assert np.mean([each["normal"] for each in p]) < 0.01
    assert statistics.runs_p(np.sort(samples[0])) < 1e-4


def test_a_rates_interval_stays_between_none_and_all():
    assert statistics.Spread.of_rates([0.0, 1.0, 0.5]).ci95 == (0, 1)
    narrow = [0.49, 0.5, 0.51]
    assert statistics.Spread.of_rates(narrow) == statistics.Spread.of(narrow)


@pytest.mark.parametrize(
    ("people", "solid_from", "dotted_from"), [(11, 0.282, 0.01), (200, 1e-3, 1e-3)]
)
def test_an_roc_is_drawn_only_as_far_as_its_pairs_reach(
    people, solid_from, dotted_from, monkeypatch
):
    monkeypatch.setattr(plots, "_plot", lambda _, figure: figure)
    curves = statistics.Curves.of([statistics.SplitResult.of(windows_of(people, 1))])
    solid, dotted = plots.roc_and_cmc({"C4": curves}, "").axes[0].lines
    assert solid.get_xdata()[0] == pytest.approx(solid_from, rel=0.01)
    assert dotted.get_xdata()[0] == pytest.approx(dotted_from, rel=0.01)
