import random
from collections import Counter
from itertools import combinations, product
from math import comb

import pytest

from vibenb.engine.stats import noise_could_explain, p_dropped, p_sum_at_most, paired_difference, wilson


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


def test_single_samples_are_compared_on_the_cases_that_disagree():
    paired = paired_difference([((1, 1), (0, 1))] * 9 + [((0, 1), (1, 1))] + [((1, 1), (1, 1))] * 30)
    assert paired.p_value == pytest.approx(22 / 1024)
    assert paired.difference == pytest.approx(-0.2)
    assert paired.sentence("old", "new") == (
        "old is 20.0 points ahead of new: better on 9 and worse on 1 of 40 cases. "
        "The difference is real (p = 0.021)."
    )


def test_repeats_are_shuffled_within_each_case():
    pairs = [((1, 3), (3, 3)), ((0, 3), (2, 3)), ((2, 3), (2, 3))]
    splits = [
        [sum(sample < a + b for sample in chosen) for chosen in combinations(range(6), 3)]
        for (a, _), (b, _) in pairs
    ]
    as_extreme = sum(abs(2 * sum(split) - 10) >= 4 for split in product(*splits))
    paired = paired_difference(pairs)
    assert paired.p_value == pytest.approx(as_extreme / 20**3)
    assert "Noise could explain that" in paired.sentence("a", "b")


def test_unequal_sample_counts_swap_sides_whole():
    assert paired_difference([((3, 3), (2, 6))] * 6).p_value == pytest.approx(2 / 64)


def test_cases_that_one_side_never_answered_are_left_out():
    assert paired_difference([((1, 1), (0, 0)), ((1, 1), (1, 1))]).sentence("a", "b") == (
        "a and b pass equally often over 1 case."
    )
    nothing = paired_difference([((1, 1), (0, 0))])
    assert not nothing.real
    assert "cannot be compared" in nothing.sentence("a", "b")


def test_equal_targets_are_rarely_called_different():
    rng = random.Random(1)

    def count(rate):
        total = rng.choice([4, 5, 5, 5])
        return sum(rng.random() < rate for _ in range(total)), total

    rates = [0.5, 0.7, 0.9, 0.99] * 5
    assert sum(paired_difference([(count(r), count(r)) for r in rates]).real for _ in range(200)) <= 14
