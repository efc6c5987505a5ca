"""Each equation against a case worked out on paper."""

import math

import numpy as np
import pytest
from scipy.stats import norm

from gazeward_agent.matchers.cemp import gaussian_similarity
from gazeward_agent.signal.equations import (
    acceleration,
    acceleration_ratio,
    main_sequence,
    step_samples,
    velocity,
    vigor,
)


def test_velocity_is_the_difference_across_six_samples():
    position = np.array([0.0, 9, 9, 9, 9, 9, 0.6, 9.3])
    assert velocity(position, 3, 0.001) == pytest.approx([100, 50])


def test_acceleration_is_the_difference_across_eight_samples():
    speeds = np.array([10.0, 0, 0, 0, 0, 0, 0, 0, 90])
    assert acceleration(speeds, 4, 0.001) == pytest.approx([10_000])


@pytest.mark.parametrize(
    ("rate_hz", "steps"),
    [(2000, (6, 8)), (1000, (3, 4)), (500, (2, 2)), (250, (1, 1)), (30, (1, 1))],
)
def test_steps_keep_their_length_in_time(rate_hz, steps):
    assert (step_samples(3, rate_hz), step_samples(4, rate_hz)) == steps


def test_the_main_sequence_is_half_way_up_at_b_ln_2():
    assert main_sequence(5 * math.log(2), 500.0, 5.0) == pytest.approx(250)


@pytest.mark.parametrize("direction", [1, -1])
def test_vigor_is_the_plateau_in_either_direction(direction):
    assert vigor(300.0, direction * 5 * math.log(4), 5.0) == pytest.approx(400)


def test_the_acceleration_ratio_is_of_magnitudes():
    assert acceleration_ratio(30_000.0, -20_000.0) == 1.5


def test_an_axis_that_stands_still_has_finite_features():
    assert (vigor(0.0, 0.0, 5.0), acceleration_ratio(0.0, 0.0)) == (0, 0)
    assert math.isfinite(vigor(3.0, 0.0, 5.0))


def test_gaussian_similarity_is_the_two_tails():
    differences = np.array([0, 2, -2, 3.92])
    similarity = gaussian_similarity(differences, np.array(2.0))
    assert similarity == pytest.approx([1, 0.3173, 0.3173, 0.05], abs=1e-4)
    assert similarity == pytest.approx(1 - np.abs(2 * norm.cdf(differences / 2) - 1))
