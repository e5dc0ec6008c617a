import copy
import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vibenb.diffing import diff, equal, format_path, merge, offers, parse_path, tree, words
from vibenb.diffing.paths import Item
from vibenb.errors import SuiteError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
leaves = st.sampled_from(
    [None, True, False, 0, 1, 1.0, 2, 2.5, 10**30, "", "1", "a", "A", "apple pie", "apple pies"]
)
names = st.sampled_from(["id", "name", "qty", "a.b", ""])
values = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=5) | st.dictionaries(names, inner), max_leaves=12
)


def mutated(value, random):
    if random.random() < 0.1:
        return random.choice([None, True, 1, "b", [], {}, {"id": 1}])
    if isinstance(value, dict):
        kept = {name: mutated(child, random) for name, child in value.items() if random.random() > 0.1}
        return kept | ({"added": 1} if random.random() < 0.2 else {})
    if isinstance(value, list):
        items = [mutated(item, random) for item in value if random.random() > 0.15]
        for _ in range(random.randrange(3)):
            items.insert(random.randint(0, len(items)), random.choice([*value, 7, {"id": 9}]))
        return random.sample(items, len(items)) if random.random() < 0.3 else items
    return value


@st.composite
def pairs(draw):
    golden = draw(values)
    return golden, mutated(golden, draw(st.randoms(use_true_random=True)))


@seeded
@given(pairs())
def test_merging_all_gives_the_output_and_none_the_golden(pair):
    golden, output = pair
    before = json.dumps(pair)
    found = diff(golden, output)
    assert equal(merge(golden, found.differences), output)
    assert json.dumps(merge(golden, [])) == json.dumps(golden)
    assert bool(found.differences) != equal(golden, output)
    ids = [difference.id for difference in found.differences]
    assert len(set(ids)) == len(ids)
    assert ids == [difference.id for difference in diff(*copy.deepcopy(pair)).differences]
    assert sorted(row.difference for row in tree(found) if row.difference) == sorted(ids)
    assert json.dumps(pair) == before


def spread(value):
    """Every scalar, wherever it is."""
    if isinstance(value, dict | list):
        return [
            leaf for child in (value.values() if isinstance(value, dict) else value) for leaf in spread(child)
        ]
    return [repr(float(value) if type(value) is int else value)]


@seeded
@given(pairs(), st.randoms(use_true_random=True))
def test_a_subset_in_any_order_changes_only_what_it_names(pair, random):
    golden, output = pair
    subset = [difference for difference in diff(golden, output).differences if random.random() < 0.5]
    merged = merge(golden, subset)
    assert json.dumps(merge(golden, random.sample(subset, len(subset)))) == json.dumps(merged)
    removed = [leaf for d in subset if d.kind in ("changed", "missing") for leaf in spread(d.golden)]
    added = [leaf for d in subset if d.kind in ("changed", "new") for leaf in spread(d.output)]
    assert sorted(spread(merged) + removed) == sorted(spread(golden) + added)


@seeded
@given(pairs())
def test_every_offered_rule_settles_its_difference(pair):
    found = diff(*pair)
    for difference in found.differences[:2]:
        for _, path, rule in offers(found, difference):
            assert difference.id not in [other.id for other in diff(*pair, rules={path: rule}).differences]


@seeded
@given(
    st.lists(
        st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 4), st.integers(0, 4)), max_size=5
    )
)
def test_a_set_under_a_tolerance_passes_exactly_when_some_pairing_does(rows):
    golden, output = [{"x": r[0], "y": r[1]} for r in rows], [{"x": r[2], "y": r[3]} for r in rows]
    possible = any(
        all(abs(a[k] - b[k]) <= 2 for a, b in zip(golden, order, strict=True) for k in "xy")
        for order in itertools.permutations(output)
    )
    assert (
        not diff(golden, output, rules={"$": {"kind": "set", "absolute_tolerance": 2}}).differences
    ) == possible


awkward = st.text('ab.[]"*=$\\ \n0é\u2028😀', max_size=5)


@seeded
@given(st.lists(awkward | st.builds(Item, st.integers(0, 99)) | st.builds(Item, st.none(), awkward, awkward)))
def test_any_path_reads_back(steps):
    assert parse_path(format_path(steps)) == tuple(steps)


@pytest.mark.parametrize("path", ["", "a..b", "a[", "a[-1]", "a.", ".a", 'a["b]', "a[0]b", "a[]", "a[x=*]"])
def test_a_malformed_path_is_refused(path):
    with pytest.raises(SuiteError, match="cannot be read"):
        parse_path(path)


@seeded
@given(st.text("ab .\n日", max_size=30), st.text("ab .\n日", max_size=30))
def test_word_segments_spell_both_texts(golden, output):
    segments = words(golden, output)
    assert "".join(text for status, text in segments if status != "new") == golden
    assert "".join(text for status, text in segments if status != "missing") == output


@seeded
@given(
    st.lists(
        st.tuples(st.integers(0, 60_000), st.integers(0, 400), st.text("ab .\n。", max_size=9)), max_size=6
    )
)
def test_word_segments_spell_two_long_texts(edits):
    output = golden = "".join(f"Box {n % 700} weighs {n}.5 kg." + " \n"[n % 3 == 0] for n in range(2500))
    for at, cut, text in edits:
        output = output[:at] + text + output[at + cut :]
    segments = words(golden, output)
    assert "".join(text for status, text in segments if status != "new") == golden
    assert "".join(text for status, text in segments if status != "missing") == output
    changed = sum(len(text) for status, text in segments if status != "same")
    assert changed <= sum(cut + len(text) + 60 for _, cut, text in edits)
