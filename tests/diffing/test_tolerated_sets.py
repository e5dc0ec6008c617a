"""An unordered list under a tolerance passes exactly when some pairing of its items does."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vibenb.diffing import Differ, diff, matching, tolerance


def number(r):
    return r.choice([r.randint(-4, 12), r.randint(0, 40) / 10, r.randint(0, 12)])


def text(r):
    return "".join(r.choices("abA ", k=r.randint(0, 7)))


def anything(r):
    return r.choice(
        [number(r), text(r), None, True, 10**400, 10**400 + 1, -1e308, [number(r)], {"a": number(r)}]
    )


def some(make):
    return lambda r: [make(r) for _ in range(r.randint(0, 3))]


def record(**fields):
    return lambda r: {name: make(r) for name, make in fields.items()}


NEAR, SHARE = {"absolute_tolerance": 1}, {"numeric_tolerance": 0.25}
KINDS = {
    "numbers": (number, {"$": NEAR}),
    "relative": (number, {"$": SHARE}),
    "wider than the number": (number, {"$": {"numeric_tolerance": 1.5}}),
    "several fields": (record(a=number, b=number, c=number), {"$": {"absolute_tolerance": 3}, "b": SHARE}),
    "nested in order": (some(number), {"$": NEAR | SHARE}),
    "nested sets": (some(number), {"$": {"kind": "set", "numeric_tolerance": 1.2}}),
    "sets of records": (
        some(record(a=number, b=text)),
        {"$": {"kind": "set", "max_edit_distance": 5} | NEAR},
    ),
    "subsets": (record(a=some(number), b=number), {"$": NEAR, "a": {"kind": "subset"}}),
    "edits": (text, {"$": {"max_edit_distance": 1, "ignore_case": True}}),
    "sentences": (
        lambda r: " ".join(r.choices(["refund", "refunds", "parcel"], k=r.randint(2, 7))),
        {"$": {"min_similarity": 0.8}},
    ),
    "similar": (record(a=text, b=number), {"a": {"min_similarity": 0.6}, "b": {"absolute_tolerance": 4}}),
    "alternatives": (record(a=anything, b=number), {"$": NEAR, "a": {"alternatives": [None, 3, "a"]}}),
    "anything": (anything, {"$": NEAR | {"max_edit_distance": 2}}),
}


def edited(value, r):
    if isinstance(value, dict):
        return {name: edited(child, r) for name, child in value.items()}
    if isinstance(value, list):
        return [edited(child, r) for child in (value if r.random() < 0.7 else value[::-1])]
    if type(value) is str:
        at = r.randint(0, len(value))
        return value[:at] + r.choice(["", "b"]) + value[at + r.randint(0, 1) :]
    return value + r.choice([0, 0, 1, -1]) if type(value) is int else value


def most_by_brute_force(golden, output, rules):
    """Every pair is compared alone, and every item tries every partner."""
    differ, owner = Differ(rules=rules), {}
    fits = [[j for j, b in enumerate(output) if not differ.diff(a, b).differences] for a in golden]

    def seat(i, tried):
        for j in fits[i]:
            if j not in tried:
                tried.add(j)
                if j not in owner or seat(owner[j], tried):
                    owner[j] = i
                    return True
        return False

    return sum(seat(i, set()) for i in range(len(golden)))


@pytest.mark.parametrize("kind", KINDS)
@settings(derandomize=True, deadline=None, database=None, max_examples=20)
@given(r=st.randoms(use_true_random=True))
def test_as_many_items_are_paired_as_by_brute_force(kind, r):
    make, rules = KINDS[kind]
    stock = [make(r) for _ in range(r.randint(1, 24))]
    golden = r.choices(stock, k=r.randint(2, 24))
    output = [edited(item, r) for item in golden] + [make(r) for _ in range(r.choice([0, 0, 3]))]
    r.shuffle(output)
    of_items = {"[*]" + ("" if path == "$" else f".{path}"): rule for path, rule in rules.items()}
    most = most_by_brute_force(golden, output, rules)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matching, "_NEIGHBOURS", 1)  # So that a short list makes a deep tree.
        as_subset = diff(golden, output, rules=of_items | {"$": {"kind": "subset"}})
    assert len({each.steps[0].index for each in as_subset.differences}) == len(golden) - most
    as_set = diff(golden, output, rules=of_items | {"$": {"kind": "set"}})
    assert (not as_set.differences) == (most == len(golden) == len(output))


def test_a_long_list_is_paired_whole_and_fails_by_one_item():
    r, rules = random.Random(0), {"$": {"kind": "set", "absolute_tolerance": 1}}
    golden = [{"a": r.random(), "b": r.random() * 3000, "c": r.random() * 9} for _ in range(3000)]
    output = [{name: value + r.uniform(-1, 1) for name, value in item.items()} for item in golden]
    r.shuffle(output)
    assert not diff(golden, output, rules=rules).differences
    output[7] = {"a": 0.5, "b": -9, "c": 1}
    assert sorted(each.kind for each in diff(golden, output, rules=rules).differences) == ["missing", "new"]


def test_loosely_similar_sentences_are_paired_with_few_comparisons(monkeypatch):
    r, words = random.Random(0), ["order", "refund", "parcel", "late", "card", "invoice", "address", "the"]
    golden = [" ".join(r.choices(words, k=12)) for _ in range(600)]
    output = sorted(text.replace("e", "é", 2) for text in golden[1:])
    compared, close = [], tolerance._close_text
    monkeypatch.setattr(tolerance, "_close_text", lambda *pair: compared.append(1) or close(*pair))
    found = diff(golden, output, rules={"$": {"kind": "set", "min_similarity": 0.75}})
    assert [each.kind for each in found.differences] == ["missing"] and len(compared) < 3 * len(golden)


def test_the_item_that_is_gone_is_the_one_reported():
    rules = {"$": {"kind": "set", "absolute_tolerance": 1}}
    (gone,) = diff([*range(2000)], [*range(700), *range(701, 2000)], rules=rules).differences
    assert gone.golden == 700
