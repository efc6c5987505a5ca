import numpy as np
import pytest
from scipy import stats

from gazeward_trainer.evaluation import statistics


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
