import random
from itertools import product

import pytest

from vibenb.engine.paired import paired_difference, paired_gaps


def test_single_samples_are_compared_on_the_cases_that_disagree():
    paired = paired_difference([((1, 1), (0, 1))] * 9 + [((0, 1), (1, 1))] + [((1, 1), (1, 1))] * 30)
    assert paired.p_value == pytest.approx(22 / 1024)
    assert paired.difference == pytest.approx(-0.2)
    assert paired.sentence("old", "new") == (
        "old is 20.0 points ahead of new: better on 9 and worse on 1 of 40 cases. "
        "The difference is real (p = 0.021). To show a difference of 5 points would take about 320 cases."
    )


def test_repeats_of_one_case_are_not_more_cases():
    paired = paired_difference([((0, 10), (10, 10))] + [((10, 10), (10, 10))] * 23)
    assert paired.sentence("a", "b") == (
        "b is 4.2 points ahead of a: better on 1 and worse on 0 of 24 cases. Noise could explain that (p = 1). "
        "To show a difference of this size would take about 190 cases."
    )


@pytest.mark.parametrize("gaps", [[0.5, 1, -0.2, 0.3, 0.1, 0, 0.7], [-3, -2, -6, 1, -1, -4], [1, -1]])
def test_each_cases_gap_could_have_had_either_sign(gaps):
    sums = [sum(signed) for signed in product(*((gap, -gap) for gap in gaps))]
    as_extreme = sum(abs(each) >= abs(sum(gaps)) - 1e-9 for each in sums)
    assert paired_gaps(gaps).p_value == pytest.approx(as_extreme / len(sums))


def test_one_huge_gap_is_not_made_real_by_many_small_ones_against_it():
    paired = paired_gaps([100] + [-0.9] * 100)
    assert paired.difference > 0
    assert not paired.real


@pytest.mark.parametrize(("better", "worse", "cases"), [(1, 0, 24), (6, 2, 40), (3, 0, 3)])
def test_the_cases_said_to_be_needed_mostly_show_the_difference(better, worse, cases):
    gaps, rng = [1] * better + [-1] * worse + [0] * (cases - better - worse), random.Random(2)
    needed = paired_gaps(gaps).cases_needed
    assert sum(paired_gaps(rng.choices(gaps, k=needed)).real for _ in range(200)) >= 140
    assert sum(paired_gaps(rng.choices(gaps, k=needed // 2)).real for _ in range(200)) < 120


def test_unequal_sample_counts_swap_sides_whole():
    assert paired_difference([((3, 3), (2, 6))] * 6).p_value == pytest.approx(2 / 64)


def test_cases_that_one_side_never_answered_are_left_out():
    assert paired_difference([((1, 1), (0, 0)), ((1, 1), (1, 1))]).sentence("a", "b") == (
        "a and b pass equally often over 1 case. To show a difference of 5 points would take about 160 cases."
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
