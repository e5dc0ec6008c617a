"""The review widget on 10,000 cases, in real JupyterLab. Exits 1 if a target is missed.

Run: python -m benchmarks.widget [CASES]
"""

import statistics
import sys
import tempfile
from pathlib import Path

from tests.support.lab import Lab, Tab, chromium
from tests.support.review import Review

SETUP = """
%%load_ext vibenb
import time
from vibenb import Suite

cases = [{"id": f"case-{n}", "input": f"Invoice {n}, for {n %% 97} boxes of paper."} for n in range(%d)]
def extract(ctx, currency="USD"):
    global answered
    answered = time.time()
    lines = [{"sku": f"S-{n}", "qty": n, "price": 9.5} for n in range(5)]
    return {"number": ctx.case_id, "currency": currency if ctx.case_id[-1] in "123" else "$", "lines": lines}
_ = Suite("invoices", function=lambda ctx: extract(ctx, "$"), cases=cases).run(yes=True).bless()
"""
SUITE = "%%vibecheck invoices --yes\nfunction: extract\ncases_from: cases"

# Clicks the button, if one is named, and gives the times of that and of the frame that shows the text.
WATCH = """([button, selector, text]) => new Promise((done) => {
    const started = Date.now()
    const buttons = [...document.querySelectorAll(".vn button")]
    if (button) buttons.find((each) => (each.ariaLabel ?? each.textContent).startsWith(button)).click()
    const look = () => {
        const shown = document.querySelector(selector)?.textContent.includes(text)
        if (shown && !document.querySelector('.vn [aria-busy="true"]')) setTimeout(() => done([started, Date.now()]))
        else requestAnimationFrame(look)
    }
    requestAnimationFrame(look)
})"""


def measure(tab, cases):
    """The name, figure, unit and target of each measure."""

    def seconds(*watched):
        started, ended = tab.page.evaluate(WATCH, watched)
        return (ended - started) / 1000

    home = tab.lab.project()
    path = home.notebook("large.ipynb", SETUP % cases, SUITE, "open('answered', 'w').write(str(answered))")
    tab.load().open(path)
    tab.run(0)
    tab.save()
    size = path.stat().st_size
    tab.run(1, wait=False)
    painted = tab.page.evaluate(WATCH, ["", ".vn-diff", "USD"])[1] / 1000
    tab.run(2)
    yield (
        "Last answer to the first case's diff",
        painted - float((home.folder / "answered").read_text()),
        "s",
        0.5,
    )

    turns = [seconds("Next page", ".vn-pager", f"{50 * page + 1}–") for page in range(1, 6)]
    yield "Page turn", statistics.median(turns), "s", 0.2
    blessings = [seconds("Bless", ".vn-said", f"{Review(tab.cell(1)).case.inner_text()}.") for _ in range(5)]
    yield "Bless, and on to the next case", statistics.median(blessings), "s", 0.2
    yield "Undo", seconds("Undo", ".vn-said", "Undid"), "s", None
    yield "Grouped differences", seconds("Differences", ".vn-group", "currency"), "s", None
    yield (
        "Accept a group of 30% of the cases",
        seconds("Accept in", ".vn-grouped", "No output differs"),
        "s",
        None,
    )
    Review(tab.cell(1)).counts(f"{cases:,} passed of {cases:,}")
    tab.save()
    yield "Growth of the saved notebook", (path.stat().st_size - size) / 1000, "KB", 100


def main(cases="10000"):
    missed = False
    with (
        tempfile.TemporaryDirectory() as folder,
        Lab(Path(folder)) as lab,
        chromium() as browser,
        Tab(browser, lab) as tab,
    ):
        for name, figure, unit, target in measure(tab, int(cases)):
            verdict = "" if target is None else f"target {target} {unit}" + ", MISSED" * (figure > target)
            print(f"{name:40} {figure:7.2f} {unit:3} {verdict}")
            missed |= "MISSED" in verdict
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
