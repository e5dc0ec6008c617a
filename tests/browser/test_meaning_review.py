"""Rewordings, changed facts and unsupported statements in the notebook."""

from playwright.sync_api import expect

from tests.support.review import Review

CELL = r"""
import json, re
from vibenb import Suite

def judge(prompt):
    asked = re.findall(r"<(?:second|claim)_(\d+)>\n(.*)", prompt)
    answers = [{"question": n, "answer": "no" if "pool" in text else "yes"} for n, text in asked]
    return json.dumps({"answers": answers, "pass": True})

checks = [
    {"type": "golden", "rules": {"$": {"same_meaning": True}}},
    {"type": "grounded", "context": "The shop is big. Refunds take 50 days."},
    {"type": "llm_judge", "criteria": "Is it polite?", "call": judge},
]
shop = lambda text: Suite("shop", function=lambda ctx: text, cases=[{"id": "a", "input": "Hi"}], expect=checks)
shop("The shop is big. Refunds take 5 days.").run().bless("a")
shop("The shop is large. Refunds take 50 days. We have a <b>pool</b>.").run()
"""


def test_a_fact_is_accepted_alone_and_an_unsupported_statement_is_marked(tab, home):
    tab.open(home.notebook("meaning.ipynb", CELL))
    tab.run(0)
    review = Review(tab.cell(0))
    expect(review.root.locator(".vn-unsupported")).to_have_text(["We have a <b>pool</b>."])
    review.shows("reworded")
    review.press("Agree")
    review.says("Noted that you agree")
    expect(review.button("Use as an example")).to_have_count(0)
    review.press("Accept")
    review.says("Changed the golden")
    assert home.golden("shop", "a") == "The shop is big. Refunds take 50 days."
