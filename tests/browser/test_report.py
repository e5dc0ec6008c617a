"""The HTML report, opened from a file with no network."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.lab import Tab
from tests.support.review import Review
from vibenb import Suite
from vibenb.actions.runs import stored_runs
from vibenb.review import embedded, html_report
from vibenb.review.session import Session
from vibenb.store.root import Store

MARKUP = "</script><script>window.hit=1</script><!--"


@pytest.fixture
def opened(browser, project):
    with Tab(browser, offline=True) as tab:

        def open_page(text):
            tab.page.goto(project.write("report.html", text).as_uri())
            return Review(tab.page)

        yield open_page


def test_a_report_filters_sorts_groups_and_shows_cases(opened, project):
    project.write("f.py", "def f(ctx): return {'unit': '$', 'note': ctx.input}")
    project.write("cases.csv", "id,input,tags\n" + "".join(f"c{n:02},text {n},t{n % 2}\n" for n in range(60)))
    project.write("vibenb.yaml", "tests: [{id: s, function: f.py:f, cases_file: cases.csv}]")
    project.cli("run", code=1)
    project.cli("bless", "--all", code=0)
    changed = f"{MARKUP!r} if ctx.case_id == 'c57' else ctx.input"
    project.write(
        "f.py", f"def f(ctx): return {{'unit': 'USD' if ctx.case_id > 'c55' else '$', 'note': {changed}}}"
    )
    review = opened(project.cli("run", "-o", "html", code=1).out)

    review.counts("56 passed, 4 failed of 60")
    expect(review.field("unit")).to_contain_text("USD")
    review.keys("j")
    expect(review.field("note")).to_contain_text(MARKUP)
    assert review.root.page.evaluate("window.hit") is None
    for name in ("Bless", "Accept", "Approve as baseline"):
        expect(review.button(name)).to_have_count(0)
    review.press("Next page")
    expect(review.rows).to_have_count(10)
    review.root.get_by_label("Sort").select_option("Most differences")
    expect(review.rows.first).to_have_text("c57")
    review.press("4 failed")
    review.root.get_by_label("Tag").select_option("t0")
    expect(review.rows).to_have_text(["c56", "c58"])
    review.root.get_by_role("searchbox").fill("TEXT 58")
    expect(review.rows).to_have_text(["c58"])
    review.press("Differences")
    review.shows("2 kinds of difference")
    review.button("Show cases").last.click()
    expect(review.rows).to_have_text(["c57"])


def test_a_huge_comparison_is_bounded_and_says_what_it_left_out(opened, project, monkeypatch):
    monkeypatch.setattr(embedded, "MOST_CASES", 80)
    monkeypatch.setattr(embedded, "MOST_DETAIL", 150_000)
    Suite(
        "s",
        folder=project.folder,
        function=lambda ctx: "word " * 10_000 if ctx.case_id != "c99" or ctx.vars["v"] == "a" else "odd",
        variables={"v": ""},
        cases=[{"id": f"c{n}"} for n in range(100)],
        expect=[{"type": "contains", "value": "word"}],
    ).run(variants={"a": {"v": "a"}, "b": {"v": "b"}})
    stores = [Store.near(project.folder)]
    page = html_report.render(stored_runs.open_run(stores, next(stored_runs.headers(stores)).id))
    assert len(page) < 400_000

    review = opened(page)
    review.shows("This page lists the first 40 cases.")
    expect(review.root.get_by_role("article", name="b")).to_contain_text("odd")
    review.press("Cases")
    review.press("b")
    review.counts("99 passed, 1 failed of 100")
    review.shows("lists the worst 40 cases")
    expect(review.case).to_have_text("c99")
    review.rows.last.click()
    review.shows("left out to keep the page small")
    review.press("a")
    review.counts("100 passed of 100")


@pytest.fixture
def red(project):
    """Three suites, of which the first passes."""
    project.write("f.py", f"def f(ctx): return {MARKUP!r} if ctx.case_id in ctx.vars['bad'] else 'fine'")
    cases = ", ".join(f"{{id: c{number:02}}}" for number in range(40))
    suites = [
        f"{{id: {name}, function: f.py:f, variables: {{bad: {bad}}}, cases: [{cases}],"
        " expect: [{type: contains, value: fine}]}"
        for name, bad in (("alpha", "[]"), ("beta", "[c07]"), ("gamma", "[c03, c31]"))
    ]
    project.write("vibenb.yaml", f"tests: [{', '.join(suites)}]")
    project.git("init")
    project.git("add", "f.py")
    project.git("commit", "-m", "Start")
    return project.cli("run", "-o", "html", code=1).out


def test_a_red_run_opens_on_its_verdict_commit_and_failures(opened, project, red):
    review = opened(red)
    page = review.root.page
    whole = page.get_by_label("The whole run")
    expect(whole.get_by_role("heading")).to_have_text("✗ Failed 117 passed, 3 failed of 120")
    expect(whole).to_contain_text(project.git("rev-parse", "--short=12", "HEAD").strip())
    assert page.title().startswith("✗ Failed") and page.evaluate("window.hit") is None
    review.counts("39 passed, 1 failed of 40")
    whole.get_by_role("button", name="gamma/c31").click()
    expect(review.case).to_have_text("c31")
    review.keys("k")
    expect(review.case).to_have_text("c03")
    review.keys("?")
    keys = review.root.locator(".vn-keys")
    expect(keys).to_contain_text("Search")
    for editing in ("Bless", "Accept", "Edit", "Undo"):
        expect(keys).not_to_contain_text(editing)
    whole.get_by_role("button", name="alpha", exact=True).click()
    review.counts("40 passed of 40")


def test_a_red_run_and_a_red_comparison_read_so_with_scripts_off(browser, project, model, red):
    model.respond = lambda request: "Sorry." if request.model == "gpt-4o" else "No."
    suite = (
        "{id: desk, model: gpt-4o, cases: [{id: late, input: Hi}], expect: [{type: contains, value: Sorry}]}"
    )
    project.write("vibenb.yaml", f"tests: [{suite}]")
    compared = project.cli("compare", "-m", "gpt-4o,gpt-4o-mini", "-o", "html", code=1).out
    with Tab(browser, offline=True, java_script_enabled=False) as tab:
        for text, failure, below in (
            (red, "gamma/c31", "alpha"),
            (compared, "desk [gpt-4o-mini]/late", "Pass rate"),
        ):
            tab.page.goto(project.write("report.html", text).as_uri())
            expect(tab.page.get_by_role("heading")).to_contain_text("✗ Failed")
            expect(tab.page.get_by_text(failure)).to_be_in_viewport()
            expect(tab.page.locator(".vn-static").last).to_contain_text(below)


QUERIES = [
    ({}, 0, 120),
    ({}, 100, 120),
    ({"status": "failed", "tag": "t0"}, 0, 20),
    ({"status": "passed", "sort": "id"}, 50, 80),
    ({"sort": "order"}, 50, 120),
    ({"sort": "time"}, 0, 120),
    ({"sort": "cost"}, 0, 120),
    ({"text": "C11"}, 0, 11),
    ({"text": "ÉTÉ 7", "tag": "t1"}, 0, 6),
    ({"text": "past the cut"}, 0, 1),
    ({"text": "end of the input"}, 0, 1),
    ({"text": "second sample"}, 0, 1),
    ({"text": "t0"}, 0, 0),
    ({"text": "nowhere"}, 0, 0),
]
"""A query, the position to turn to, and how many cases match."""


def test_a_report_lists_what_a_session_lists(opened, project):
    odd = {"c1": ["ok" + " word" * 3000 + " past the cut"] * 2, "c2": ["ok", "ok second sample"]}
    turns = {f"c{n}": iter(odd.get(f"c{n}", ["ok" if n % 3 else "bad"] * 2)) for n in range(120)}
    cases = [{"id": f"c{n}", "input": f"été {n}", "tags": [f"t{n % 2}"]} for n in range(120)]
    cases[4]["input"] = "word " * 3000 + "end of the input"
    Suite(
        "s",
        folder=project.folder,
        function=lambda ctx: next(turns[ctx.case_id]),
        cases=cases,
        runs=2,
        expect=[{"type": "contains", "value": "ok"}],
    ).run()
    run = stored_runs.latest([Store.near(project.folder)])
    session, review = Session(run), opened(html_report.render(run))

    for query, at, total in QUERIES:
        page = session.answer({"ask": "view", "query": query, "at": at})["result"]["page"]
        assert page["total"] == total, query
        review.root.page.reload()
        if status := query.get("status"):
            review.press(re.compile(rf"^\d+ {status}$"))
        review.root.get_by_label("Tag").select_option(query.get("tag", ""))
        review.root.get_by_label("Sort").select_option(query.get("sort", "status"))
        review.root.get_by_role("searchbox").fill(query.get("text", ""))
        for _ in range(at // page["size"]):
            review.press("Next page")
        expect(review.rows).to_have_text([row["id"] for row in page["rows"]])
        expect(review.root.locator(".vn-row-measure")).to_have_text([row["measure"] for row in page["rows"]])


def test_a_cell_of_the_confusion_matrix_or_a_tag_lists_what_a_session_lists(opened, project):
    labels = ["cat", "dog", MARKUP]
    wrong = {"c0": "dog", "c3": "dog", "c1": MARKUP}
    Suite(
        "s",
        folder=project.folder,
        function=lambda ctx: wrong.get(ctx.case_id, ctx.input),
        cases=[
            {"id": f"c{n}", "input": labels[n % 3], "expected": labels[n % 3], "tags": [f"t{n % 2}"]}
            for n in range(30)
        ],
        gate={"pass_rate": 0.8},
    ).run()
    run = stored_runs.latest([Store.near(project.folder)])
    session, review = Session(run), opened(html_report.render(run))
    page, matrix = review.root.page, review.root.get_by_role("region", name="Confusion matrix")

    def lists(query, total):
        rows = session.answer({"ask": "view", "query": query})["result"]["page"]["rows"]
        assert len(rows) == total
        expect(review.rows).to_have_text([row["id"] for row in rows])
        review.keys("m")

    review.counts("Gate passed · 27 passed, 3 failed of 30")
    assert page.evaluate("typeof vibenbEmbed") == "undefined"
    review.keys("m")
    matrix.get_by_role("button", name='expected "cat", answered "dog": 2 cases').click(force=True)
    lists({"cell": 'expected "cat", answered "dog"'}, 2)
    expect(matrix).to_contain_text("</script>")
    matrix.get_by_role("button").first.focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    lists({"cell": f'expected "dog", answered "{MARKUP}"'}, 1)
    review.button("t1").press("Enter")
    lists({"tag": "t1"}, 15)
    assert page.evaluate("window.hit") is None
