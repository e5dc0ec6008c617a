"""History names whatever was edited, and blames noise only where nothing was."""

import json

import pytest

import vibenb
from tests.support.model_server import ModelServer
from vibenb.actions.goldens import rules
from vibenb.actions.run.job import Job
from vibenb.actions.run.options import Options
from vibenb.engine.tasks import block_on
from vibenb.spec.definition import from_cell

SORRY, ANY = ({"type": "contains", "value": value} for value in ("Sorry", "."))
JUDGE = {"type": "llm_judge", "criteria": "Is kind"}


def cases(late=None, lost=None):
    own = {"late": late or {}, "lost": lost or {}}
    return {"cases": [{"id": case, "input": f"About {case}"} | keys for case, keys in own.items()]}


def templated(text):
    return {"input": text, "cases": [{"id": "late", "variables": {"what": "late"}}]}


def swapped(first, second):
    return cases({"expect": [first]}, {"expect": [second]}) | {"expect": []}


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        (templated("About {{what}}"), templated("Tell me of {{what}}"), "input template edited"),
        (swapped(ANY, SORRY), swapped(SORRY, ANY), "checks edited"),
        ({"env": {"REGION": "eu"}}, {"env": {"REGION": "us"}}, "env edited"),
        ({}, {"runs": 2}, "runs: 1 → 2"),
        ({}, {"limits": {"timeout_per_run": 60_000}}, "timeout edited"),
    ],
)
def test_an_edit_is_named_at_the_regression(desk, before, after, change):
    desk.run(**before)
    desk.run(**before)
    desk.run(fail=["late"], **after)
    history = desk.history()
    assert list(history.runs["changes"]) == ["", "", change]
    assert f"\n  {change}" in history.first_regression and "noise" not in history.first_regression


def test_another_server_is_named(desk):
    desk.run()
    with ModelServer(lambda request: "No.") as other:
        desk.suite(base_url=other.env["OPENAI_BASE_URL"]).run()
    assert "\n  base_url or provider plugin edited" in desk.history().first_regression


def test_a_judge_that_follows_the_suites_model_is_named(desk):
    desk.model.respond = lambda request: '{"pass": true, "reasoning": "Kind."}'
    for model in ("gpt-4o-mini", "gpt-4o"):
        desk.suite(model=model, expect=[JUDGE]).run()
    desk.suite(model="gpt-4o", expect=[JUDGE | {"model": "gpt-4.1"}]).run()
    changes = desk.history().runs["changes"]
    assert "judge's model: gpt-4o-mini → gpt-4o" in changes[1] and changes[2] == "checks edited"


def test_a_cases_own_model_is_named_and_a_new_case_is_no_edit_to_it(desk):
    for models in ([None, None], ["gpt-4o", None], [None, "gpt-4o"], [None, "gpt-4o", "gpt-4o"]):
        listed = [{"id": f"c{n}", "input": "Hi"} | ({"model": m} if m else {}) for n, m in enumerate(models)]
        cell = json.dumps({"model": "gpt-4o-mini", "cases": listed, "expect": [SORRY]})
        block_on(Job([from_cell("desk", cell, desk.project.folder)], Options(door="notebook"), {}).execute())
    assert list(desk.history().runs["changes"]) == [
        "",
        "cases' models: (unset) → openai:gpt-4o",
        "cases' models edited",
        "cases: 2 → 3",
    ]


def test_a_clicked_rule_is_named(desk):
    keys = {"function": lambda ctx: {"id": 1}, "cases": [{"id": "a"}]}
    suite = vibenb.Suite("job", folder=desk.project.folder, **keys)
    suite.run().bless()
    run = suite.run()
    rules.add_rule(run._result, run._result.suites[0], "id", {"ignore": True})
    suite.run()
    assert desk.history().runs["changes"].iloc[-1] == "rules edited"


def test_an_edit_to_a_provider_plugin_or_a_custom_check_is_named(project):
    project.write("check.py", "def check(output):\n    return True")
    project.write("plug.py", "def run(request):\n    return 'Sorry.'")
    project.write(
        "vibenb.yaml",
        "tests: [{id: desk, provider: ./plug.py, model: m, cases: [{input: Hi}],"
        " expect: [{type: custom, evaluator: 'check.py:check'}]}]",
    )
    project.cli("run", code=0)
    project.write("check.py", "def check(output):\n    return 'Sorry' in output")
    project.write("plug.py", "def run(request):\n    return 'No.'")
    project.cli("run", code=1)
    changes = project.cli("history", "--json", code=0).json[1]["changes"]
    assert sorted(changes) == ["base_url or provider plugin edited", "checks edited", "code of checks edited"]


def test_noise_is_not_blamed_where_the_runs_cannot_be_compared(desk):
    desk.run()
    desk.run(fail=["late"], options={"cases": ["late"]})
    text = desk.history().first_regression
    assert "is not known: the two ran different selections" in text and "noise" not in text


def test_what_format_1_did_not_record_is_unknown_and_not_edited(desk):
    def run(answer):
        keys = {"function": lambda ctx: answer[0], "input": "{{what}}", "env": {"A": "b"}, "runs": 4}
        cases = [{"id": "late", "variables": {"what": "late"}}]
        vibenb.Suite("job", folder=desk.project.folder, cases=cases, expect=[SORRY], **keys).run()

    run(["Sorry."])
    (path,) = desk.project.folder.glob(".vibenb/runs/history/*")
    head, body = map(json.loads, path.read_text().splitlines())
    head["format"], head["suites"][0]["code"] = 1, "as it was digested then"
    del head["suites"][0]["setup"], head["suites"][0]["credit"]
    path.write_text(f"{json.dumps(head)}\n{json.dumps(body)}\n")
    run(["No."])
    history = desk.history()
    assert history.runs[["changes", "pass_rate"]].to_numpy().tolist() == [["", 1], ["", 0]]
    assert "is not known: vibenb 0.1.0 kept no record" in history.first_regression
