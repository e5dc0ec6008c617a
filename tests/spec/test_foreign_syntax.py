"""What other tools write is honoured or refused, never passed over."""

import json

import pandas as pd
import pytest

from vibenb import checks
from vibenb.checks import Subject
from vibenb.spec.definition import from_python, read_suite_file
from vibenb.spec.resolve import resolve
from vibenb.values import ABSENT

STRIPES = [{"type": "contains", "value": "stripes"}]
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12\n"


@pytest.fixture
def load(tmp_path):
    def load(cases, **keys):
        target = {} if "function" in keys else {"model": "m"}
        return resolve(from_python("s", tmp_path, cases=cases, **target, **keys)).cases

    return load


def passes(case, output):
    subject = Subject(output, case.own.get("expected", ABSENT), {}, placeholders=case.placeholders)
    return all(checks.build(spec, lambda name: name).judge(subject).passed for spec in case.checks)


def test_assert_is_a_check_in_every_kind_of_table(write, load):
    row = {"input": "zebra", "assert": STRIPES}
    sources = [
        [row],
        pd.DataFrame([row]),
        write("c.jsonl", json.dumps(row)),
        write("c.json", json.dumps([row])),
        write("c.yaml", "- vars: {input: zebra}\n  assert: [{type: contains, value: stripes}]"),
        write("c.csv", pd.DataFrame([row | {"assert": json.dumps(STRIPES)}]).to_csv(index=False)),
    ]
    for source in sources:
        (case,) = load(source)
        assert (case.own, passes(case, "stripes"), passes(case, "spots")) == ({"input": "zebra"}, True, False)


@pytest.mark.parametrize(
    ("assertion", "passing", "failing"),
    [
        ("is-json", "42", '{"a":1} and {"b":2}'),
        ("is-json", ' "a" ', '```json\n{"a": 1}\n```'),
        ("contains-json", '{"a":1} and [{"b":2}]', "42"),
        ("contains-json", {"a": 1}, "[1, 2]"),
        ("follow-up: call back", "follow-up: call back", "call back"),
        ("not-sure: ask", "not-sure: ask", "ask"),
        ("equals:moderation", "moderation", "other"),
        ("equals:{{pet}}!", "a.c!", "{{pet}}!"),
        ("not-icontains:{{pet}}", "abc", "A.C"),
        ("contains-any:{{pet}},x+", "a.c", "abc xx"),
        (r"regex:^\w$", "a", "é"),
        ({"type": "contains-all", "value": ["a,b", 7]}, "7 a,b", "7 a b"),
        ({"type": "equals", "value": {"a": 1}}, '{"a":1}', '{"a":2}'),
        ({"type": "is-json", "value": {"required": ["a"]}}, '{"a":1}', '{"b":1}'),
        ({"type": "not_contains", "value": "a"}, "b", "a"),
    ],
)
def test_an_assertion_means_what_it_does_in_promptfoo(load, assertion, passing, failing):
    column = {"__expected": assertion} if isinstance(assertion, str) else {"assert": [assertion]}
    (case,) = load([{"input": "q", "pet": "a.c", **column}])
    assert (passes(case, passing), passes(case, failing)) == (True, False)


@pytest.mark.parametrize(("version", "verdicts"), [(1, [False, True, False]), (2, [True, False, True])])
def test_only_wobbles_files_have_javascripts_patterns_and_lengths(write, version, verdicts):
    write("c.jsonl", json.dumps({"input": "c", "expect": [{"type": "max_length", "value": 1}]}))
    text = rf"""
        version: {version}
        model: m
        tests:
          - id: s
            cases_file: c.jsonl
            cases:
              - {{input: a, expect: [{{type: regex, value: '\bcafé\b'}}]}}
              - {{input: b, expect: [{{type: regex, value: '^(?<x>\W)\k<x>a{{,2}}$'}}]}}
        """
    cases = resolve(read_suite_file(write("vibenb.yaml", text))[0]).cases
    assert list(map(passes, cases, ["un café noir", "ééa{,2}", "😀"])) == verdicts
    assert checks.build(cases[2].checks[0], str).options() == {"type": "max_length", "value": 1}


@pytest.mark.parametrize(
    ("pattern", "passing", "failing"),
    [
        (r"^(?<y>\d{2})-\k<y>$", "12-12", "12-12\n"),
        (r"^\d[\w-.]\b", "1aé", "٣a"),
        (r"^[\w-.]+[$][^]a{,2}", "a-.$\na{,2}", "a-.$\naa"),
        (r"(?i)^a.\s[\D]\W$", "Ab\xa0٣é", "a\r x!"),
    ],
)
def test_javascripts_patterns(load, pattern, passing, failing):
    (case,) = load([{"input": "q", "__expected": f"regex:{pattern}"}])
    assert (passes(case, passing), passes(case, failing)) == (True, False)


@pytest.mark.parametrize("name", ["expected_output", "Ground Truth", "referenceAnswer", "ideal"])
def test_a_reference_answer_is_expected_unless_the_suite_uses_it(write, load, name):
    table = write("c.csv", f"input,{name}\nq,4\n")
    (case,) = load(table)
    assert case.own == {"input": "q", "expected": "4"}
    uses = "{{" + name + "}}"
    for keys in (
        {"prompt": uses},
        {"expect": [{"type": "contains", "value": uses}]},
        {"columns": {name: name}},
    ):
        assert load(table, **keys)[0].own == {"input": "q", "variables": {name: "4"}}


def _helper(variables):
    return "Translate to {target}".format(**variables)


def test_the_users_code_may_read_such_a_variable(load, refusal):
    rows = [{"input": "q", "ground_truth": "4"}]
    evaluator = {"type": "custom", "evaluator": lambda out, case: out == case.variables["ground_truth"]}
    assert load(rows, function=lambda ctx: ctx.vars.get("ground_truth"))[0].variables
    assert load(rows, expect=[evaluator])[0].variables
    assert load([{"input": "q", "target": "French"}], function=lambda ctx: _helper(ctx.vars))[0].variables
    assert "`columns: {expected: ground_truth}`" in refusal(load, rows, function=lambda ctx: ctx.input)
    assert "looks like" in refusal(load, [{"input": "q", "answer": "4"}], function=lambda ctx: {"answer": 5})


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"reference": "4"}, "looks like the right answer"),
        ({"expected": "4", "expected_tools": ["search"]}, "looks like the right answer"),
        ({"expected_output": "4", "ground_truth": "5"}, "could be the expected output"),
        ({"variables": {"__expected": "contains:a"}}, "looks like the right answer"),
        ({"assertions": ["is polite"]}, "looks like a check"),
        ({"must_not_contain": "sorry"}, "looks like a check"),
        ({"tests": STRIPES}, "looks like a check"),
        ({"assert": "It is polite"}, "should be a list of assertions"),
        ({"assert": [{"type": "similar", "value": "a"}]}, "has no equivalent"),
        ({"assert": [STRIPES[0] | {"transform": "output.a"}]}, "`transform` in the assertion"),
        ({"assert": STRIPES, "options": {"transform": "x"}}, "`options` is not supported"),
        ({"assert": STRIPES * 2, "threshold": 0.5}, "every check must pass"),
        ({"__expected": "moderation"}, "put `equals:` before it"),
        ({"__expected": "not-is-refusal"}, "has no equivalent"),
        ({"__expected": "file://check.py"}, "has no equivalent"),
        ({"__expected": "regex:{{input}}"}, "would be a pattern"),
        ({"input": "file://doc.md"}, "such a file is not read"),
        ({"input": '[{"role": "user", "content": "a"}]'}, "is a list of messages"),
        ({"input": {"messages": [{"role": "user", "content": "a"}]}}, "is a list of messages"),
        ({"input": [{"role": "user", "content": "a"}, {"role": "function", "content": "b"}]}, "a tool"),
        ({"turns": [{"role": "user", "content": "a"}]}, "its `input` would not be sent"),
    ],
)
def test_a_row_that_cannot_be_honoured_is_refused(load, refusal, row, words):
    assert words in refusal(load, [{"input": "q"} | row])


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("prompt: '{% if vip %}Be kind{% endif %}'", "the prompt has `{% if vip %}`"),
        ("prompt: 'a {# not {{this}} #}'", "the prompt has"),
        ("prompt: '{{ \"a\" | upper }}'", "the prompt has"),
        ("prompt: '{{#each items}}'", "the prompt has"),
        ("input: '{%- for a in b %}'", "the input has"),
        ("prompt: file://prompt.txt", "such a file is not read"),
        ("prompt: '{{doc}}'\nvariables: {doc: 'file://doc.md'}", "`doc` is `file://doc.md`"),
        ("variables: {assert: [{type: contains, value: a}]}", "looks like a check"),
        ("input: 'Given {{context}}'", "so this is never sent"),
        ("input: Answer from the contract.", "so this is never sent"),
        ("input: [{file: contract.pdf}]", "so this is never sent"),
        ("variables: {shop: A}\ntools: [{name: find, description: 'In {{shop}}'}]", "`tools` has {{shop}}"),
        ("variables: {who: A}\nheaders: {x-user: '{{who}}'}", "`headers` has {{who}}"),
        ("variables: {who: A}\nextra_body: {metadata: {user: '{{who}}'}}", "`extra_body` has {{who}}"),
        ("variables: {lang: A}\nresponse_schema: {description: '{{ lang | upper }}'}", "has {{lang}}"),
        ("prompt_file: chat.json", "is a list of messages"),
        ("prompt_file: chat.yaml", "is a list of messages"),
        ("prompt_file: pointer.csv", "git lfs pull"),
        ("cases_file: pointer.csv", "git lfs pull"),
        ("cases_file: pointer.parquet", "git lfs pull"),
        ("cases_file: pointer.xlsx", "git lfs pull"),
        ("cases_file: scans", "git lfs pull"),
        ("cases_file: twice.jsonl", "has the key 'expect' twice"),
    ],
)
def test_a_suite_that_cannot_be_honoured_is_refused(write, cell, refusal, body, words):
    write("chat.json", '[\n\t{"role": "system", "content": "a"}\n]')
    write("chat.yaml", "# Support\n- role: system\n  content: a\n")
    write("twice.jsonl", '{"input": "a", "expect": [], "expect": []}')
    for name in ("pointer.csv", "pointer.parquet", "pointer.xlsx", "scans/a.pdf"):
        write(name, POINTER)
    assert words in refusal(cell, f"model: m\ncases: [{{input: q}}]\n{body}")


def test_a_prompt_that_every_case_replaces_is_refused(load, refusal):
    rows = [{"turns": [{"role": "system", "content": "s"}, {"role": "user", "content": "u"}]}]
    assert "the prompt is never sent" in refusal(load, rows, prompt="Be brief.")
    assert [case.system for case in load([*rows, "Hi"], prompt="Be brief.")] == [None, "Be brief."]


def test_what_only_looks_like_it_stays_data(load):
    prompt = 'Be {#intro} 100% sure, {50%} too. Reply as {{"a": "b|c"}}:\n- role: what you are\nThanks.'
    rows = [{"input": "{% if a %}{# b #}{{ c | d }}"}, {"input": "Open file://doc.md"}]
    assert [case.input for case in load(rows, prompt=prompt)] == [row["input"] for row in rows]
    assert load(["file:///tmp/a.pdf"], function=print)[0].input == "file:///tmp/a.pdf"
