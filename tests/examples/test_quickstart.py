"""The quickstart, followed in JupyterLab as its text says."""

from playwright.sync_api import expect

from tests.examples import manual, notebooks
from tests.support.project import Scratch
from tests.support.review import Review


def test_a_reader_changes_the_code_catches_the_bug_and_ends_green(tab, home):
    path = notebooks.clone(home) / "quickstart.ipynb"
    sources = [cell.source for cell in notebooks.read(path).cells]
    tidy, suite, steps, gate = (
        next(index for index, source in enumerate(sources) if source.startswith(start))
        for start in ("def tidy", "%%vibecheck", "## 2.", "!nbvibe")
    )
    change, fix = (f"def tidy(name):\n{block['raw']}" for block in manual.nodes(sources[steps], "block_code"))
    review = Review(tab.cell(suite))
    tab.page.set_viewport_size({"width": 1400, "height": 4000})  # Lab draws only the cells in view.

    tab.open(path)
    for index in (1, 3, tidy, suite):
        tab.run(index)
    review.counts("12 passed of 12")

    tab.run(tidy, change)
    tab.run(suite)
    review.counts("8 passed, 4 failed of 12")
    review.select("kvarnby")
    expect(review.field("vendor")).to_contain_text("Kvb Kvarnby It Gmbh")

    clicks = {"brindlewick": "Accept", "emberlane": "Bless", "harrowmere": "Accept"}
    for passed, (case, button) in enumerate(clicks.items(), 9):
        review.select(case)
        review.press(button)
        review.counts(f"{passed} passed, {12 - passed} failed of 12")
    assert review.tally.inner_text() in sources[steps]
    tab.save()
    statuses = home.cli("run", path, "-o", "json", code=1).statuses
    assert [case for case, status in statuses.items() if status != "passed"] == ["kvarnby"]

    tab.run(tidy, fix)
    tab.run(suite)
    review.counts("12 passed of 12")
    assert home.git("diff", "--numstat", "*.json").splitlines() == [
        f"1\t1\texample_notebooks/.vibenb/goldens/invoices/{case}.json" for case in clicks
    ]
    tab.save()
    assert "12 passed of 12" in home.cli(*sources[gate].split()[1:], cwd=path.parent, code=0).out

    tab.close_all()
    Scratch(path.parent).git("restore", ".")
    assert home.git("status", "--short", "--", ":!*.ipynb_checkpoints*") == ""
