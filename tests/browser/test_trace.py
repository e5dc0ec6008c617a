"""A failed agent's divergence and timeline, in the widget and in the HTML report."""

from playwright.sync_api import expect

from tests.support import shop
from tests.support.lab import Tab
from tests.support.review import Review

MARKUP = "<img src=x onerror=window.hit=1>"


def look_into(review):
    diverged = review.root.get_by_role("region", name="Where it diverged")
    expect(diverged).to_contain_text("Same until call 2, whose request changed.")
    expect(diverged.locator("ins")).to_contain_text("onerror")
    review.select("a")
    review.keys("t")
    expect(review.root.locator(".vn-event-label")).to_have_text(
        ["step search", "call 1", "tool get_order", "call 2"]
    )
    call = review.root.locator('.vn-event[aria-current="true"]')
    call.get_by_role("button").press("Enter")
    expect(call.locator("dd")).to_have_text([MARKUP, f"It is {MARKUP}."])
    expect(call).to_contain_text("3 earlier messages, up to call 1")
    assert review.root.page.evaluate("window.hit") is None
    return call


def test_a_trace_opens_to_its_messages(browser, tab, home, model):
    shop.set_up(home, model)
    home.cli("run", code=1)
    home.cli("bless", "--all", code=0)
    shop.break_tool(home, MARKUP)
    home.cli("run", "-o", "html=report.html", code=1)

    tab.open(home.notebook("review.ipynb", "import vibenb; vibenb.open_run()"))
    tab.run(0)
    review = Review(tab.cell(0))
    call = look_into(review)
    review.press("Show them")
    expect(call.locator("dt")).to_have_text(["system", "user", "assistant", "tool", "reply"])

    with Tab(browser, offline=True) as page:
        page.page.goto((home.folder / "report.html").as_uri())
        look_into(Review(page.page))
