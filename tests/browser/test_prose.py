"""A long answer in the notebook and in the HTML report: passages, folds and rendered Markdown."""

from playwright.sync_api import expect

from tests.support.lab import Tab
from tests.support.review import Review

HOSTILE = (
    "<img src=x onerror='window.hit=1'> ![logo](https://example.invalid/a.png) "
    "[run](javascript:window.hit=1) [terms](https://example.invalid/terms)"
)
FILLER = "\n\n".join(f"Clause {n} binds both of the parties to these terms." for n in range(60))
GOLDEN = f"# Refund\n\n{FILLER}\n\nIt takes **5 days**.\n\n- Fee: $10\n- Tax: $2\n\n{HOSTILE}"
OUTPUT = GOLDEN.replace("5 days", "50 days").replace("$10", "$12").replace("$2", "$3")
CELL = f"""
from vibenb import Suite
letters = lambda text: Suite("letters", function=lambda ctx: text, cases=[{{"id": "ada", "input": "Hi"}}])
letters({GOLDEN!r}).run().bless()
letters({OUTPUT!r}).run()
"""


def check_folds_and_markdown(review):
    expect(review.root.locator(".vn-tree")).not_to_contain_text("Clause 30 ")
    review.root.locator(".vn-fold").first.click()
    expect(review.root.locator(".vn-tree")).to_contain_text("Clause 30 ")
    review.press("Rendered")
    output = review.root.locator(".vn-rendered .vn-markdown").last
    expect(output.locator(".vn-differs strong")).to_have_text("50 days")
    expect(output).to_contain_text("<img src=x")
    expect(output.locator("img")).to_have_count(0)
    expect(output.locator("a")).to_have_text(["terms"])
    assert review.root.page.evaluate("window.hit") is None


def test_passages_are_kept_accepted_and_edited_alone(tab, home, browser):
    tab.open(home.notebook("prose.ipynb", CELL))
    tab.run(0)
    review = Review(tab.cell(0))
    expect(review.root.locator(".vn-row-reason ins")).to_have_text("50")
    expect(review.root.locator('.vn-node[aria-current="true"] ins')).to_have_text("50")
    review.press("Keep")
    review.says("Kept")
    review.press("Accept")
    review.says("Changed the golden")
    assert home.golden("letters", "ada") == GOLDEN.replace("$10", "$12")
    review.press("Edit")
    box = review.root.get_by_label("The golden's new value")
    expect(box).to_have_value("- Tax: $2")
    box.fill("- Tax: none")
    review.press("Save")
    expect(review.root.locator(".vn-tree")).to_contain_text("none")
    assert home.golden("letters", "ada") == GOLDEN.replace("$10", "$12").replace("$2", "none")
    expect(review.root.locator(".vn-kept ins")).to_have_text(["50", "$3"])
    check_folds_and_markdown(review)

    page = home.write("report.html", home.cli("report", "-o", "html").out)
    with Tab(browser, offline=True) as saved:
        saved.page.goto(page.as_uri())
        check_folds_and_markdown(Review(saved.page))
