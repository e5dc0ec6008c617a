"""A golden on a step's result beside one on the output, in the notebook and in the HTML report."""

from playwright.sync_api import expect

from tests.support.lab import Tab
from tests.support.review import Review

DOCS = "$trace.steps.search"
CELL = f"""
import vibenb

@vibenb.step
def search(found): return found

def suite(found, text, *expect):
    cases, expect = [{{"id": "ada", "input": "Hi"}}], [{{"type": "golden"}}, *expect]
    return vibenb.Suite("rag", function=lambda ctx: search(found) and text, cases=cases, expect=expect)

DOCS = {{"type": "golden", "path": "{DOCS}"}}
suite({{"ids": ["a", "b"], "top": 3}}, "Five days.", DOCS).run().bless()
suite({{"ids": ["b", "a"], "top": 4}}, "Six days.", DOCS).run()
"""


def test_each_part_is_ruled_edited_and_accepted_alone(tab, home, browser):
    tab.open(home.notebook("parts.ipynb", CELL))
    tab.run(0)
    review = Review(tab.cell(0))
    expect(review.field(f"{DOCS}.top")).to_contain_text("4")
    page = home.write("report.html", home.cli("report", "-o", "html").out)
    with Tab(browser, offline=True) as saved:
        saved.page.goto(page.as_uri())
        expect(Review(saved.page).field(f"{DOCS}.top")).to_contain_text("4")

    review.press("Accept")
    review.says("Changed the golden")
    assert home.golden("rag", "ada") == {"$output": "Six days.", DOCS: {"ids": ["a", "b"], "top": 3}}
    review.rest()
    review.field(f"{DOCS}.top").locator(".vn-node-name").click()
    review.press("Edit")
    review.root.get_by_label("The golden's new value").fill("4")
    review.press("Save")
    expect(review.field(f"{DOCS}.top")).not_to_contain_text("3")
    review.rest()
    review.field(f"{DOCS}.ids").locator(".vn-node-name").click()
    review.keys("r")
    review.press("Ignore order")
    review.counts("1 passed of 1")
    assert home.golden("rag", "ada") == {"$output": "Six days.", DOCS: {"ids": ["a", "b"], "top": 4}}
