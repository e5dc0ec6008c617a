"""History leads with what is still broken, and no run reads better than it was."""

import itertools
import json

import pytest

from vibenb.actions.run.job import Job
from vibenb.actions.run.options import Options
from vibenb.engine.tasks import block_on
from vibenb.review.history.session import HistorySession
from vibenb.spec.definition import from_python
from vibenb.store.root import Store


def view(desk):
    return HistorySession([Store(desk.project.folder)]).answer({"ask": "history"})["result"]


def heat(desk):
    session = HistorySession([Store(desk.project.folder)])
    page = session.answer({"ask": "heat", "span": session.answer({"ask": "history"})["result"]["span"]})[
        "result"
    ]
    (rows,) = page["spec"]["datasets"].values()
    return {row["case"]: row["Status"] for row in rows}, page["caption"]


def test_an_early_flake_does_not_hide_a_later_break(desk):
    for fail in ([], ["late"], []):
        desk.run(fail=fail)
    assert desk.history().first_regression.startswith("First break, no longer open")
    assert view(desk)["latest"]["status"] == "passed"
    broke = desk.run(fail=["lost", "refund"], prompt="Be curt.")
    desk.run(fail=["lost"], prompt="Be curt.")
    desk.run(error=["lost"], prompt="Be curt.")

    for text in (
        desk.history().first_regression,
        desk.project.cli("history", code=0).out.split("\n\n", 1)[1],
    ):
        lead, rest = text.split("First break, no longer open")
        assert lead.startswith("Open break") and broke.id in lead and "+Be curt." in lead
        assert "1 check of desk stopped passing: lost (contains)." in lead and "late (contains)" in rest
    runs = desk.project.cli("history", "--json", code=0).json
    assert [run["firstRegression"]["open"] for run in runs if run["firstRegression"]] == [False]
    assert [(run["runId"], each["checks"]) for run in runs for each in run["openRegressions"]] == [
        (broke.id, [{"caseId": "lost", "evalType": "contains"}])
    ]
    assert list(desk.history().runs["open_regression"]) == [False, False, False, True, False, False]
    assert broke.id in desk.history(last=1).first_regression

    desk.run(options={"cases": ["late"]}, prompt="Be curt.")
    shown = view(desk)
    assert (shown["regression"]["run"]["id"], shown["regression"]["case"]) == (broke.id, "lost")
    assert shown["latest"] == {
        "status": "regressed",
        "text": "1 passed of 1 in the latest run (only some cases)",
    }
    desk.run(cases=[{"id": "late", "input": "About late"}])
    assert not desk.history().runs["open_regression"].any()


def test_one_check_leads_with_its_open_regression(desk):
    runs = [desk.run(fail=fail) for fail in ([], ["late"], [], ["late"], ["late"])]
    assert runs[3].id in desk.history().first_regression.splitlines()[0]
    out = desk.project.cli("history", "show", "--case", "late", code=0).out
    assert out.index(f"run {runs[3].id}") < out.index(f"run {runs[1].id}")


def test_errors_lower_the_rate(desk):
    desk.run(error=["late", "lost"])
    assert desk.history().runs["pass_rate"][0] == 1 / 3


@pytest.mark.parametrize("stored_format", [1, 2])
def test_answers_that_a_low_threshold_lets_through_lower_the_rate(desk, stored_format):
    late = itertools.cycle(["Sorry.", "No.", "No.", "No."])
    desk.model.respond = lambda request: next(late) if "late" in request.input else "Sorry."
    assert desk.suite(runs=4, threshold=0.25).run().counts == {"passed": 3}
    if stored_format == 1:
        (path,) = desk.project.folder.glob(".vibenb/runs/history/*")
        head, body = map(json.loads, path.read_text().splitlines())
        del head["suites"][0]["credit"], head["suites"][0]["lapses"], body[0]["lapsed"]
        path.write_text(f"{json.dumps(head | {'format': 1})}\n{json.dumps(body)}\n")
    assert desk.history().runs["pass_rate"][0] == 9 / 12
    assert "3 answers failed or errored in cases that passed" in view(desk)["latest"]["text"]
    cells, caption = heat(desk)
    assert (cells["late"], caption) == ("passed, not on every answer", "2 of 3 cases passed every time")


def test_a_case_that_only_needs_more_samples_is_unsettled(desk):
    keys = {"model": "gpt-4o-mini", "runs": "auto", "expect": [{"type": "contains", "value": "Sorry"}]}
    cases = [{"id": case, "input": f"About {case}"} for case in ("refund", "late", "lost")]
    definition = from_python("desk", desk.project.folder, cases=cases, **keys)
    desk.model.respond = lambda request: "No." if "late" in request.input else "Sorry."
    block_on(Job([definition], Options(door="python", follow_up=False), {}).execute())
    history = desk.history()
    row = history.runs.iloc[-1]
    assert (row["errors"], row["unsettled"], row["pass_rate"]) == (0, 1, 2 / 3)
    assert (
        history.cases.loc["desk", "late"].iloc[-1] == history.check("late")["status"].iloc[-1] == "unsettled"
    )
    assert view(desk)["latest"] == {
        "status": "unsettled",
        "text": "2 passed, 1 unsettled of 3 in the latest run",
    }
    assert heat(desk)[0]["late"] == "unsettled" and "Unsettled" in desk.project.cli("history", code=0).out
    assert "2 passed, 1 unsettled of 3" in desk.project.cli("runs", code=0).out
    assert "~ unsettled" in desk.project.cli("runs", "late", code=0).out
