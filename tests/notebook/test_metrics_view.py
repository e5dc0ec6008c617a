"""Metrics, scores and a gate's verdict, as the review, a comparison and history give them."""

import json

import pytest

import vibenb
from vibenb.actions.runs import stored_runs
from vibenb.errors import UsageError
from vibenb.notebook.server.panel import Panel
from vibenb.notebook.server.root import Root
from vibenb.review import html_report
from vibenb.review.history.session import HistorySession
from vibenb.review.session import Session
from vibenb.store.root import Store

TRUTH = ["cat", "dog"] * 10


def ask(session, name, **fields):
    reply = session.answer({"ask": name, **fields})
    assert "result" in reply, reply
    return reply["result"]


def latest(project):
    return stored_runs.latest([Store.near(project.folder)])


def classify(project, wrong, truth=TRUTH, marks=None, **keys):
    """`wrong` has the answers that are not the truth, by case number."""
    cases = [
        {"id": f"c{n}", "input": str(n), "expected": label, "tags": ["early" if n < 4 else "late"]}
        | (marks or {}).get(n, {})
        for n, label in enumerate(truth)
    ]
    suite = vibenb.Suite(
        "pets",
        folder=project.folder,
        function=lambda ctx: wrong.get(int(ctx.input), truth[int(ctx.input)]),
        cases=cases,
        **keys,
    )
    return suite.run()


def sections(session):
    return {each["title"]: each for each in ask(session, "metrics")["sections"]}


def table(section):
    return {row["name"]: [figure["text"] for figure in row["figures"]] for row in section["rows"]}


def listed(session, query):
    return {row["id"] for row in ask(session, "view", query=query)["page"]["rows"]}


def marks(chart):
    (rows,) = chart["datasets"].values()
    return rows


def test_the_view_has_each_metric_and_lists_the_cases_behind_it(project):
    gate = {"pass_rate": 0.8, "recall": {"cat": 0.9}}
    classify(project, {1: "cat"}, gate=gate).approve()
    classify(project, {0: "dog", 2: "dog", 5: "fish"}, gate=gate)
    session = Session(latest(project))
    found = sections(session)

    assert table(found["Gate"]) == {
        "pass_rate": ["85%", "80%", "95%", "met"],
        "recall.cat": ["80%", "90%", "100%", "below its floor"],
    }
    assert [(row["floor"], row["baseline"]) for row in marks(found["Gate"]["chart"])] == [
        (0.8, 0.95),
        (0.9, 1),
    ]
    assert table(found["Labels"]) == {
        "dog": ["81.8%", "90%", "85.7%", "10"],
        "cat": ["100%", "80%", "88.9%", "10"],
    }
    assert [listed(session, row["pick"]) for row in found["Against the baseline"]["rows"]] == [
        {"c0", "c2", "c5"},
        {"c1"},
    ]
    assert listed(session, found["Pass rate by tag"]["rows"][0]["pick"]) == {"c0", "c1", "c2", "c3"}
    mistakes = [cell for cell in marks(found["Confusion matrix"]["chart"]) if not cell["right"]]
    assert [listed(session, cell["pick"]) for cell in mistakes] == [{"c0", "c2"}, {"c5"}]


def test_a_hundred_labels_give_a_small_matrix_and_every_mistake(project):
    truth = [f"label {n:02}" for n in range(100)] * 2
    classify(project, {n: truth[n + 1] for n in range(40)} | {99: truth[7], 199: truth[7]}, truth)
    session = Session(latest(project))
    found = sections(session)

    assert "16 of 100 labels" in found["Confusion matrix"]["note"]
    assert any(cell["cases"] == 2 and not cell["right"] for cell in marks(found["Confusion matrix"]["chart"]))
    assert len(found["Mistakes"]["rows"]) == 41
    assert listed(session, found["Mistakes"]["rows"][0]["pick"]) == {"c99", "c199"}
    assert [row["name"] for row in found["Labels"]["rows"]][:1] == ["label 99"]


def test_an_ordinary_report_has_tables_of_fields_and_no_vega(project):
    classify(project, {0: {"a": 1, "b": 3}}, [{"a": 1, "b": 2}] * 4)
    assert table(sections(Session(latest(project)))["Fields"]) == {
        "b": ["75%", "75%", "75%", "4"],
        "a": ["100%", "100%", "100%", "4"],
    }
    page = html_report.render(latest(project))
    assert '"title":"Fields"' in page
    assert '"vega":null' in page


@pytest.mark.parametrize(
    ("wrong", "keys", "status"),
    [
        ({0: "dog"}, {"gate": {"pass_rate": 0.9}}, "passed"),
        ({0: "dog"}, {"gate": {"pass_rate": 0.99}}, "failed"),
        ({0: "dog"}, {"gate": {"pass_rate": 0.9}, "marks": {0: {"must_pass": True}}}, "failed"),
        ({0: "dog"}, {"marks": {0: {"xfail": "Known."}}}, "passed"),
        ({0: "dog", 1: "cat"}, {"marks": {0: {"xfail": "Known."}}}, "failed"),
    ],
)
def test_every_view_has_the_colour_of_the_verdict(project, wrong, keys, status):
    classify(project, {}, **keys)
    classify(project, wrong, **keys)
    session, past = Session(latest(project)), HistorySession([Store.near(project.folder)]).view()

    assert ask(session, "view")["summary"]["status"] == status
    known = "xfail" in keys.get("marks", {}).get(0, {})
    assert "c0" in listed(session, {"status": "xfail" if known else "failed"})
    assert (past.latest.status, past.runs[0].status) == (status, status)
    assert bool(past.regression) == (status == "failed")
    (suite,) = Panel(Root(project.folder.resolve())).show("").suites
    assert (suite.last.status, suite.trend[-1].status) == (status, status)


def test_history_follows_a_gated_metric_and_its_break(project):
    for wrong in ({0: "dog"}, {0: "dog", 2: "dog", 4: "dog"}):
        classify(project, wrong, gate={"recall": {"cat": 0.8}})
    past = vibenb.history(folder=project.folder)

    assert past.runs["metric.recall.cat"].tolist() == pytest.approx([0.9, 0.7])
    assert "The gate of pets failed on recall.cat." in past.first_regression
    assert [row["floor"] for row in marks(past.metric_chart().to_dict())] == [0.8, 0.8]
    with pytest.raises(UsageError, match=r"Did you mean `recall\.cat`"):
        past.metric_chart("recall.cats")
    classify(project, {0: "dog", 2: "dog"}, gate={"recall": {"cat": 0.8}})
    assert not vibenb.history(folder=project.folder).runs["open_regression"].any()


def test_scores_reach_the_review_compare_and_history(project):
    project.write(
        "f.py",
        "def f(ctx): return 'x' * (int(ctx.input) + int(ctx.vars['more']))\ndef size(output): return len(output)",
    )
    suite = {
        "id": "s",
        "function": "f.py:f",
        "variables": {"more": "0"},
        "cases": [{"id": f"c{n}", "input": str(n)} for n in range(1, 8)],
        "expect": [{"type": "custom", "evaluator": "f.py:size", "name": "length", "min": 1}],
    }
    project.write("vibenb.yaml", json.dumps({"tests": [suite]}))
    project.cli("run", code=0)

    assert "length 4 (sd 2.16)" in ask(Session(latest(project)), "view")["summary"]["facts"]
    (row,) = vibenb.history(folder=project.folder).runs[["metric.length", "spread.length"]].values
    assert list(row) == pytest.approx([4, 2.16], abs=0.01)

    variants = "--variant", "short", "--variant", "long:more=2"
    shown = project.cli("compare", *variants, "-o", "json=out.json", code=0).out
    assert "6 (sd 2.16)" in shown
    assert "On length, long is 2 ahead of short: better on 7 and worse on 0 of 7 cases." in " ".join(
        shown.split()
    )
    (compared,) = json.loads((project.folder / "out.json").read_text())["suites"]
    assert [column["metrics"]["length"]["value"] for column in compared["columns"]] == [4, 6]
    assert [(each["score"], each["pValue"]) for each in compared["scoreDifferences"]] == [
        ("length", pytest.approx(2 / 128))
    ]


def test_a_measured_score_does_not_lift_the_pass_rate_of_history(project):
    expect = [
        {"type": "golden"},
        {"type": "custom", "evaluator": lambda output: len(output), "name": "length"},
    ]
    classify(project, dict.fromkeys(range(5), "fish"), expect=expect)
    assert vibenb.history(folder=project.folder).runs["pass_rate"].tolist() == [0.75]
