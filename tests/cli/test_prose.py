"""Long texts in the terminal: the words that changed, and merging one passage."""

import pytest

import vibenb
from vibenb.actions.runs import stored_runs
from vibenb.notebook.server.panel import Panel
from vibenb.notebook.server.root import Root
from vibenb.reports import blocks
from vibenb.reports.runs import run_report
from vibenb.review import html_report
from vibenb.store.root import Store

FILLER = "".join(f"Clause {n} binds both of the parties. " for n in range(40))
GOLDEN = f"Your refund takes 5 days. {FILLER}The fee is $10.\nWe regret the delay."
OUTPUT = f"Your refund takes 50 days. {FILLER}The fee is $12.\nWe regret the delay. Call us!"


@pytest.mark.parametrize(("field", "check"), [("note", {}), ("note", {"path": "note"}), ("n" * 150, {})])
def test_a_lone_passage_is_told_once_and_pages_mark_its_words(project, field, check):
    def run(text):
        cases, expect = [{"id": "a", "input": "x"}], [{"type": "golden", **check}]
        return vibenb.Suite(
            "s", folder=project.folder, function=lambda ctx: {field: text}, cases=cases, expect=expect
        ).run()

    run(GOLDEN).bless()
    run(GOLDEN.replace("5 days", "<b> days"))
    stored = stored_runs.latest([Store.near(project.folder)])

    for verbose in (False, True):
        assert blocks.plain(run_report.compose(stored, verbose=verbose)).count("[-5-]") == 1
    if field == "note":
        assert (
            "takes <del>5</del><ins>&lt;b&gt;</ins> days" in html_report.render(stored).split("<noscript>")[0]
        )
    (queued,) = Panel(Root(project.folder)).show("").suites[0].queue
    assert queued.detail[1:3] == [("missing", "5"), ("new", "<b>")]


def test_passages_are_shown_and_merged_one_by_one(invoices):
    invoices.blessed(march={"note": GOLDEN})
    invoices.answer(march={"note": OUTPUT})
    assert "takes [-5-]{+50+} days" in invoices.cli("run", code=1).out
    shown = invoices.cli("report", "march").out
    assert "note:2: The fee is [-$10-]{+$12+}." in shown
    assert "unchanged words" in shown
    assert "Clause 20" not in shown
    assert "folded away" not in shown
    assert "2 changed, 1 new" in shown

    invoices.converse(
        "merge march",
        ("[i]tem by item", "i"),
        ("Passage 1 of 3", "k"),
        ("Passage 2 of 3", "k"),
        ("Passage 3 of 3", "d"),
        ("The value", "Write to us."),
        ("Write it?", "y"),
    )
    assert invoices.golden("march") == {"note": f"{GOLDEN} Write to us."}
    invoices.cli("merge", "march", "--take", "note:2", "--set", "note:1", "It takes a week.", code=0)
    merged = f"It takes a week. {FILLER}The fee is $12.\nWe regret the delay. Write to us."
    assert invoices.golden("march") == {"note": merged}
    invoices.cli("merge", "march", "--take", "note:1", "--set", "note", "All of it.", code=0)
    assert invoices.golden("march") == {"note": "All of it."}
