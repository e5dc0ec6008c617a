"""The review components, as a reviewer works them, wherever they are mounted."""

import textwrap

import pytest
from playwright.sync_api import expect

_LISTENS = """root => !root.hasAttribute("data-keys-paused")
    || document.activeElement.matches("input, textarea")"""


class Review:
    def __init__(self, within):
        self.root = within.locator(".vn").first
        self.tally = self.root.locator(".vn-tally")
        self.rows = self.root.locator(".vn-row-id")
        self.case = self.root.locator(".vn-case-id")
        self.said = self.root.get_by_role("status")

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=isinstance(name, str) or None)

    def rest(self):
        """Until it shows the result of the last action, it takes no other."""
        expect(self.root.locator(".vn-footer")).to_be_visible()
        self.root.evaluate("() => new Promise(requestAnimationFrame)")
        expect(self.root.locator('[aria-busy="true"]')).to_have_count(0)
        expect(self.root).not_to_have_attribute("data-keys-waiting", "")

    def press(self, name):
        self.rest()
        self.button(name).first.click()

    def keys(self, *keys):
        """As one who waits for the screen. After typing, the review obeys no key for a moment."""
        for key in keys:
            self.rest()
            self.root.page.wait_for_function(_LISTENS, arg=self.root.element_handle())
            self.root.page.keyboard.press(key)

    def select(self, case):
        self.rows.get_by_text(case, exact=True).click()
        expect(self.case).to_have_text(case)

    def field(self, path):
        return self.root.locator(f'.vn-node[data-path="{path}"]')

    def shows(self, text):
        expect(self.root).to_contain_text(text)

    def says(self, text):
        expect(self.said).to_contain_text(text)

    def counts(self, tally):
        expect(self.tally).to_have_text(tally)


@pytest.fixture
def show(lab_tab, home):
    """Run code in the second cell of the notebook that a module's `home` opens, and give its review."""

    def run(source):
        lab_tab.run(1, textwrap.dedent(source))
        return Review(lab_tab.cell(1))

    return run
