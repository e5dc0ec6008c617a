"""The side panel in real JupyterLab, on small and large stores of 1,000 runs. Exits 1 if a target is missed.

The panel's times are from the click on its tab to the first frame that shows its queue, on a page just loaded.
"""

import contextlib
import os
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks import clicks, invoices
from benchmarks.measure import NBVIBE, once, print_growth
from tests.support.lab import Lab, Tab, chromium
from vibenb import Suite

RUNS, TRIES = 1_000, 3
FIRST, AGAIN = "The panel, on a new server", "The panel again"
TARGETS = {FIRST: 0.5, AGAIN: 0.5}
CLICK = """async () => {
    const started = performance.now()
    jupyterapp.shell.activateById("vibenb-panel")
    do await new Promise(requestAnimationFrame)
    while (!document.querySelector("#vibenb-panel .vn-queue"))
    await new Promise(requestAnimationFrame)
    return (performance.now() - started) / 1000
}"""


def fill(folder, size):
    """The last two runs have every case, and in the last they all differ. The rest are short, to save the disk."""
    invoices.write(folder, size)
    short = Suite("job", function="job.py:extract", cases=[{"id": "case-0", "input": "0"}], folder=folder)
    for _ in range(RUNS - 2):
        short.run()
    once([NBVIBE, "run"], folder, code=1)
    once([NBVIBE, "bless", "--all"], folder)
    time.sleep(2)  # As in real use, the goldens are older than the run.
    once([NBVIBE, "run"], folder, invoices.CHANGED, code=1)


@contextlib.contextmanager
def loaded(browser, lab):
    with Tab(browser, lab) as tab:
        tab.load().page.wait_for_timeout(3000)  # Until Lab has finished its own start.
        yield tab.page


def measure(browser, size):
    def panel():
        with loaded(browser, lab) as page:
            return page.evaluate(CLICK)

    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder), extension=True)
        fill(lab.project(".").folder, size)
        with lab:
            times = {FIRST: panel(), AGAIN: statistics.median(panel() for _ in range(TRIES))}
            for golden in lab.root.glob(".vibenb/goldens/*/*"):
                os.utime(golden)
            with loaded(browser, lab) as page:
                times["The panel, once git has rewritten every golden"] = page.evaluate(CLICK)
                times["From a queued case to its diff"] = clicks.seconds(page, "case-0", ".vn-diff", "USD")
                return times | clicks.review(page, size.cases)


def main():
    sizes = invoices.sizes_asked(__doc__)
    with chromium() as browser:
        columns = {size: measure(browser, size) for size in sizes}
    print_growth(columns)
    clicks.compare_with(TARGETS, columns)


if __name__ == "__main__":
    main()
