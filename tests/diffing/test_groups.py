"""Which differences are decided together, and which rules they are offered."""

import random
import time
import uuid

import pytest

from vibenb.diffing import Grouping, diff, noise, offers


def grouped(pairs):
    grouping, diffs = Grouping(), [diff({"x": golden}, {"x": output}) for golden, output in pairs]
    for number, each in enumerate(diffs):
        grouping.add(str(number), each)
    groups = grouping.groups()
    assert all(sum(g.contains(d) for g in groups) == 1 for each in diffs for d in each.differences)
    return groups


def lines(**amounts):
    return [{"sku": sku, "amount": amount} for sku, amount in amounts.items()]


CENTS = [(10.5, 10.51), (220, 220.01), (3000.25, 3000.26)]
WORDS = ["Acme", "Bolt", "Cargo"]


@pytest.mark.parametrize(
    ("alike", "odd", "how"),
    [
        (CENTS, (100, -999), "by +0.01"),
        (CENTS, (100, 1000), "by +0.01"),
        (CENTS, (100, 101), "by +0.01"),
        (CENTS, (0.01, 0), "by +0.01"),
        (CENTS, (100, None), "by +0.01"),
        (CENTS, (100, "100.01"), "by +0.01"),
        (CENTS, (100, 10**400), "by +0.01"),
        ([(1, 1.2), (500, 600), (90_000, 108_000)], (700, 7), "by +20%"),
        ([(1.5, 150), (20, 2000), (900, 90_000)], (700, 700.01), "by +9,900%"),
        ([(n, str(n)) for n in range(3)], (4, None), "from a number to text"),
        ([(word, word.upper()) for word in WORDS], ("Dune", "Elm"), "in case or spacing"),
        ([(word, f"{word} Ltd") for word in WORDS], ("Dune", ""), "by adding `Ltd`"),
        (
            [(f"2024-01-1{n}", f"1{n}/01/2024") for n in range(3)],
            ("2024-02-01", "n/a"),
            "in punctuation or order",
        ),
        (
            [(str(uuid.uuid4()), str(uuid.uuid4())) for _ in range(3)],
            (str(uuid.uuid4()), "?"),
            "to another id or time",
        ),
        ([([], [word]) for word in ["urgent"] * 3], ([], ["spam"]), ""),
        ([(["a", "tax"], ["a"])] * 3, (["a", "laptop"], ["a"]), ""),
        ([({}, {"tax": n}) for n in range(3)], ({}, {"tax": None}), "as a number"),
        ([({}, {"tax": n}) for n in range(3)], ({}, {"tax": -999}), "as a number"),
        (
            [(lines(TAX=n, PC=9), lines(TAX=n + 1, PC=9)) for n in range(3)],
            (lines(TAX=1, PC=9), lines(TAX=1, PC=10)),
            "by +1",
        ),
    ],
)
def test_the_odd_one_out_is_a_group_of_its_own(alike, odd, how):
    usual, outlier = grouped([alike[0], odd, *alike[1:]])
    assert (usual.cases, usual.how, outlier.cases) == (["0", "2", "3"], how, ["1"])


def test_a_group_gives_its_values_the_furthest_apart_first():
    (group,) = grouped([(100, 101), (200, 203), (300, 298)])
    assert group.sentence == "`x` changed by -2 to +3 in 3 cases"
    assert group.values == [("200", "203", ["1"]), ("300", "298", ["2"]), ("100", "101", ["0"])]


def test_a_few_unrelated_changes_are_decided_one_by_one():
    groups = grouped([("billing", "tech"), ("refund", "spam"), ([], ["a"]), ([], ["b"])])
    assert [group.sentence for group in groups] == [
        "`x`: `billing` -> `tech` in 1 case",
        "`x`: `refund` -> `spam` in 1 case",
        '`x[*]` new: `"a"` in 1 case',
        '`x[*]` new: `"b"` in 1 case',
    ]


def test_an_id_names_the_values_that_were_shown():
    assert grouped(CENTS)[0].id == grouped(CENTS[::-1])[0].id != grouped(CENTS[:2])[0].id


def test_ten_thousand_cases_make_few_groups_quickly():
    chance = random.Random(1)
    totals = [round(chance.lognormvariate(5, 1), 2) for _ in range(10_000)]
    diffs = [diff(total, round(total + chance.choice([-0.01, 0.01, 0.02]), 2)) for total in totals]
    started, grouping = time.process_time(), Grouping()
    for number, each in enumerate([*diffs, diff(100, 900)]):
        grouping.add(str(number), each)
    assert [len(group.cases) for group in grouping.groups()] == [10_000, 1]
    assert time.process_time() - started < 5


def labels(golden, output):
    found = diff({"x": golden, "y": 1}, {"x": output, "y": 1})
    return [offer.label for offer in offers(found, found.differences[0])]


@pytest.mark.parametrize(("golden", "output"), [(100, -999), (100, 1000), (100, 1), (0.1, 0.9)])
def test_no_tolerance_papers_over_another_answer(golden, output):
    assert not [label for label in labels(golden, output) if "±" in label]


def test_a_count_may_be_off_by_one():
    assert labels(2, 3)[0] == "Allow ±1"


@pytest.mark.parametrize(
    "values",
    [
        [str(uuid.uuid4()) for _ in range(3)],
        [f"https://files.example/{uuid.uuid4()}.pdf" for _ in range(2)],
        ["2027-01-02T10:00:01.120Z", "2027-01-02T10:00:02.873Z", "2027-01-03T00:00:00Z"],
        ["Sat, 02 Jan 2027 23:59:59 GMT", "Sun, 03 Jan 2027 00:00:01 GMT"],
        ["chatcmpl-9xKq2LmTzP4a", "chatcmpl-Bv7RnW3yHs8d"],
        ["3fa9c1d27b6e", "b04e77a1c9d3"],
        [1798884000.12, 1798884001.5, 1798884003.0],
        [1798884000120, 1798884001500],
    ],
)
def test_what_is_made_anew_each_time_is_first_offered_ignore(values):
    (found,) = noise([{"x": value, "y": 1} for value in values])
    assert found.offers[0].label == labels(*values[:2])[0] == "Ignore this field"


def test_other_values_that_vary_are_offered_ignore_too():
    (found,) = noise([{"x": value, "y": 1} for value in ("INV20240012", "INV20240013", "INV20240014")])
    assert [offer.label for offer in found.offers] == ["Accept any of these 3 values", "Ignore this field"]
