import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from gazeward_agent.matchers.distributions import compare_rows, cramer_von_mises, kolmogorov_smirnov


@st.composite
def samples(draw, ties):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    pair = [
        rng.normal(draw(st.floats(-3, 3)), draw(st.floats(0.1, 3)), draw(st.integers(2, 400)))
        for _ in range(2)
    ]
    if ties:
        decimals = draw(st.integers(-1, 4))
        pair = [values.round(decimals) for values in pair]
    return [np.sort(values) for values in pair]


def gaps(a, b):
    pooled = np.concatenate([a, b])
    return stats.ecdf(a).cdf.evaluate(pooled) - stats.ecdf(b).cdf.evaluate(pooled)


@settings(max_examples=300)
@given(samples(ties=True))
def test_ks_agrees_with_scipy(pair):
    expected = stats.ks_2samp(*pair, method="asymp").statistic
    assert kolmogorov_smirnov(*pair) == pytest.approx(expected, abs=1e-12)


@given(samples(ties=False))
def test_cvm_agrees_with_scipy(pair):
    n, m = map(len, pair)
    expected = stats.cramervonmises_2samp(*pair, method="asymptotic").statistic
    assert cramer_von_mises(*pair) * n * m / (n + m) == pytest.approx(expected)


@given(samples(ties=True))
def test_cvm_with_ties_follows_its_definition(pair):
    """scipy's mid-ranks would make two equal samples of durations look different."""
    assert cramer_von_mises(*pair) == pytest.approx(np.mean(gaps(*pair) ** 2))


@pytest.mark.parametrize(("statistic", "apart"), [("ks", 0), ("cvm", 1 - np.sqrt(3 / 8))])
def test_similarity_is_one_for_equal_samples_and_low_for_separate_ones(statistic, apart):
    out = np.empty(2)
    compare_rows(np.array([[1.0, 2], [1, 2]]), np.array([[1.0, 2], [3, 4]]), statistic == "ks", out)
    assert out == pytest.approx([1, apart])
