import math

import pytest

from gazeward_agent.decision.tries import Tries


def after_an_hour(margin):
    tries = Tries()
    for _ in range(3700):
        tries.spend(1.0, margin)
    return tries


def test_an_hour_of_near_misses_raises_the_threshold_by_a_bounded_amount():
    assert after_an_hour(-1).penalty == pytest.approx(3)


def test_an_hour_of_plain_strangers_costs_the_owner_nothing():
    assert after_an_hour(-7).penalty == 0


def test_tries_fade_while_nobody_is_there():
    tries = Tries(1440.0)
    tries.rest(2 * 3600)
    assert tries.penalty == pytest.approx(math.log(2))


def test_the_nth_check_needs_n_times_the_odds():
    tries, odds = Tries(), []
    for _ in range(6):
        odds.append(math.exp(tries.check_penalty))
        tries.fail_check()
    assert odds == pytest.approx([1, 2, 3, 4, 5, 6])
