import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vibenb.actions.project.project import Project
from vibenb.providers.choose import choose, in_place_of, parse_target
from vibenb.spec import templates
from vibenb.spec.definition import read_suite_file
from vibenb.spec.resolve import resolve
from vibenb.spec.resolved import ModelChoice

TYPED = ["NO", "02134", "007", "2024-03-04", "12:30", "1.10", "true", "True", "1e3", "0x1F", "+49"]
GREETING = (
    "model: m\nprompt: Be {{tone}}\nvariables: {tone: kind}\n"
    "cases: [{input: a, model: own, variables: {tone: calm}}]"
)


@pytest.mark.parametrize("text", TYPED)
def test_values_reach_the_prompt_as_typed(cell, text):
    (case,) = cell(
        f"model: m\nprompt: '{{{{v}}}}'\ncases:\n- input: {text}\n  variables:\n    v: {text}"
    ).cases
    assert (case.system, case.input) == (text, text)
    assert type(case.input) is type(case.system) is str


def test_expected_and_options_keep_yaml_types(cell):
    (case,) = cell("""
        model: m
        cases:
          - input: a
            expected: {a: 1.10, b: NO, c: 010, d: True, e: ~, f: 1e3, g: 2024-03-04}
            expect: [{type: json_schema, schema: {maximum: 1.50}}]
    """).cases
    assert case.own["expected"] == {
        "a": 1.1,
        "b": "NO",
        "c": 10,
        "d": True,
        "e": None,
        "f": 1000,
        "g": "2024-03-04",
    }
    assert case.checks[0].schema_ == {"maximum": 1.5}


def test_a_lone_number_is_expected_as_text_from_a_model_only(cell):
    cases = "\ncases: [{input: a, expected: 1.10}]"
    assert cell("model: m" + cases).cases[0].own["expected"] == "1.10"
    assert cell("function: f" + cases, namespace={"f": print}).cases[0].own["expected"] == 1.1


def test_a_function_gets_numbers_but_keeps_leading_zeros(cell):
    (case,) = cell("function: f\ncases: [{input: {price: 19.90, zip: 02134}}]", namespace={"f": print}).cases
    assert case.input == case.own["input"] == {"price": 19.9, "zip": "02134"}


def test_a_value_is_never_a_template_and_a_list_is_one_case(cell):
    (case,) = cell("""
        model: m
        prompt: '{{a}} {{"json": 1}}'
        cases:
          - turns: [{role: user, content: "{{a}} {{b}}"}]
            variables: {a: "Hi {{b}} {# x^{{2}", b: [pen, ink]}
    """).cases
    assert case.system == 'Hi {{b}} {# x^{{2} {{"json": 1}}'
    assert case.label == case.turns[0]["content"] == 'Hi {{b}} {# x^{{2} ["pen", "ink"]'
    assert case.own["turns"][0]["content"] == "{{a}} {{b}}"


def test_a_system_turn_replaces_the_prompt(cell):
    turns = "[{role: system, content: s}, {role: user, content: u}]"
    cases = f"[{{turns: {turns}}}, {{input: a, variables: {{unset: b}}}}]"
    resolved = cell(f"model: m\nprompt: '{{{{unset}}}}'\ncases: {cases}")
    assert [case.system for case in resolved.cases] == [None, "b"]


def test_the_suites_input_may_wrap_the_cases_own(cell):
    assert cell("model: m\ninput: 'Sum up: {{input}}'\ncases: [{input: a}]").cases[0].input == "Sum up: a"
    cases = cell("model: m\ninput: default\ncases: [{input: a}, {id: b}]").cases
    assert [case.input for case in cases] == ["a", "default"]


def test_ids_follow_the_data_and_nothing_else(cell):
    before = cell("model: m\ncases: [{input: Café au lait, variables: {a: 1, b: 2}}, {input: b}]")
    after = cell(
        "model: n\nprompt: '{{a}}'\ncases: [{input: b, variables: {a: 1}},"
        " {input: Café au lait, variables: {b: 2, a: 1}, expected: x, expect: [{type: exact_match}]}]",
        variables={"a": "9"},
    )
    assert (
        before.cases[0].id == after.cases[1].id == "cafe-au-lait-ca220bd915"
    )  # Goldens on disk are named by it.
    assert before.cases[1].id != after.cases[0].id


@pytest.mark.parametrize("cases", ["- input: a\n- input: a", "- {id: x, input: a}\n- {id: x, input: b}"])
def test_duplicates_name_both_places(cell, refusal, cases):
    message = refusal(cell, f"model: m\ncases:\n{cases}")
    assert "line 4" in message
    assert "line 5" in message


def test_overrides_beat_the_case(cell):
    (case,) = cell(GREETING, variables={"tone": "{{x}}", "model": "other"}).cases
    assert (case.system, case.model.model) == ("Be {{x}}", "other")
    assert cell(GREETING, variables={"prompt": "Stay {{tone}}"}).cases[0].system == "Stay calm"


def test_an_override_that_nothing_uses_is_refused(cell, refusal):
    assert "Did you mean `tone`?" in refusal(cell, GREETING, variables={"ton": "x"})


LOCAL = "http://127.0.0.1:9"


@pytest.mark.parametrize(
    ("stated", "target", "goes_to"),
    [
        (ModelChoice("m", None, LOCAL, "KEY"), "t", ("openai", LOCAL, "KEY")),
        (ModelChoice("m", None, LOCAL, "KEY"), "google:t", ("google", None, None)),
        (ModelChoice("anthropic:m", None, LOCAL, "KEY"), "claude-opus-5", ("anthropic", LOCAL, "KEY")),
        (ModelChoice("anthropic:m", None, LOCAL, "KEY"), "anthropic:t", ("anthropic", LOCAL, "KEY")),
        (ModelChoice("gpt-4o", None, None, "KEY"), "o3", ("openai", None, "KEY")),
        (ModelChoice("gpt-4o", "openai", None, "KEY"), "claude-opus-5", ("anthropic", None, None)),
        (ModelChoice("", None, None, "KEY"), "gpt-4o", ("openai", None, None)),
        (ModelChoice("litellm:groq/a", None, None, "KEY"), "litellm:xai/b", ("litellm", None, None)),
        (ModelChoice("llama3", "ollama"), "qwen3", ("ollama", None, None)),
        (ModelChoice("llama3", "ollama"), "gpt-4o", ("openai", None, None)),
        (ModelChoice("mine", "azure"), "gpt-4o", ("azure", None, None)),
        (ModelChoice("a/b", "openrouter", None, "KEY"), "meta/llama-4", ("openrouter", None, "KEY")),
    ],
)
def test_a_target_replaces_models_and_stays_on_the_suites_server(cell, stated, target, goes_to):
    (case,) = cell(GREETING, target=in_place_of(stated, parse_target(target))).cases
    endpoint, model = choose(case.model)
    assert ((endpoint.provider, endpoint.base_url, endpoint.api_key_env), model) == (
        goes_to,
        target.split(":")[-1],
    )


@pytest.mark.parametrize(("model", "key"), [("claude-opus-5", None), ("google:g", None), ("o3", "TEAM_KEY")])
def test_a_key_is_not_handed_down_to_another_vendors_model(cell, project, model, key):
    keyed = "model: gpt-4o\napi_key_env: TEAM_KEY\n"
    file = project.write(
        "vibenb.yaml", keyed + f"tests: [{{id: s, model: '{model}', cases: [{{input: a}}]}}]"
    )
    suites = [
        cell(keyed + "cases: [{input: a}]", variables={"model": model}),
        cell(keyed + f"cases: [{{input: a, model: '{model}'}}]"),
        resolve(*read_suite_file(file)),
    ]
    assert [suite.cases[0].model.api_key_env for suite in suites] == [key] * 3


def test_a_function_with_no_cases_makes_them_on_request(cell):
    suite = cell("function: f", namespace={"f": print}, target=ModelChoice("t"))
    case = suite.make_case("march", {"input": "{{raw}}"})
    assert not suite.lists_cases
    assert (case.id, case.input, case.variables) == ("march", "{{raw}}", {"model": "t"})


def test_ids_are_listed_without_running_code(tmp_path, write):
    write("job.py", "raise SystemExit")
    write("c.csv", "id,input\na,1\nb,2\n")
    bodies = ["cases_file: c.csv", "cases_file: gone.csv", "cases_from: job.py:rows", ""]
    for body, wanted in zip(bodies, [["a", "b"], None, None, None], strict=True):
        write("vibenb.yaml", f"tests:\n- id: s\n  function: job.py:f\n  {body}")
        listed = Project(tmp_path).cases_of("s")
        assert (listed and list(listed)) == wanted


seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
awkward = st.text("{} \t\n\\\"'aé#%$1", max_size=20)
name = st.text("ab_é.1", min_size=1, max_size=4)


@seeded
@given(st.lists(st.tuples(awkward.map(lambda text: text.replace("{", "")), name), max_size=4), awkward)
def test_each_placeholder_is_replaced_once(parts, value):
    template = "".join(f"{text}{{{{ {key} }}}}" for text, key in parts)
    assert templates.fill(template, lambda key: key + value) == "".join(
        text + key + value for text, key in parts
    )


@seeded
@given(awkward)
def test_filling_asks_for_exactly_the_listed_names(template):
    asked = []
    filled = templates.fill(template, lambda key: asked.append(key) or "")
    assert asked == list(templates.names(template))
    assert (filled == template) == (not asked)
