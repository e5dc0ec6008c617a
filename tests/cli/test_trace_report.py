"""A sample's trace and its divergence in the reports, and a change of the served model."""

import shutil

from tests.support import shop
from tests.support.model_server import Answer
from vibenb import Suite
from vibenb.actions.runs import stored_runs
from vibenb.reports.diff_lines import difference_lines
from vibenb.reports.runs import run_report
from vibenb.review import embedded, requests
from vibenb.review.session import Session
from vibenb.store.changes import Altered
from vibenb.store.root import Store

DIVERGED = "same until call 2, whose request changed."


def test_a_failed_agent_is_held_to_its_last_pass_or_its_recording(project, model):
    shop.set_up(project, model)
    blessed = project.cli("run", "--record", "-o", "json", code=1).json
    project.cli("bless", "--all", code=0)
    shop.break_tool(project, "lost\x1b[2J")
    assert DIVERGED in project.cli("run", "-o", "markdown=report.md", code=1).out
    assert "same until call 2" in (project.folder / "report.md").read_text()

    shown = project.cli("report", "a", "--verbose", code=0).out
    assert f"Against its last pass, in run {blessed['runId']}: {DIVERGED}" in shown
    for text in "message 4 (tool)", "Trace: 2 calls, 1 tool, 1 step", "call 2 ◀", "user: Where is it?":
        assert text in shown
    assert "\x1b" not in shown

    shutil.rmtree(project.folder / ".vibenb" / "runs")
    project.cli("run", "--replay", code=3)
    report = project.cli("report", "a", "-o", "json", code=0).json
    assert [each["label"] for each in report["timeline"]] == [
        "step search",
        "call 1",
        "tool get_order",
        "call 2",
    ]
    assert report["divergence"] == {
        "kind": "request",
        "summary": "Same until call 2, whose request changed.",
        "against": "its recording",
        "at": 3,
        "differences": [
            {"status": "changed", "key": "message 4 (tool)", "before": "on time", "after": "lost\x1b[2J"}
        ],
    }


def latest(project):
    return Session(stored_runs.latest([Store.near(project.folder)]))


def test_a_long_conversation_is_sent_only_when_opened_and_stays_small_in_a_page(project, model, monkeypatch):
    shop.set_up(project, model, turns=199)
    project.cli("run", code=1)
    session = latest(project)
    closed = session.handle(requests.GetCase(case=0)).sample.trace
    assert (closed.tally, closed.rows) == ("200 calls, 199 tools, 1 step", None)
    rows = session.handle(requests.GetCase(case=0, expanded=["trace", "event 399"])).sample.trace.rows
    assert [row.label for row in rows if row.messages] == ["call 200"]

    def in_page():
        return embedded.embedded(session.viewer, 0).parts[0].entries[0].details[0].sample.trace.rows

    assert max(len(row.messages.passages) for row in in_page()) == 3
    monkeypatch.setattr(embedded, "MOST_DETAIL", 200_000)
    assert {row.messages for row in in_page()} == {None}
    monkeypatch.setattr(embedded, "MOST_DETAIL", 20_000)
    assert in_page() is None


def test_a_new_version_under_the_same_name_is_told(project, model, monkeypatch):
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
    suite = Suite(
        "s", model="gpt-4o", cases=[{"id": "a", "input": "?", "expected": "yes"}], folder=project.folder
    )

    def run(version, text):
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        model.respond = lambda request: Answer(body={"model": version, "choices": [choice]})
        return run_report.plain(stored_runs.open_run([Store.near(project.folder)], suite.run(fresh=True).id))

    run("gpt-4o-may", "yes")
    assert "served" not in run("gpt-4o-may", "yes")
    change = "gpt-4o is now gpt-4o-june, was gpt-4o-may"
    assert change in run("gpt-4o-june", "no")
    session = latest(project)
    assert change in session.handle(requests.GetView()).summary.notices[0].text
    assert session.handle(requests.GetCase(case=0)).sample.trace.divergence is None
    opened = session.handle(requests.GetCase(case=0, expanded=["trace"])).sample.trace
    assert opened.divergence.sentence == f"Same until call 1: same request, different reply. {change}."
    assert change in project.cli("history", code=0).out


def test_a_passage_of_a_long_message_is_labelled_as_one():
    text = (
        "Be polite and brief, and never promise what the policy does not allow. " * 3
        + "\n{} Say what you did."
    )
    changed = Altered("changed", "message 1 (system)", text.format("Check first."), text.format("Be quick."))
    shown = "\n".join(difference_lines([changed], 10))
    assert "passage 1" in shown and "$:" not in shown
