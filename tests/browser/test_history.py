"""The History view, in real JupyterLab with no network."""

import json

import pytest
from playwright.sync_api import expect

import vibenb
from tests.support.model_server import ModelServer

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def runs(home, monkeypatch):
    """Two runs that pass, and one that an edit of the prompt broke. The first ran on another machine."""
    cases = [{"id": "refund", "input": "Money back"}, {"id": MARKUP, "input": "Late"}]
    keys = {"folder": home.folder, "model": "gpt-4o-mini", "expect": [{"type": "contains", "value": "Sorry"}]}
    with ModelServer(
        lambda seen: "No." if "curt" in seen.system and seen.input == "Late" else "Sorry."
    ) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        vibenb.Suite("other", prompt="Hello.", cases=cases[:1], **keys).run()
        prompts = ("Be kind.", "Be kind.", f"Be curt. {MARKUP}")
        made = [vibenb.Suite("desk", prompt=prompt, cases=cases, **keys).run() for prompt in prompts]
    (home.folder / ".vibenb" / "runs" / f"{made[0].id}.vibenb-run").unlink()
    return made


def test_a_click_on_the_charts_or_a_key_in_the_table_opens_that_run(tab, home, runs):
    tab.open(home.notebook("past.ipynb", "%load_ext vibenb", "%vibecheck history desk"))
    tab.run_all()
    view = tab.page.locator(".vn-history")
    back = view.get_by_role("button", name="Back to the history")
    regression = view.get_by_role("region", name="First break")
    expect(regression.locator("del")).to_have_text("kind")
    expect(regression).to_contain_text(f"1 check of desk stopped passing: {MARKUP} (contains)")
    expect(view.locator(".vn-chart svg")).to_have_count(4)
    rate, heat = view.locator(".vn-chart").first, view.locator(".vn-chart").last
    expect(rate).to_contain_text("first break")
    expect(heat.locator(".role-mark text")).to_have_text(["✓", "✓", "✕", "✓", "✓", "✓"])

    points = rate.locator(".mark-symbol.role-mark path")
    points.nth(2).hover(force=True)
    expect(tab.page.locator("#vn-tooltip")).to_contain_text("50% (1 of 2; 95% interval 9–91%)")
    points.nth(2).click(force=True)
    expect(view.get_by_title(f"Run {runs[2].id}")).to_be_visible()
    expect(view.locator(".vn-detail")).to_contain_text("No.")
    expect(view.locator("img")).to_have_count(0)
    view.get_by_role("button", name="Approve as baseline").click()
    expect(view).to_contain_text("Approved 2 checks")
    back.click()
    view.get_by_role("button", name="Refresh").click()
    expect(rate).to_contain_text("prompt, approved")

    heat.locator(".role-mark text").last.click(force=True)
    expect(view.locator('.vn-row[aria-current="true"]')).to_contain_text("refund")
    back.click()

    view.get_by_role("button", name="Runs", exact=True).click()
    for key in ("Tab", "ArrowDown", "ArrowDown", "Enter"):
        tab.page.keyboard.press(key)
    expect(view).to_contain_text("The outputs of this run are not on this machine")
    expect(back).to_be_focused()
    tab.page.keyboard.press("Enter")
    expect(view.locator(".vn-runs button").last).to_be_focused()

    view.get_by_label("Suite", exact=True).select_option("other")
    expect(view.locator(".vn-runs tbody tr")).to_have_count(1)
    expect(regression).to_have_count(0)


def test_history_and_its_charts_draw_from_python_and_read_when_reopened(tab, home, runs):
    cells = (
        "import vibenb\npast = vibenb.history('desk')\npast",
        "past.pass_rate_chart() & (past.cost_chart() | past.latency_chart()) & past.heat_map()",
        "import os\nos.makedirs('new/.git')\nvibenb.history(folder='new')",
    )
    path = home.notebook("past.ipynb", *cells)
    tab.open(path)
    tab.run_all()
    expect(tab.cell(0).locator(".vn-chart svg")).to_have_count(4)
    expect(tab.cell(0).locator(".vn-static")).to_be_hidden()
    expect(tab.cell(1).locator(".vega-embed canvas")).to_be_visible()
    expect(tab.cell(2).locator(".vn-empty")).to_contain_text("There is no history yet")
    tab.save()
    tab.close_all()
    tab.lab.stop_kernels()
    assert path.stat().st_size < 200_000

    tab.open(path, kernel=False)
    saved = tab.cell(0).locator(".vn-static")
    expect(saved.locator("tbody tr")).to_have_count(3)
    expect(saved.locator("del")).to_be_visible()
    expect(saved).to_contain_text(f"stopped passing: {MARKUP}")
    drawn = "images => images.filter(each => each.naturalWidth && each.src.startsWith('data:')).length"
    expect(saved.get_by_role("img", name="Pass rate of each run")).to_be_visible()
    assert tab.cell(0).locator("img").count() == saved.locator("img").evaluate_all(drawn) == 4
    assert len(json.dumps(json.loads(path.read_text())["cells"][0])) < 15_000

    tab.close_all()
    path.write_text(path.read_text().replace("import os", "import os  # Edited elsewhere, so not trusted."))
    tab.open(path, kernel=False)
    expect(tab.cell(0).get_by_role("img", name="Pass rate of each run")).to_be_visible()
    assert tab.cell(0).locator("style").count() == 0 and tab.cell(0).locator("img").evaluate_all(drawn) == 4


def test_each_saved_summary_has_a_line_that_brings_its_buttons_back_in_a_new_kernel(tab, home, runs):
    suite = "%%vibecheck echo\nfunction: echo\ncases: [{id: a}]"
    compare = f"%vibecheck compare {runs[1].id} {runs[2].id}"
    setup = "%load_ext vibenb\ndef echo(ctx): return 1"
    path = home.notebook("past.ipynb", setup, suite, compare, "%vibecheck history desk", "")
    tab.open(path)
    tab.run_all()
    expect(tab.cell(3).locator(".vn-chart svg")).to_have_count(4)
    tab.save()
    tab.close_all()
    tab.lab.stop_kernels()

    tab.open(path)
    for index, button in ((1, "Bless"), (2, "Compare"), (3, "Refresh")):
        line = tab.cell(index).get_by_text("To get the buttons back").locator("code")
        tab.run(4, line.inner_text())
        expect(tab.cell(4).locator(".vn").get_by_role("button", name=button).first).to_be_visible()
