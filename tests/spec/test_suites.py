import jsonschema
import pytest
import yaml
from pydantic import BaseModel

from vibenb.spec.definition import cell_problems, from_python, json_schema, read_suite_file
from vibenb.spec.resolve import resolve
from vibenb.spec.resolved import ModelChoice

CASES = "model: m\ncases: [{input: a}]\n"


def test_the_nearest_level_wins(write):
    path = write(
        "vibenb.yaml",
        """
        model: top
        runs: 3
        tags: [all]
        limits: {max_cost_per_run: 1, max_tokens_per_case: 50}
        prices: {top: {input: 1, output: 2}}
        tests:
          - id: a
            model: mid
            tags: smoke
            temperature: 0
            limits: {max_cost_per_run: 2}
            expect: [{type: contains, value: x}]
            cases:
              - {input: one, tags: [own], expect: [{type: max_length, value: 9}]}
              - {input: two, model: low}
        """,
    )
    (definition,) = read_suite_file(path)
    suite = resolve(definition)
    assert [case.model.model for case in suite.cases] == ["mid", "low"]
    assert [check.type for check in suite.cases[0].checks] == ["contains", "max_length"]
    assert suite.cases[0].tags == ("all", "smoke", "own")
    assert (suite.runs, suite.threshold, suite.concurrency) == (3, 1, 8)
    assert suite.parameters == {"temperature": 0, "max_tokens": 50}
    assert (definition.spec.limits.max_cost_per_run, definition.spec.prices["top"].output) == (2, 2)
    assert definition.where_check(suite.cases[0].checks[1]) == "vibenb.yaml, line 15"


def test_a_wobble_file_takes_its_defaults_and_may_repeat_a_case(write):
    write("sub/p.txt", b"\xef\xbb\xbf\r\nHelp {{ who }}.\r\nBe brief.\r\n")
    case = "{input: hi, variables: {who: Ann}, expect: []}"
    path = write(
        "sub/wobble.yaml", f"version: 1\ntests:\n- {{id: a, prompt_file: p.txt, cases: [{case}, {case}]}}"
    )
    suite = resolve(read_suite_file(path)[0])
    first, second = suite.cases
    assert (suite.runs, suite.concurrency, suite.model) == (10, 5, ModelChoice("gpt-4o", "openai"))
    assert first.system == "Help Ann.\nBe brief."
    assert [check.type for check in first.checks] == ["golden"]
    assert second.id == f"{first.id}-2"
    assert [file.name for file in suite.files] == ["wobble.yaml", "p.txt"]


def test_one_providers_address_and_key_do_not_pass_to_another(write):
    path = write(
        "vibenb.yaml",
        """
        {model: m, provider: openai, base_url: "http://127.0.0.1:9", api_key_env: MINE, tests: [
          {id: a, provider: google, cases: [{input: x}]},
          {id: b, cases: [{input: x, provider: google}]}]}
        """,
    )
    assert [resolve(each).cases[0].model for each in read_suite_file(path)] == [
        ModelChoice("m", "google")
    ] * 2


def test_auto_lowers_the_threshold_unless_it_is_stated(cell):
    assert cell(CASES + "runs: auto").threshold == cell(CASES, runs="auto").threshold == 0.8
    assert cell(CASES + "runs: auto\nthreshold: 1").threshold == 1


def test_env_expands_in_order(cell, monkeypatch):
    monkeypatch.setenv("HOST_PART", "h")
    env = cell(CASES + "env: {A: $HOST_PART/1, B: '${A}$NOT_SET_HERE', C: 007}").env
    assert env == {"A": "h/1", "B": "h/1", "C": "007"}


def test_a_response_schema_may_be_a_pydantic_model(cell):
    class Invoice(BaseModel):
        total: float

    suite = cell(CASES + "response_schema: Invoice\ntools: [{name: pay}]", namespace={"Invoice": Invoice})
    assert suite.parameters == {"response_schema": Invoice.model_json_schema(), "tools": [{"name": "pay"}]}


def test_equal_checks_are_one_object(cell):
    one, two, three = cell("""
        model: m
        cases:
          - {input: a, expect: [{type: contains, value: 7}]}
          - {input: b, expect: [{value: "7", type: contains}]}
          - {input: c, expect: [{type: contains, value: 007}]}
    """).cases
    assert one.checks[0] is two.checks[0]
    assert three.checks[0].value == "007"


@pytest.mark.parametrize(
    ("extra", "line", "words"),
    [
        ("promt: x", 4, "Did you mean `prompt`?"),
        ("expect:\n  - type: contians", 5, "Did you mean `contains`?"),
        ("expect:\n  - type: fuzzy_match\n    ignoreCase: true", 6, "Did you mean `ignore_case`?"),
        ("expect:\n  - type: golden\n    rules:\n      total: {ignor: true}", 7, "Did you mean `ignore`?"),
        ("expect:\n  - type: golden\n    schema:\n      - {path: a, kind: keyed-array}", 7, "needs `key`"),
        ("expect:\n  - type: contains", 5, "`value` is missing"),
        ("expect:\n  - value: x", 5, "needs a `type`"),
        ("expect:\n  - contains", 5, "should be a mapping"),
        ("limits:\n  max_cost_per_rn: 1", 5, "Did you mean `max_cost_per_run`?"),
        ("runs: 0", 4, "`runs` should be a whole number"),
        ("threshold: 80", 4, "`threshold` should be less than or equal to 1"),
        ("model: again", 4, "given twice"),
        ("input: {{question}}", 4, "Put a template in quotes"),
        ("prompt: Note: hi", 4, "not valid YAML"),
        ('prompt: "open\nruns: 2', 4, "Check the quotes"),
        ('prompt: "\\d"', 4, "single quotes"),
        ("prompt: !!python/name:os.system x", 4, "is not supported"),
        ("prompt: a\x07", 4, "control character"),
        ("---\nruns: 2", 4, "second document"),
        ("<<<<<<< HEAD\nruns: 2\n=======\nruns: 3\n>>>>>>> b", 4, "merge conflict"),
        ("prompt_file: nowhere.txt", 4, "does not exist"),
        ("function: f\ntemperature: 0", 5, "no effect"),
        ("tool_choice: pay", 4, "Add `tools`"),
        ("prompt: Hi {{nme}}\nvariables: {name: x}", 3, "Did you mean `name`?"),
        ("prompt: Hi {name}\nvariables: {name: x}", 3, "write {{name}}"),
        ('input: "In French: {input}"', 3, "the input has {input}"),
        ("variables:\n  tag: Post with #blessed and more", 5, "would drop `#blessed`"),
        ("# Grüße 日本 🙂\nprompt: Reply with #tags only", 5, "would drop `#tags`"),
        ("expect:\n  - type: contains\n    value: order #99", 6, "would drop `#99`"),
        ("variables:\n  order: #99", 5, "would drop `#99`"),
        ("tags: [&a x, &a y]\npromt: x", 5, "Did you mean `prompt`?"),
        ("id: other", 4, "differs"),
        pytest.param("input: " + "[" * 50_000, 4, "levels deep", id="deep"),
    ],
)
def test_a_mistake_is_named_with_its_line(cell, refusal, extra, line, words):
    message = refusal(cell, CASES + extra)
    assert message.startswith(f"%%vibecheck s, line {line}: ")
    assert words in message
    assert "\n" not in message


def test_a_plain_comment_and_a_hash_in_quotes_are_no_mistake(cell):
    suite = cell("""
        model: m #cheap
        runs: 2 #3
        expect:
          - type: max_length
            value: 500 #chars
        prompt: "Order #1, as {json}" #1 so far
        cases:
          - input: a # first
          - input: |
              Order #2
    """)
    assert (suite.prompt, [case.input for case in suite.cases]) == (
        "Order #1, as {json}",
        ["a", "Order #2\n"],
    )


def test_a_cases_own_text_is_held_to_double_braces_too(cell, refusal):
    assert "write {{q}}" in refusal(cell, "model: m\ncases: [{input: 'Answer {q}', variables: {q: hi}}]")


def test_a_pasted_key_is_not_echoed(cell, refusal):
    message = refusal(cell, CASES + "api_key_env: sk-canary")
    assert "not the key itself" in message
    assert "canary" not in message


def test_aliases_and_merges_work_within_a_limit(cell, refusal):
    case = cell("model: m\nvariables: &v {a: 1, b: 2}\ncases: [{input: x, variables: {<<: *v, b: 3}}]").cases[
        0
    ]
    assert case.variables == {"a": 1, "b": 3}
    levels = "".join(f"  v{n + 1}: &v{n + 1} [{', '.join([f'*v{n}'] * 9)}]\n" for n in range(12))
    assert "aliases expand" in refusal(cell, f"{CASES}variables:\n  v0: &v0 {'x' * 9000}\n{levels}")


def test_python_mistakes_name_the_key(tmp_path, refusal):
    message = refusal(from_python, "p", tmp_path, function=print, expect=[{"type": "regex"}])
    assert message.startswith("Suite('p'), expect.0")


def test_an_editor_gets_every_problem_with_its_place():
    assert cell_problems("function: nowhere\ncases_file: missing.csv") == []
    problems = cell_problems("function: f\nruns: many\nexpect:\n  - {type: regex, vlue: a}")
    assert [problem[:2] for problem in problems] == [(2, 7), (4, 19)]


def test_the_json_schema_fits_the_models_and_describes_every_key():
    schema = json_schema("cell")
    body = "function: f\nruns: auto\ntags: a\n"
    body += "expect: [{type: golden, schema: [{path: a}]}, {type: llm_judge, rubric: x}]"
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid(yaml.safe_load(body))
    assert not validator.is_valid({"function": "f", "expect": [{"type": "regex", "vlue": "a"}]})
    for model in (schema, *json_schema()["$defs"].values()):
        assert all(field.get("description") for field in model["properties"].values())
