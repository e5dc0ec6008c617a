"""The overview that fills the Lab panel, on 10,000 goldens and 1,000 runs. Times are seconds, with modules loaded.

Run: python benchmarks/status.py
"""

import os
import shutil
import time

from doors import CHANGED, project
from measure import NBVIBE, once

import vibenb
from vibenb.actions.project import Project
from vibenb.actions.status import overview

CASES, RUNS = 10_000, 1000


def look(folder, state):
    for name in ("first look", "again"):
        started, cpu = time.perf_counter(), time.process_time()
        (suite,) = overview(Project(folder)).suites
        wall, cpu = time.perf_counter() - started, time.process_time() - cpu
        print(f"| {state}, {name} | {len(suite.queue):,} | {wall:.2f} | {cpu:.2f} |", flush=True)


def main():
    with project(CASES) as folder:
        suite = vibenb.Suite("job", function="job.py:extract", cases="cases.csv", folder=folder)
        one = vibenb.Suite("job", function="job.py:extract", cases=[{"id": "x", "input": 1}], folder=folder)
        for _ in range(RUNS):
            one.run()
        overview(Project(folder))
        print("| Store | To review | Wall | Processor |\n|---|--:|--:|--:|")
        suite.run().bless()
        look(folder, "all just blessed")
        shutil.rmtree(folder / ".vibenb" / "cache")
        look(folder, "every golden rewritten from outside, as by git")
        time.sleep(2)  # Goldens that are younger than this when a run starts are always read.
        suite.run()
        look(folder, "all pass")
        os.environ.update(CHANGED)
        run = suite.run()
        look(folder, "all differ")
        run.bless("case-1")
        look(folder, "all differ, one blessed")
        print(f"\n`nbvibe status`, whole process: {once([NBVIBE, 'status'], folder).seconds:.2f}")


if __name__ == "__main__":
    main()
