from collections import Counter
from itertools import product
from math import comb

import pytest

from vibenb.engine.stats import noise_could_explain, p_dropped, p_sum_at_most, wilson


@pytest.mark.parametrize(
    ("passes", "total", "interval"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (1, 29, (0.0061, 0.1718)), (0, 0, (0, 1))],
)
def test_wilson_gives_the_textbook_intervals(passes, total, interval):
    assert wilson(passes, total) == pytest.approx(interval, abs=1e-4)


def test_wilson_widens_with_confidence_and_reaches_one_exactly():
    assert wilson(7, 7, 0.99)[0] < wilson(7, 7)[0] < wilson(7, 7)[1] == 1


def test_a_drop_is_tested_as_fisher_tested_the_tea():
    assert p_dropped(3, 4, 1, 4) == pytest.approx(17 / 70)


@pytest.mark.parametrize(
    ("counts", "noise"),
    [
        ((5, 5, 4, 5), True),
        ((5, 5, 2, 5), True),
        ((5, 5, 1, 5), False),
        ((3, 3, 0, 3), False),
        ((1, 1, 0, 1), True),
        ((0, 5, 5, 5), True),
        ((5, 5, 0, 0), True),
        ((9500, 10000, 9400, 10000), False),
    ],
)
def test_noise_explains_small_drops_only(counts, noise):
    assert noise_could_explain(*counts) is noise


def test_the_chance_of_a_sum_agrees_with_enumeration():
    terms = {((0, 0.2), (1, 0.5), (3, 0.3)): 3, ((-2, 0.5), (2, 0.5)): 2, ((4, 1.0),): 1}
    sums = Counter({0: 1.0})
    for term in Counter(terms).elements():
        before, sums = sums, Counter()
        for (so_far, chance), (value, step) in product(before.items(), term):
            sums[so_far + value] += chance * step
    for observed in range(-2, 20):
        expected = sum(chance for value, chance in sums.items() if value <= observed)
        assert p_sum_at_most(observed, terms) == pytest.approx(expected, abs=1e-12)


def test_the_chance_of_a_long_sum_is_exact_in_the_tail():
    expected = sum(comb(2000, k) for k in range(921)) / 2**2000
    assert p_sum_at_most(920, {((0, 0.5), (1, 0.5)): 2000}) == pytest.approx(expected, rel=1e-6)
