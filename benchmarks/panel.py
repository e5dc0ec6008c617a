"""How soon the side panel fills, in real JupyterLab, on a store with 10,000 goldens and 1,000 runs.

Run: python -m benchmarks.panel

Each time is from the click on the panel's tab to the first frame that shows its queue, on a page just loaded.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.support.lab import Lab, chromium
from vibenb import Suite

GOLDENS, RUNS, TARGET, TRIES = 10_000, 1_000, 0.5, 5
PIPELINE = """
    def extract(ctx):
        number = int(ctx.input)
        lines = [{"sku": f"A-{line}", "quantity": number % 7 + line} for line in range(3)]
        return {"number": f"INV-{number}", "lines": lines, "total": number + (number % 100 < FAILING)}
"""
CLICK = """async () => {
    const started = performance.now()
    jupyterapp.shell.activateById("vibenb-panel")
    do await new Promise(requestAnimationFrame)
    while (!document.querySelector("#vibenb-panel .vn-queue"))
    await new Promise(requestAnimationFrame)
    return (performance.now() - started) / 1000
}"""


def fill(project, suites):
    """The latest run has every case, and 2% of them fail. The earlier ones are short, to save the disk."""
    names, size = [f"suite-{number}" for number in range(suites)], GOLDENS // suites
    project.write("cases.csv", "id,input\n" + "".join(f"case-{n},{n}\n" for n in range(size)))
    cells = (f"%%vibecheck {name}\nfunction: pipeline.py:extract\ncases_file: cases.csv" for name in names)
    project.notebook("suites.ipynb", *cells)
    project.write("pipeline.py", f"{PIPELINE}\n    FAILING = 0")
    cases = [{"id": f"case-{n}", "input": n} for n in range(10)]
    for number in range(RUNS - 2):
        Suite(names[number % suites], function=lambda ctx: 0, cases=cases, folder=project.folder).run()
    project.cli("run", code=1)
    project.cli("bless", "--all", code=0)
    time.sleep(2)  # As in real use, the goldens are older than the run.
    project.write("pipeline.py", f"{PIPELINE}\n    FAILING = 2  # percent")
    project.cli("run", code=1)


def measure(browser, lab):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{lab.url}/lab?reset&token={lab.token}")
        page.locator(".jp-Launcher").wait_for()
        page.wait_for_timeout(3000)  # Until Lab has finished its own start.
        return page.evaluate(CLICK)


def main():
    slowest = 0
    for suites in (1, 20):
        with tempfile.TemporaryDirectory() as folder:
            lab = Lab(Path(folder), extension=True)
            fill(lab.project("."), suites)
            with lab, chromium() as browser:
                first, *later = (measure(browser, lab) for _ in range(TRIES + 1))
        slowest = max(slowest, first, statistics.median(later))
        print(
            f"{suites:>2} × {GOLDENS // suites:,} cases: {first:.2f} s on a fresh server with no index, "
            f"then {statistics.median(later):.2f} s (median of {TRIES})"
        )
    sys.exit(f"Slower than the target of {TARGET} s." if slowest > TARGET else 0)


if __name__ == "__main__":
    main()
