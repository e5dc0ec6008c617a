"""The review widget in real JupyterLab, on small and large runs. Exits 1 if a target is missed."""

import tempfile
from pathlib import Path

from benchmarks import clicks, invoices
from benchmarks.measure import print_growth
from tests.support.lab import Lab, Tab, chromium

SETUP = """
%load_ext vibenb
import os, time, job, vibenb

async def extract(ctx):
    global answered
    invoice = await job.extract(ctx)
    answered = time.time()
    return invoice

vibenb.Suite("job", function=extract, cases="cases.csv").run(yes=True).bless()
os.environ["CHANGED"] = "1"
"""
SUITE = "%%vibecheck job --yes\nfunction: extract\ncases_file: cases.csv"
FIRST = "From the last answer to the first case's diff"
TARGETS = {FIRST: 0.5, clicks.PAGE_TURN: 0.2, clicks.BLESS: 0.2}


def measure(tab, size):
    home = tab.lab.project()
    invoices.write(home.folder, size)
    path = home.notebook("large.ipynb", SETUP, SUITE, "open('answered', 'w').write(str(answered))")
    tab.load().open(path)
    tab.run(0)
    tab.save()
    before = path.stat().st_size
    tab.run(1, wait=False)
    painted = tab.page.evaluate(clicks.WATCH, ["", ".vn-diff", "USD"])[1] / 1000
    tab.run(2)
    times = {FIRST: painted - float((home.folder / "answered").read_text())}
    times |= clicks.review(tab.page, size.cases)
    tab.save()
    print(f"{size.name}: the saved notebook grew by {(path.stat().st_size - before) / 1000:.0f} KB.")
    tab.close_all()
    tab.lab.stop_kernels()
    return times


def main():
    sizes = invoices.sizes_asked(__doc__)
    with (
        tempfile.TemporaryDirectory() as folder,
        Lab(Path(folder)) as lab,
        chromium() as browser,
        Tab(browser, lab) as tab,
    ):
        columns = {size: measure(tab, size) for size in sizes}
    print_growth(columns)
    clicks.compare_with(TARGETS, columns)


if __name__ == "__main__":
    main()
