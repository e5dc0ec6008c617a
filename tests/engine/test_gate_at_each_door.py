"""Known failures, measured scores and a stale baseline read the same through every door."""

import json

import pytest

import vibenb
from vibenb.actions.compare.comparison import compare_all
from vibenb.actions.runs import stored_runs
from vibenb.notebook.server.panel import Panel
from vibenb.notebook.server.root import Root
from vibenb.reports import phrases
from vibenb.reports.runs.metrics import gate_sentence
from vibenb.review import html_report
from vibenb.review.history.session import HistorySession
from vibenb.review.session import Session
from vibenb.store.root import Store

GOLDEN = {"type": "golden"}
LENGTH = {"type": "custom", "name": "length", "evaluator": lambda output: len(output) / 10}


def pets(project, wrong, expect=(GOLDEN,), truth="cat"):
    """The first `wrong` cases fail. The very first is known to."""
    cases = [{"id": f"c{n}", "input": str(n), "expected": truth if n < 3 else "cat"} for n in range(20)]
    cases[0]["xfail"] = "It is a lynx."
    return vibenb.Suite(
        "pets",
        folder=project.folder,
        function=lambda ctx: "dog" if int(ctx.input) < wrong else "cat",
        cases=cases,
        expect=list(expect),
        gate={"pass_rate": 0.5},
    )


def latest(project):
    return stored_runs.latest([Store.near(project.folder)])


def panel_tally(project):
    return Panel(Root(project.folder)).show("").suites[0].last.tally


def test_a_known_failure_is_not_counted_as_failed(project):
    pets(project, 2).run()
    tally = "18 passed, 1 failed, 1 known to fail of 20"
    assert f"<small>{tally}</small>" in html_report.render(latest(project))
    assert panel_tally(project) == f"{tally}; passed as a whole"
    chips = Session(latest(project)).answer({"ask": "view"})["result"]["summary"]["counts"]
    assert {each["word"]: each["count"] for each in chips} == {"failed": 1, "known to fail": 1, "passed": 18}
    (suite,) = Panel(Root(project.folder)).show("").suites
    assert [each.case for each in suite.queue] == ["c1"]
    assert suite.trend[-1].tally.startswith(tally)
    assert HistorySession([Store.near(project.folder)]).view().runs[0].tally == tally
    assert vibenb.history(folder=project.folder).runs.pass_rate[0] == 18 / 19


def test_a_comparison_has_the_pass_rate_of_the_gate(project):
    runs = [pets(project, wrong, [GOLDEN, LENGTH]).run() and latest(project) for wrong in (0, 2)]
    (comparison,) = compare_all(runs)
    assert [(each.rate, each.cases) for each in comparison.columns] == [(1, 19), (18 / 19, 19)]
    assert "better on 1 and worse on 0 of 19 cases" in comparison.sentences[0]
    assert "Left out: 1 case known to fail." in comparison.sentences[0]
    assert (
        phrases.check_tally(runs[1].suites[0])
        == "18 passed, 1 failed, 1 known to fail, 20 only measured of 40"
    )


def test_a_stale_baseline_is_not_taken_for_no_drop(project):
    pets(project, 0, [GOLDEN, LENGTH]).approve()
    assert gate_sentence(latest(project).suites[0]) == "Gate passed."

    pets(project, 0, [GOLDEN, LENGTH], truth="dog").run()
    assert "A drop could go unseen in 2 of 19 cases" in gate_sentence(latest(project).suites[0])

    run = pets(project, 8, [GOLDEN | {"ignore_order": True}, LENGTH]).run()
    said = "Gate undecided. pass_rate is 63.2%, which could be a real drop: its baseline is stale."
    assert run.exit_code == 1
    assert said in repr(run)
    assert "nbvibe baseline approve" in repr(run)
    assert said in html_report.render(latest(project))
    assert "<failure" in project.cli("report", "-o", "junit").out
    assert panel_tally(project).endswith("; unreviewed as a whole")

    run = pets(project, 3, [GOLDEN | {"ignore_order": True}, LENGTH]).run()
    said = "Gate passed. Only the floor was applied to pass_rate"
    assert run.passed
    assert said in repr(run)
    assert said in html_report.render(latest(project))
    assert said in json.loads(project.cli("report", "-o", "json").out)["results"][0]["notes"][0]
    assert "Only its floor was applied" in project.cli("report", "-o", "junit").out
    assert panel_tally(project).endswith("; passed as a whole, but its baseline is stale")


@pytest.mark.parametrize(
    ("edit", "gate"),
    [("label", "pass_rate"), ("input", "macro_f1"), ("option", "right"), ("type", "recall.cat")],
)
def test_an_edit_cannot_hide_a_drop_from_the_gate(project, gate, edit):
    def suite(wrong=0, edit="", more=0):
        labels = ["kitten", "hound"] if edit == "label" else ["cat", "dog"]
        check = {"option": GOLDEN | {"ignore_order": True}, "type": {"type": "exact_match"}}.get(edit, GOLDEN)
        cases = [
            {"input": f"{n}{' ' * (edit == 'input')}", "expected": labels[n % 2]} for n in range(40 + more)
        ]
        return vibenb.Suite(
            "pets",
            folder=project.folder,
            function=lambda ctx: "eel" if (n := int(ctx.input)) < wrong or n >= 40 else labels[n % 2],
            cases=cases,
            expect=[check | {"name": "right"}],
            gate={gate: 0.1},
        )

    suite().approve()
    assert suite(more=20).run().passed  # Cases that are only added cannot have dropped.
    assert suite(2, edit).run().passed
    assert suite(20, edit).run().exit_code == 1
    suite(20, edit).approve()
    assert suite(20, edit).run().passed
