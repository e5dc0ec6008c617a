import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.checks import make_check
from vibenb.checks import Subject, patterns, restore
from vibenb.checks.extract import dig_json
from vibenb.checks.golden import default_value
from vibenb.diffing import tree
from vibenb.errors import SuiteError
from vibenb.values import ABSENT

seeded = settings(derandomize=True, deadline=None, database=None)
texts = st.text('a`{}[]"\\ \né', max_size=6)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


def verdict(kind, output, golden=ABSENT, clicked=None, **options):
    check, subject = make_check(kind, **options), Subject(output, golden, clicked or {})
    outcome = check.judge(subject)
    assert restore(json.loads(json.dumps(check.options()))).judge(subject) == outcome
    assert len(outcome.detail) < 700
    return outcome.passed


@pytest.mark.parametrize(
    ("kind", "options", "golden", "passing", "failing"),
    [
        ("golden", {}, {"t": 12.5}, '```json\n{"t": 12.5}\n```', 'Here: {"t": 12.5}'),
        ("golden", {"parse": "json"}, {"t": 1}, 'See [1]: {"t": 1}.', '{"a": {"t": 1}, "b'),
        ("golden", {"parse": "text"}, '{"t": 1}', '{"t": 1}', '{"t":1}'),
        ("golden", {}, "Refunds take 30 days [1]", "Refunds take 30 days [1]", "No refunds [1]"),
        ("golden", {}, '{"a": 1, "b": 2}', {"b": 2, "a": 1}, {"b": 2, "a": "1"}),
        ("golden", {}, 4, "4\n", "four"),
        ("golden", {}, "4", 4, "4.0"),
        ("golden", {}, True, "true", "1"),
        ("golden", {"rules": {"$": {"numeric_tolerance": 0.1}}}, "10", "11", "12"),
        ("golden", {"diff_schema": [{"path": "a"}]}, {"a": 1, "b": 1}, {"a": 1, "b": 1}, {"a": 1, "b": 2}),
        ("exact_match", {"fields": ["a"]}, {"a": [1, 2], "b": 1}, {"a": [1, 2]}, {"a": [2, 1]}),
        ("fuzzy_match", {}, ["A  b", "c"], ["C", "a b"], ["c", "c", "a b"]),
        ("fuzzy_match", {"max_edit_distance": 1}, ["cat", "bat"], ["cat", "cab"], ["cab", "cab"]),
        ("fuzzy_match", {"ignore_case": False}, "a", " a", "A"),
        ("contains", {"value": "CAT", "case_sensitive": False}, ABSENT, {"pet": "cat"}, "dog"),
        ("not_contains", {"value": "cat"}, ABSENT, "Cat", "a cat"),
        ("starts_with", {"value": "Sure"}, ABSENT, "Sure!", " Sure" * 1000),
        ("ends_with", {"value": "."}, ABSENT, "a.", "a.\n"),
        ("max_length", {"value": 2}, ABSENT, "😀a", "😀ab"),
        ("max_length", {"value": 2, "unit": "words"}, ABSENT, " a\nb ", "a b c"),
        ("regex", {"value": r"^(?<y>\d{2})-\k<y>$"}, ABSENT, "12-12", "12-13"),
        ("regex", {"value": r"\bcafé\b"}, ABSENT, "un café noir", "des cafés"),
        ("regex", {"value": r"^(?P<n>\d{,2})x{e}\Z"}, ABSENT, "٣x{e}", "3y"),
        ("regex", {"value": r'"a": "x\sy.*"b"'}, ABSENT, {"a": "x\ny\n", "b": 1}, {"a": "x\\ny", "b": 1}),
        ("not_contains", {"value": 'say "no"'}, ABSENT, {"a": "say no"}, {"a": ['I say "no"']}),
        ("not_contains", {"value": "café"}, ABSENT, '{"a": "cafe\\n"}', '{"a": "caf\\u00e9"}'),
        ("not_contains", {"value": "café"}, ABSENT, "cafe", "cafe\u0301"),
        ("contains", {"value": "nice"}, ABSENT, ["nice"], ["thin\nice"]),
        ("contains", {"value": "C:\\new"}, ABSENT, {"p": "C:\\new"}, {"p": "C:\new"}),
        ("contains", {"value": '"total": 10'}, ABSENT, {"total": 10}, {"total": 9}),
        ("contains", {"value": '"a": "\\"x'}, ABSENT, {"a": '"x'}, {"a": "x"}),
        ("max_length", {"value": 2, "unit": "words"}, ABSENT, ["a\nb"], ["a\nb\nc"]),
        ("golden", {}, {"total": 2}, '{"total": 2}', '{"total": 999, "total": 2}'),
        ("golden", {}, [{"a": ":"}], '[{"a": "\\u003a"}]', '[{"a": 1, "a": "\\u003a"}]'),
        (
            "golden",
            {"parse": "json"},
            {"t": 1.5},
            '{"t": 1.5}, or { "t":1.5 }',
            'Draft: {"t":1.5} Fix: {"t":7}',
        ),
        (
            "golden",
            {"parse": "json"},
            {"t": 1},
            '- [ ] {"t": 1} [2]',
            '```json\n{"t": 1}\n```\nNo: {"t": 7,}',
        ),
        ("golden", {"parse": "json"}, [10, 20.5], "So: [10, 20.5]", "Draft: [10, 20.5] Correction: [7]"),
        ("golden", {"parse": "json"}, ["a"], 'So: ["a"] [1]', 'Draft: ["a"] Correction: []'),
    ],
)
def test_a_check_passes_and_fails_alike_when_built_and_restored(kind, options, golden, passing, failing):
    assert verdict(kind, passing, golden, **options) is True
    assert verdict(kind, failing, golden, **options) is False


@pytest.mark.parametrize(
    ("schema", "passing", "failing"),
    [
        ({"type": "object", "required": ["a"]}, 'Sure: {"a": "} `"} ok', '{"b": {"a": 1}, oops}'),
        ({"type": "array"}, "```\n[1]\n```", 'See [1]. {"items": [[1], {"sku": "A'),
        ({"required": ["amount"]}, 'So: {"amount": 1}', 'Maybe {"amount": 20}. No: {"a": 0}'),
        ({"properties": {"a": {"const": 1}}}, '{"a": 1}', '{"a": 2, "a": 1}'),
        ({"items": {"format": "iri"}}, ["https://a.example/é"], ["no address"]),
        ({"items": [{"format": "uuid"}]}, ["00000000-0000-4000-8000-000000000000"], ["a"]),
        ({"patternProperties": {"^a": {"minimum": 1}, "é$": {"maximum": 2}}}, {"a.é": 2, "b": 0}, {"a.é": 0}),
        ({"type": "array", "items": {"$ref": "#"}}, [[], [[]]], [[1]]),
        (
            {"$schema": "http://json-schema.org/draft-04/schema#", "maximum": 2, "exclusiveMaximum": True},
            1,
            2,
        ),
        ({"type": "integer"}, "1.0", "true"),
        ({"type": "string", "nullable": True}, None, 1),
        ({"multipleOf": 0.01}, 0.07, 0.075),
        ({"items": [{"format": "email"}]}, ["a@b.c"], ["a"]),
        ({"patternProperties": {"^(?<x>a)$": {}}, "additionalProperties": False}, {"a": 1}, {"a\n": 1}),
        ({"items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "number"}}}, [1], ["x" * 9000]),
    ],
)
def test_json_schema(schema, passing, failing):
    assert verdict("json_schema", passing, schema=schema) is True
    assert verdict("json_schema", failing, schema=schema) is False


@pytest.mark.parametrize(
    ("name", "passing", "failing"),
    [
        (
            "duration",
            ["P1Y2M3DT4H5M6S", "PT0.5S", "P2W", "-P1D", "PT36H", 7],
            ["P", "PT", "P1DT", "P1", "1D"],
        ),
        ("duration", ["P0D", "P1M", "PT1M"], ["P1D2H", "P2D1Y", "P1Y2W", "P1D\n", "P২D", "PT1D", "P1.D"]),
        ("date-time", ["2027-01-02T03:04:05Z"], ["2027-02-30T03:04:05Z"]),
        ("time", ["03:04:05Z"], ["25:04:05Z"]),
        ("hostname", ["a.example"], ["a_b!"]),
        ("idn-hostname", ["é.example"], ["a b"]),
        ("uri", ["https://a.example/b"], ["/b"]),
        ("uri-template", ["/a/{b}"], ["/a/{b"]),
        ("json-pointer", ["/a/0"], ["a"]),
    ],
)
def test_formats_that_jsonschema_alone_would_let_through(name, passing, failing):
    schema = {"items": {"format": name}}
    assert verdict("json_schema", passing, schema=schema) is True
    assert [each for each in failing if verdict("json_schema", [each], schema=schema)] == []


def test_json_schema_says_where_and_why():
    fields = {"a": {"enum": [1, 2, 3, 4]}, "b": {"pattern": "^x"}}
    check = make_check("json_schema", schema={"properties": fields, "additionalProperties": False})
    assert set(check.judge(Subject({"a": 9, "b": "y", "c": 1}, ABSENT, {})).detail.split("; ")) == {
        "a: 9 is not one of [1, 2, 3, 4]",
        'b: "y" does not match /^x/',
        '$: the key "c" is not allowed',
    }


@pytest.mark.parametrize("kind", ["golden", "exact_match", "fuzzy_match"])
def test_clicked_rules_apply_to_every_comparison(kind):
    assert verdict(kind, {"a": 2, "b": 1}, {"a": 1, "b": 1}, {"a": {"ignore": True}}) is True


def test_the_suites_own_rule_wins_over_a_click():
    clicked = {"a": {"absolute_tolerance": 5}}
    assert verdict("golden", {"a": 3}, {"a": 1}, clicked, rules={"a": {"absolute_tolerance": 1}}) is False


def test_a_misspelt_field_is_named_and_a_display_schema_only_labels():
    (miss,) = make_check("exact_match", fields=["nmae"]).unmatched(['{"name": 1}'])
    assert str(miss) == "the field nmae matches nothing. Did you mean name?"
    check = make_check("golden", diff_schema=[{"path": "a", "label": "Amount"}])
    assert check.options() == {"type": "golden"}
    assert (
        tree(check.diff(Subject('{"a": 2}', {"a": 1}, {})), display=check.diff_schema)[0].section == "Amount"
    )


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("regex", {"value": "(a"}, "not valid"),
        ("regex", {"value": "(?:(a{100}?){100}b){100}"}, "repeats more than 100,000"),
        ("golden", {"rules": {"a[": {"ignore": True}}}, "cannot be read"),
        ("json_schema", {"schema": {"requird": ["a"]}}, "Did you mean required"),
        ("json_schema", {"schema": {"type": "strng"}}, "not valid at type"),
        ("json_schema", {"schema": {"required": ["a", "a"]}}, "not valid at required"),
        ("json_schema", {"schema": {"items": {"required": "a"}}}, "not valid at items.required"),
        ("json_schema", {"schema": {"items": None}}, "not valid at items"),
        ("json_schema", {"schema": {"properties": {"a": "string"}}}, "not valid at properties.a"),
        ("json_schema", {"schema": {"properties": {"a": {"enum": "b"}}}}, "not valid at properties.a.enum"),
        ("json_schema", {"schema": {"additional_properties": False}}, "Did you mean additionalProperties"),
        ("json_schema", {"schema": {"items": {"$ref": "other.json"}}}, "nothing is fetched"),
        ("json_schema", {"schema": {"anyOf": [{"$ref": "#"}]}}, "leads back to itself"),
        (
            "json_schema",
            {"schema": {"dependencies": {}, "prefixItems": [{}]}},
            "unknown keyword 'prefixItems'",
        ),
        ("json_schema", {"schema": {"format": "datetime"}}, "Did you mean date-time"),
        ("llm_judge", {"criteria": "Polite?", "threshold": 9}, "`threshold` has no effect"),
        ("custom", {"evaluator": "./check.js"}, "def evaluate"),
        ("custom", {"evaluator": lambda a, b, c: True}, "cannot be called"),
        ("llm_judge", {}, "needs `criteria`"),
    ],
)
def test_bad_options_are_refused_when_the_check_is_built(kind, options, message):
    with pytest.raises(SuiteError, match=message):
        make_check(kind, **options)


def test_a_runaway_pattern_gives_no_verdict(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.02)
    pattern, text = "^(a|aa)+$", "a" * 80 + "!"
    assert verdict("regex", text, value=pattern) is None
    assert verdict("json_schema", [text], schema={"items": {"pattern": pattern}}) is None
    assert verdict("json_schema", [text], schema={"items": {"not": {"pattern": pattern}}}) is None
    assert verdict("json_schema", {text: 1}, schema={"patternProperties": {pattern: {}}}) is None


@seeded
@given(st.dictionaries(texts, values, max_size=3), st.sampled_from([None, 2]))
def test_json_is_found_bare_fenced_or_in_prose_and_never_in_a_cut_off_reply(value, indent):
    text = json.dumps(value, indent=indent)
    assert default_value(text) == default_value(f"```json\n{text}\n```\n") == value
    assert default_value(f"Here: {text}") == f"Here: {text}"
    assert dig_json(f'Use {{braces}} [sic] and "quotes: {text} }} done') == value
    assert dig_json(f"Here: {text[:-1]}") is ABSENT


@pytest.mark.parametrize(
    "text", ["[" * 5000 + "]" * 5000, "[" * 101 + "1" + "]" * 101, "[NaN]", "[1e999]"], ids=len
)
def test_json_that_could_not_be_stored_stays_text(text):
    assert default_value(text) == text


PIECES = [
    *"a()[]^$*+?{}|\\-:#e,.2",
    "(?:",
    "(?=",
    "(?t)",
    "(?#",
    "[^",
    "{2}",
    "{3,2}",
    r"\d",
    r"\1",
    r"\N{DASH}",
]


@seeded
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
def test_a_pattern_that_is_let_through_before_the_calls_compiles_after_them(pattern):
    try:
        patterns.check(pattern, False, False)
    except SuiteError:
        with pytest.raises(SuiteError):
            patterns.compiled(pattern, False, False)
    else:
        assert patterns.compiled(pattern, False, False)
