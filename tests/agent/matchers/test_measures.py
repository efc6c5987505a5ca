"""The learned matcher's measures, on sums that can be worked by hand."""

import numpy as np
import pytest

from gazeward_agent.matchers.learned import measures as m
from gazeward_agent.matchers.learned import pooling

METRIC = np.ones(2), (0.08, 0.22), 2.0, 0.5
SIZES_DEG = (0.5, 1.5, 4.0, 10.0)


def row(weight, embedding, upright=0.0, scatter=1.0, large=0.5, size=0, direction=0, time_ms=0):
    power = weight * (np.dot(embedding, embedding) + scatter)
    first = [time_ms, weight, 1, upright, weight * large, power, size, direction]
    return np.array([*first, *(weight * np.array(embedding))], np.float64)


def measures(probe, own, centre=(0, 0)):
    twins = np.array([[centre, [1, 0], [0, -1]]], np.float64)
    probe, own = (pooling.sums_of(np.array(rows)) for rows in (probe, own))
    return m.against_each(probe, own[None], twins, METRIC)[0]


def test_the_measures_of_a_worked_case():
    probe, own = row(3, [3, 4], 0.3, scatter=4), row(6, [4, 3], 0.15, scatter=7, large=0.25)
    expected = [2, 24 / 25, 4 / 5, -np.log(2), 12 / 25, np.log(6), 0.5, 3 / 5, 4 / 5, 0.25]
    expected += [1, 6 / 8, np.log(25), np.log(25), 0.5]
    assert measures([probe], [own], [2, 2]) == pytest.approx(expected, abs=1e-5)


def test_a_shift_of_everyone_passes_for_likeness_until_the_twins_centre_takes_it_out():
    shifted = measures([row(1, [11, 10])], [row(1, [10, 11])], [10, 10])
    assert shifted[[m.COSINE, m.CENTRED_COSINE]] == pytest.approx([220 / 221, 0], abs=1e-5)


def test_saccades_are_compared_with_those_of_their_own_type():
    small, large = row(200, [1, 0]), row(200, [0, 1], size=3)
    assert measures([large], [small, large])[m.COSINE] > 0.999
    assert measures([large], [small])[[m.COSINE, m.COVER]] == pytest.approx([0, 0.3])


@pytest.mark.parametrize(
    ("moved_deg", "place"),
    [((0.1, 0), (0, 0)), ((0, 4), (2, 1)), ((-30, 0), (3, 2)), ((0, -(6**0.5)), (1.5, 3))],
)
def test_a_saccades_place_among_the_types(moved_deg, place):
    size, direction = pooling.place_among_types(*moved_deg, SIZES_DEG)
    assert (size, direction % pooling.DIRECTIONS) == pytest.approx(place)


def test_sums_add_up_and_a_saccade_is_shared_between_the_nearest_types():
    rows = np.array([row(2, [1, 2], size=1.25, direction=3.5), row(1, [3, 0], size=3)])
    sums = pooling.sums_of(rows)
    assert sums == pytest.approx(pooling.sums_of(rows[:1]) + pooling.sums_of(rows[1:]))
    by_type = sums[: pooling.TYPES, pooling.WEIGHT].reshape(4, 4)
    assert by_type.tolist() == [[0] * 4, [0.75, 0, 0, 0.75], [0.25, 0, 0, 0.25], [1, 0, 0, 0]]


def test_the_search_for_a_change_measures_each_cut_as_a_comparison_would():
    random = np.random.default_rng(0)
    rows = np.array([row(1, random.normal(size=2), size=i % 3, time_ms=i) for i in range(20)])
    twins, before = np.array([[0, 0], [1, 0], [0, -1.0]]), pooling.sums_of(rows[:5])
    found = m.across_moments(rows[5:], np.array([8.0, 15.0]), before, twins, METRIC)
    assert found == pytest.approx(np.array([measures(rows[i:], rows[:i]) for i in (8, 15)]))
