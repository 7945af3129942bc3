"""The statistics, against enumeration."""

import random
from fractions import Fraction
from itertools import combinations, product
from math import prod

import pytest

from fairpatch.results.estimates import interval, pass_at


@pytest.mark.parametrize("trials", range(1, 10))
def test_pass_at_k_is_the_share_of_all_draws_that_hold_an_accepted_trial(trials):
    for accepted, k in product(range(trials + 1), range(1, trials + 1)):
        draws = list(combinations([True] * accepted + [False] * (trials - accepted), k))
        assert pass_at(k, trials, accepted) == sum(map(any, draws)) / len(draws)


@pytest.mark.parametrize("k", [1, 2, 5])
def test_pass_at_k_is_unbiased_over_every_way_that_trials_can_fall(k):
    chance = Fraction(3, 10)
    expected = sum(
        prod(chance if won else 1 - chance for won in fall) * pass_at(k, 6, sum(fall))
        for fall in product([True, False], repeat=6)
    )
    assert expected == pytest.approx(1 - 0.7**k)


def test_pass_at_k_does_not_overflow():
    assert pass_at(2500, 5000, 1) == 0.5


def test_interval_of_coin_flips_is_the_binomials():
    assert interval([0, 1] * 50) == pytest.approx((0.40, 0.60), abs=0.011)


def test_interval_does_not_depend_on_order_or_on_the_global_seed():
    values = [n / 17 for n in range(17)]
    first = interval(values)
    random.random()
    assert interval(values[::-1]) == first


@pytest.mark.parametrize("values", [[], [0.5], [0, 0, 0], [1, 1]])
def test_tasks_that_all_agree_give_no_interval(values):
    assert interval(values) is None
