import json
import random

import pydantic
import pytest

from vibenb.diffing import Differ, both, diff, merge, schema_from_model, words
from vibenb.errors import SuiteError, UsageError
from vibenb.outcome import Counts

A, B, C = ({"sku": sku, "qty": qty, "note": sku.lower()} for sku, qty in (("A1", 1), ("B2", 2), ("C3", 3)))


def found(golden, output, *arguments, **options):
    return [f"{d.kind} {d.path}" for d in diff(golden, output, *arguments, **options).differences]


@pytest.mark.parametrize(
    ("golden", "output", "expected"),
    [
        ({"a": 1, "b": [{"x": 1, "y": 2}]}, {"b": [{"y": 2, "x": 1.0}], "a": 1.0}, []),
        ({"a": [[1]]}, {"a": [[True]]}, ["changed a[0][0]"]),
        ({"a": 1}, {"a": "1"}, ["changed a"]),
        ({"a": "a"}, {"a": ["a"]}, ["changed a"]),
        ({"a": None, "b": [], "c": {}}, {"c": []}, ["missing a", "missing b", "changed c"]),
        (["x", "x"], ["x"], ["missing [1]"]),
        ([1, 1.0, 5], [0, 1.0, 1, 6], ["changed [2]", "new [0]"]),
        (["a", "b", "a", "c"], ["b", "a", "d"], ["missing [0]", "changed [3]"]),
        ({"a": {"b": [1, 2, 3]}}, {"a": {"b": [3, 1, 2]}}, ["moved a.b"]),
        ([A, B], [C, A, B | {"qty": 9}], ["changed [sku=B2].qty", "new [sku=C3]"]),
        ([{"id": 1, "v": 1}, {"id": 2, "v": 2}], [{"id": 1, "v": 2}, {"id": 2, "v": 1}],
         ["changed [id=1].v", "changed [id=2].v"]),
        ([{"type": "x", "n": 1}, {"type": "x", "n": 2}], [{"type": "x", "n": 3}, {"type": "x", "n": 2}],
         ["changed [0].n"]),
        ([A, B], [A, B | {"sku": "B9"}], ["changed [sku=B2].sku"]),
        ({"a.b": {"": 1}}, {"a.b": {"": 2}}, ['changed ["a.b"][""]']),
    ],
)  # fmt: skip
def test_differences_with_no_rules(golden, output, expected):
    assert found(golden, output) == expected


def test_an_invoice_with_wrong_fields_and_one_with_reordered_lines():
    golden = {"number": "7", "total": 12.5, "year": 2024, "lines": [A, B, C]}
    assert diff(golden, golden | {"number": "8", "total": 13, "year": 2025}).counts == Counts(9, changed=3)
    reordered = golden | {"lines": [C, A, B]}
    assert found(golden, reordered) == ["moved lines"]
    for rule in ({"kind": "set"}, {"kind": "keyed-array", "key": "sku"}):
        assert found(golden, reordered, rules={"lines": rule}) == []
    assert found(golden, reordered, ignore_order=True) == []
    assert found(golden, reordered, rules={"lines": {"kind": "ordered-array"}}, ignore_order=True) == [
        "moved lines"
    ]


@pytest.mark.parametrize(
    ("rules", "golden", "passing", "failing"),
    [
        ({"$": {"numeric_tolerance": 0.1}}, 1, 1.1, 1.1000001),
        ({"$": {"numeric_tolerance": 0.1}}, 0, -0.1, False),
        ({"$": {"absolute_tolerance": 1}}, 10**400, 10**400 + 1, 0.5),
        ({"a": {"ignore_case": True}}, {"a": ["Straße"]}, {"a": ["STRASSE"]}, {"a": ["Stra ße"]}),
        ({"$": {"ignore_whitespace": True}}, "a b", " a\n b ", "ab"),
        ({"$": {"max_edit_distance": 1}}, "cat", "cut", "cute"),
        ({"$": {"min_similarity": 0.9}}, "abcdefghij", "abcdefghiX", "abcdefghXX"),
        ({"a": {"alternatives": [None, 1]}}, {"a": "x"}, {"a": None}, {"a": True}),
        ({"**.*_at": {"ignore": True}}, {"a": [{"made_at": 1}]}, {"a": [{}], "seen_at": 2}, {"a": [{"at": 1}]}),
        ({"[sku=A1].qty": {"ignore": True}}, [A, B], [A | {"qty": 5}, B], [A, B | {"qty": 5}]),
        ({"**": {"ignore_case": True}, "a": {"ignore_case": False}},
         {"a": {"b": "x"}, "c": "x"}, {"a": {"b": "x"}, "c": "X"}, {"a": {"b": "X"}, "c": "x"}),
        ({"$": {"kind": "set", "numeric_tolerance": 0.1}}, [1.0, 1.1], [1.2, 1.1], [1.2, 1.2]),
        ({"$": {"kind": "set"}}, ["a", "a", "b"], ["b", "a", "a"], ["a", "b", "b"]),
        ({"$": {"key": "sku"}}, [A, A | {"qty": 2}, {}], [{}, A | {"qty": 2}, A], [{}, A | {"qty": 2}]),
    ],
)  # fmt: skip
def test_a_rule_allows_what_it_says_and_no_more(rules, golden, passing, failing):
    assert found(golden, passing, rules=rules) == []
    assert found(golden, failing, rules=rules)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rules": {"a": {"numericTolerance": 1}}}, "Did you mean `numeric_tolerance`"),
        (
            {"rules": {"a": {"kind": "sets"}}},
            "`kind` should be 'scalar', 'keyed-array', 'set', 'ordered-array' or",
        ),
        ({"rules": {"a": {"kind": "keyed-array"}}}, "key: id"),
        ({"rules": {"a": {"ignore": "yes"}}}, "true or false"),
        ({"rules": {"$": {"ignore": True}}}, "nothing would be compared"),
        ({"schema": {"sections": []}}, "list of `sections`"),
        ({"schema": {"sections": [{"path": "a", "lable": "A"}]}}, "Did you mean `label`"),
        ({"schema": dict}, "pydantic model"),
        ({"fields": []}, "nothing would be compared"),
    ],
)
def test_bad_rules_and_schemas_are_refused(options, message):
    with pytest.raises(SuiteError, match=message):
        Differ(**options)


def test_a_schema_compares_only_its_sections():
    schema = {"sections": [{"path": "who.name"}, {"path": "lines", "kind": "keyed-array", "key": "sku"}]}
    golden = {"who": {"name": "Al", "age": 1}, "lines": [A, B], "other": 1}
    assert found(golden, {"who": {"name": "Bo"}, "lines": [B, A], "x": 1}, schema) == ["changed who.name"]
    assert found(golden, "Sorry, no.", schema) == found("yes", "no", schema) == ["changed $"]


def test_a_models_schema_ignores_order_only_for_its_sets():
    class Line(pydantic.BaseModel):
        sku: str
        tags: set[str] | None = pydantic.Field(None, alias="Tags")

    class Invoice(pydantic.BaseModel):
        line_items: list[Line]
        ranking: list[str]

    golden = {"line_items": [A | {"Tags": ["x", "y"]}, B], "ranking": ["a", "b"]}
    output = {"line_items": [B, A | {"Tags": ["y", "x"]}], "ranking": ["b", "a"], "extra": 1}
    assert found(golden, output, Invoice) == ["moved line_items", "moved ranking", "new extra"]
    assert schema_from_model(Invoice)["sections"][0]["label"] == "Line Items"


def test_paths_that_match_nothing_are_named_with_a_suggestion():
    rules = {"totl": {"ignore": True}, "lines.qty": {"ignore": True}, "lines": {"key": "sk"}}
    differ = Differ(rules=rules | {"refunds[*].why": {"ignore": True}})
    misses = differ.unmatched([{"total": 1, "lines": [A], "refunds": []}])
    assert {m.suggestion for m in misses} == {"total", "lines[*].qty", "lines[*].sku"}
    documents = iter([{}, {"a": 1}, "unread"])
    assert Differ(fields=["a"]).unmatched(documents) == []
    assert list(documents) == ["unread"]


def test_merging_keeps_key_order_and_allows_edits_and_both():
    golden = {"z": 1, "a": 2, "lines": [A, B], "tags": ["x"]}
    differences = diff(golden, {"tags": ["y"], "lines": [A, C], "a": 3, "z": 1}).differences
    assert json.dumps(merge(golden, [differences[0].edited(4)])) == json.dumps(golden | {"a": 4})
    assert merge(golden, both(differences)) == golden | {"lines": [A, B, C], "tags": ["x", "y"]}
    with pytest.raises(UsageError, match="not of this golden"):
        merge(golden | {"a": 9}, differences)


def test_edits_are_found_among_thousands_of_shuffled_records_with_no_key():
    golden = [{"x": n % 50, "y": n // 50, "z": n % 7, "w": n % 11, "v": 0} for n in range(3000)]
    output = [record | {"v": 1} if n % 10 == 0 else record for n, record in enumerate(golden)]
    random.Random(0).shuffle(output)
    assert diff(golden, output).counts == Counts(14_700, changed=300, moved=1)


def test_deep_nesting_under_rules_finishes():
    golden, output = "a", "b"
    for _ in range(90):
        golden, output = [golden, 1], [output, 1]
    assert len(found(golden, output, rules={"$": {"ignore_case": True}})) == 1
    assert found(golden, output, ignore_order=True)


def test_one_word_is_found_in_a_long_repetitive_text():
    half = " ".join(random.Random(0).choices(["lorem", "ipsum", "dolor"], k=10_000))
    segments = words(f"{half} old {half}", f"Well, {half} new {half}")
    assert [tuple(s) for s in segments if s.status != "same"] == [
        ("new", "Well, "),
        ("missing", "old"),
        ("new", "new"),
    ]


def test_an_insert_among_records_that_all_gained_a_field_is_not_a_move():
    golden = [{"x": n * n % 3, "y": n % 2, "z": 0} for n in range(40)]
    output = [record | {"tax": 1} for record in [golden[7], *golden]]
    assert diff(golden, output).counts == Counts(120, new=41)
