"""Committed history holds no input text, and still knows its cases."""

import json
import shutil

from vibenb.review.history.session import HistorySession
from vibenb.store.ids import hidden
from vibenb.store.root import Store

SUITE = """
tests:
  - {id: desk, model: gpt-4o-mini, prompt: "Be {{tone}}.", variables: {tone: kind}, cases_file: private.csv,
     expect: [{type: contains, value: Sorry}]}
"""


def committed(project):
    return "".join(path.read_text() for path in sorted(project.folder.glob(".vibenb/history/*"))).lower()


def test_a_case_is_stored_as_a_digest_and_shown_by_its_id_wherever_that_is_known(desk, project, model):
    project.write("vibenb.yaml", SUITE)
    project.write("private.csv", "input\nMargaret owes 400\n")
    for reply in ("Sorry.", "No."):
        model.respond = lambda request, reply=reply: reply
        project.cli("run")
    project.cli("run", "--var", "tone=like Margaret")
    assert "margaret" not in committed(project)
    assert "like Margaret" in project.cli("history", "--all", code=0).out

    ((_, name),) = desk.history().cases.index
    assert name.startswith("margaret-owes-400-")
    assert "✓ passed" in project.cli("runs", name, code=0).out
    session = HistorySession([Store(project.folder)])
    view = session.answer({"ask": "history"})["result"]
    asked = {"ask": "position", "id": view["regression"]["case"]}
    assert session.answer(
        {"ask": "review", "run": view["runs"][0]["id"], "suite": None, "request": asked}
    ) == {"result": 0}

    def follow(case):
        return list(desk.history().check(case)["status"])

    table, away = project.folder / "private.csv", project.folder / "away"
    table.rename(away)
    assert follow("marg") == follow(hidden(name)) == ["passed", "failed"]  # From the run files.
    shutil.rmtree(project.folder / ".vibenb" / "runs")
    assert list(desk.history().cases.index) == [("desk", hidden(name))]
    assert follow(name) == follow(f"desk/{name}") == follow("Margaret owes 400") == ["passed", "failed"]
    away.rename(table)
    assert name in project.cli("history", "show", "--case", "marg", code=0).out  # From the saved suite.


def test_a_case_is_one_row_across_summaries_of_both_formats(desk, project):
    cases = [{"input": "About late"}]
    desk.run(cases=cases)
    ((_, name),) = desk.history().cases.index
    (path,) = project.folder.glob(".vibenb/runs/history/*")
    head, body = path.read_text().splitlines()
    path.write_text(f"{json.dumps(json.loads(head) | {'format': 1})}\n{body.replace(hidden(name), name)}\n")
    desk.run(cases=cases, fail=["late"])
    for run in project.folder.glob(".vibenb/runs/*.vibenb-run"):
        run.unlink()
    assert desk.history().cases.loc["desk", name].tolist() == ["passed", "failed"]
    assert len(desk.history().cases) == 1 and name in desk.history().first_regression


def test_an_approval_from_python_keeps_no_value_of_a_variable(desk, project):
    keys = {"input": "{{letter}} about {{what}}", "cases": [{"variables": {"what": "late"}}]}
    desk.run(variables={"letter": "Margaret writes"}, **keys).approve()
    assert "desk" in committed(project) and "margaret" not in committed(project)
    shutil.rmtree(project.folder / ".vibenb" / "runs")
    desk.run(variables={"letter": "Margaret writes"}, **keys)
    assert list(desk.history().runs["changes"]) == ["", ""]
    desk.run(variables={"letter": "Henry writes"}, **keys)
    assert desk.history().runs["changes"][2].startswith("variables")


def test_wobbles_inputs_are_not_imported(project, model):
    case = "{input: Margaret owes, expect: [{type: contains, value: Sorry}]}"
    project.write("wobble.yaml", f"version: 1\ntests: [{{id: desk, prompt: Hi, cases: [{case}]}}]")
    check = {"evalType": "contains", "passCount": 3, "totalRuns": 3, "passRate": 1, "passed": True}
    cases = [{"input": text, "evals": [check]} for text in ("Margaret owes", "Margaret has gone")]
    line = {"runAt": "2025-03-01T10:00:00.000Z", "passed": 2, "failed": 0, "totalCost": 0.5}
    project.write(".wobble/history.jsonl", json.dumps(line | {"tests": [{"testId": "desk", "cases": cases}]}))
    project.cli("import", code=0)
    assert "desk" in committed(project) and "margaret" not in committed(project)
    assert "1 run" in project.cli("history", "show", "-i", "Margaret has gone", code=0).out
