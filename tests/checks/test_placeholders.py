"""`{{name}}` in a check is filled for each case."""

import json

import pytest

from vibenb import Suite, VibenbError


@pytest.fixture(autouse=True)
def _in_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def statuses(cases, *checks, **keys):
    run = Suite("s", function=lambda ctx: ctx.input, cases=cases, expect=list(checks), **keys).run()
    return list(run.to_pandas()["status"])


@pytest.mark.parametrize(
    ("kind", "value", "passing", "failing"),
    [
        ("not_contains", "{{ssn}}", "It is secret", "It is 1.2 (+)"),
        ("contains", "is {{ ssn }}", "It is 1.2 (+)", "It is {{ ssn }}"),
        ("starts_with", "{{ssn}}", "1.2 (+)!", "!1.2 (+)"),
        ("ends_with", "{{expected}}", "So yes", "yes so"),
        ("regex", r"(?x)^ {{ssn}}{2} $", "1.2 (+)1.2 (+)", "1x2 (+)1x2 (+)"),
    ],
)
def test_a_text_check_gets_the_cases_own_values(kind, value, passing, failing):
    cases = [{"input": text, "ssn": "1.2 (+)\n", "expected": "yes"} for text in (passing, failing)]
    assert statuses(cases, {"type": kind, "value": value}, golden=False) == ["passed", "failed"]


def test_a_judge_gets_its_criteria_and_dimensions_filled_and_git_gets_none_of_it(project, model):
    project.write("cases.csv", "id,input,Pet Name\na,Hello,Zanzibar\nb,Bye,Quixote\n")
    project.write(
        "vibenb.yaml",
        """
        tests:
          - id: s
            model: gpt-4o
            cases_file: cases.csv
            expect:
              - {type: not_contains, value: "{{pet_name}}"}
              - type: llm_judge
                criteria: Answers {{input}}
                rubric: [{dimension: "kind to {{pet_name}}"}]
        """,
    )
    scores = json.dumps({"scores": {"kind to Zanzibar": 9, "kind to Quixote": 2}})
    model.respond = lambda request: scores if request.system else "Hi"
    assert project.cli("run", "-o", "json", code=1).statuses == {"a": "passed", "b": "failed"}
    briefs = sorted(request.system for request in model.requests if request.system)
    assert "Answers Bye" in briefs[0] and "Answers Hello" in briefs[1]
    project.cli("baseline", "approve")
    kept = [
        path
        for name in ("history", "baselines")
        for path in project.folder.glob(f".vibenb/{name}/**/*.json*")
    ]
    assert len(kept) > 1
    assert not any("Zanzibar" in path.read_text() for path in kept)


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ({"type": "not_contains", "value": "{{sn}}"}, "Did you mean `ssn`"),
        ({"type": "contains", "value": "{{note}}"}, "is empty in this case"),
        ({"type": "llm_judge", "criteria": "Agrees with {{expected}}"}, "Give the case an `expected`"),
        ({"type": "not_contains", "value": "{{banned}}"}, "holds several values"),
        ({"type": "not_contains", "value": "{ssn}"}, "which is no template"),
        ({"type": "not_contains", "value": "{{ssn | lower}}"}, "only {{name}} is filled"),
        ({"type": "not_contains", "value": "file://banned.txt"}, "such a file is not read"),
        ({"type": "json_schema", "schema": {"not": {"const": "{{ssn}}"}}}, "where nothing is filled"),
    ],
)
def test_what_would_check_nothing_is_refused_before_any_call(model, check, words):
    cases = [{"input": "a", "ssn": "1", "note": "", "banned": ["x", "y"]}]
    with pytest.raises(VibenbError) as caught:
        Suite("s", model="gpt-4o", cases=cases, expect=[check]).run()
    assert words in str(caught.value)
    assert not model.requests


def test_a_variable_can_hold_literal_braces():
    check = {"type": "not_contains", "value": "{{leak}}"}
    assert statuses(["Hi Bo", "Hi {{name}}"], check, variables={"leak": "{{name}}"}) == ["passed", "failed"]
