"""From a first run to CI, and what is left of it once the kernel has gone."""

import json
import re

from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.support.lab import Tab
from tests.support.review import Review

EXTRACT = "%%load_ext vibenb\ndef extract(ctx):\n    return {'number': 'A-7', 'total': %s}"
SUITE = "%%vibecheck invoices\nfunction: extract\ncases: [{id: march, input: 'Pay $5 or $6'}]"


def test_run_bless_change_and_gate(tab, home):
    path = home.notebook("loop.ipynb", EXTRACT % 12.5, SUITE)
    tab.open(path)
    tab.run_all()
    review, summary = Review(tab.cell(1)), tab.cell(1).locator(".vn-static")
    review.counts("1 unreviewed of 1")
    expect(summary).to_be_hidden()
    tab.save()
    home.cli("run", path.name, code=1)

    review.press("Bless")
    review.counts("1 passed of 1")
    assert home.golden("invoices", "march") == {"number": "A-7", "total": 12.5}
    expect(summary).to_contain_text("1 passed of 1")
    tab.save()
    assert "1 passed of 1" in path.read_text()
    assert "unreviewed" not in path.read_text()
    home.cli("run", path.name, code=0)

    tab.run(0, EXTRACT % 13)
    tab.run(1)
    review.counts("1 failed of 1")
    expect(review.field("total")).to_contain_text(re.compile(r"12\.5\s*13"))
    tab.save()
    home.cli("run", path.name, code=1)

    tab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.restartKernel() }")
    review.shows("has stopped")
    expect(review.button("Bless")).to_have_count(0)
    expect(review.button("Sample again")).to_have_count(0)
    command = re.search("import vibenb; .*", review.root.inner_text())[0]
    tab.wait_for_kernel()
    tab.run(0, command)
    Review(tab.cell(0)).press(re.compile("Undo: Bless invoices"))
    Review(tab.cell(0)).counts("1 unreviewed of 1")
    assert not home.files(".vibenb/goldens")

    tab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.shutdown() }")
    Review(tab.cell(0)).shows("has stopped")
    tab.close_all()
    tab.open(path)
    expect(summary).to_be_visible()
    expect(summary).to_contain_text("total: 12.5 -> 13")
    expect(tab.cell(1).locator(".jp-OutputArea-child:visible")).to_have_count(1)
    assert "widgets" not in json.loads(path.read_text())["metadata"]
    exported, _ = HTMLExporter().from_filename(str(path))
    assert "total: 12.5 -&gt; 13" in exported


def test_notebook_7_runs_and_blesses(browser, lab, home):
    path = home.notebook("seven.ipynb", EXTRACT % 1, SUITE)
    with Tab(browser, lab) as seven:
        seven.load(f"notebooks/{path.relative_to(lab.root).as_posix()}").wait_for_kernel()
        seven.run_all()
        review = Review(seven.cell(1))
        review.select("march")
        review.keys("b")
        review.counts("1 passed of 1")
    lab.stop_kernels()
    assert home.golden("invoices", "march")["total"] == 1
