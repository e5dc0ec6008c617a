"""Deciding groups of differences and comparing runs, by mouse and by keyboard."""

import re

import pytest
from playwright.sync_api import expect

SETUP = """
    %load_ext vibenb
    import uuid
    from vibenb import Suite

    def run(name, outputs, runs=1, **keys):
        turns = {case: iter(value if runs > 1 else [value]) for case, value in outputs.items()}
        cases = [{"id": case} for case in outputs]
        answer = lambda ctx: next(turns[ctx.case_id])
        return Suite(name, function=answer, cases=cases, runs=runs, concurrency=1, **keys).run()
"""


@pytest.fixture(scope="module")
def home(lab_tab):
    project = lab_tab.lab.project()
    lab_tab.open(project.notebook("groups.ipynb", SETUP, ""))
    lab_tab.run(0)
    yield project
    lab_tab.close_all()
    lab_tab.lab.stop_kernels()


def test_groups_show_their_values_and_keys_act_on_the_one_that_was_clicked(show, home):
    review = show("""
        bills = lambda *totals: {c: {"total": t, "ref": str(uuid.uuid4())} for c, t in zip("abcd", totals)}
        run("bills", bills(10, 20, 30, 40)).bless()
        run("bills", bills(10.01, 20.01, 30.01, -999))
    """)
    review.press("Differences")
    groups = review.root.locator(".vn-group")
    refs, cents, outlier = (groups.filter(has_text=text) for text in ("ref", "by +0.01", "40 → -999"))
    expect(cents).to_contain_text("20 → 20.01")

    outlier.get_by_text("-999").click()
    review.keys("r")
    expect(outlier).to_contain_text("Ignore this field")
    expect(outlier).not_to_contain_text("±")
    review.keys("Escape", "x")
    expect(outlier.get_by_role("button", name="Kept")).to_be_visible()
    expect(outlier.get_by_role("button", name="Accept")).to_be_disabled()

    cents.get_by_text("20.01").click()
    review.keys("a")
    review.says("Accepted total in 3 cases")
    assert [home.golden("bills", case)["total"] for case in "ad"] == [10.01, 40]

    review.rest()
    refs.get_by_role("button", name="Rule").click()
    review.press("Ignore this field")
    review.counts("3 passed, 1 failed of 4")
    rules = review.root.get_by_label("Clicked rules")
    expect(rules).to_contain_text("ref: ignore in every case")
    review.press("Remove")
    review.counts("4 failed of 4")
    expect(rules).to_have_count(0)
    review.press(re.compile("Undo: Remove the rule"))
    review.counts("3 passed, 1 failed of 4")


def test_accepting_in_many_cases_shows_its_progress(show, home):
    review = show("""
        run("many", {f"c{n}": {"currency": "$"} for n in range(400)}).bless()
        run("many", {f"c{n}": {"currency": "USD"} for n in range(400)})
    """)
    review.press("Differences")
    review.root.evaluate("""(root) => new MutationObserver(() => {
        root.dataset.stage ||= root.querySelector(".vn-stage")?.textContent ?? ""
    }).observe(root, { childList: true, subtree: true })""")
    review.press(re.compile("Accept in 400"))
    review.says("Accepted currency in 400 cases")
    expect(review.root).to_have_attribute("data-stage", re.compile("of 400"))
    expect(review.root.locator(".vn-stage")).to_have_count(0)


def test_compare_keeps_its_rows_and_blesses_the_sample_that_is_shown(show, home):
    review = show("""
        run("duel", {"p": "old", "q": "old", "r": "old"}).bless()
        left = run("duel", {"r": ["one"] * 3, "p": ["old"] * 3, "q": ["old"] * 3}, 3)
        right = run("duel", {"r": ["two"] * 3, "p": ["typo", "best", "best"], "q": ["old", "old", "odd"]}, 3)
        left.compare(right)
    """)
    rows, sides = review.root.locator(".vn-matrix tbody th"), review.root.get_by_role("article")
    review.shows("Of 3 cases, they disagree on 2; they give different answers with the same verdict on 1.")
    review.shows("failed (2 of 3 passed)")
    review.root.get_by_label("Only disagreements (2)").check()
    expect(rows).to_have_text(["p", "q"])
    expect(sides.last.locator("pre")).to_have_text("best")
    review.keys("s")
    expect(sides.last.locator("pre")).to_have_text("typo")
    review.keys("2")
    review.press("Bless it anyway")
    review.says("Blessed duel/p")
    assert home.golden("duel", "p") == "typo"
    review.rest()
    expect(sides.last.locator("pre")).to_have_text("typo")

    review.root.get_by_label("Only disagreements").uncheck()
    expect(rows).to_have_text(["p", "q", "r"])
    rows.filter(has_text="r").click()
    expect(review.case).to_have_text("r")
    review.rest()
    for side in sides.all():  # Each button stands at its own column's left edge, under its name.
        name, button = side.locator("strong").bounding_box(), side.get_by_role("button").bounding_box()
        assert abs(button["x"] - name["x"]) < 4
    sides.first.get_by_role("button", name="Bless").click()
    review.says("Blessed duel/r")
    review.rest()
    review.shows("Only disagreements (3)")
    expect(rows).to_have_text(["p", "q", "r"])
    expect(review.case).to_have_text("r")
