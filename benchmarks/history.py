"""History over many runs, and over many cases. Every time is processor time, in seconds."""

import datetime as dt
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import vibenb
from vibenb.review.history.session import HistorySession
from vibenb.store import files, history, ids
from vibenb.store.history import CasePoint, CheckPoint, Setup, SuiteDetails, SuiteSummary, Summary
from vibenb.store.root import Store
from vibenb.values import digest


def fill(folder, runs, cases):
    """A few cases fail at random, so that hardly two runs are alike."""
    store, rng = Store(folder), random.Random(runs)
    store.create()
    for number in range(runs):
        failing = set(rng.sample(range(cases), rng.randrange(cases // 10))) if number else set()
        statuses = ["failed" if case in failing else "passed" for case in range(cases)]
        points = [
            CasePoint(
                f"case-{case}", "", status, [CheckPoint("contains", status, int(status == "passed"), 1)]
            )
            for case, status in enumerate(statuses)
        ]
        prompt, counts = f"Version {number // 150}", dict(Counter(statuses))
        suite = SuiteSummary(
            id="desk",
            target="openai:model",
            prompt=digest(prompt),
            cases=counts,
            checks=counts,
            passes=counts["passed"],
            judged=cases,
            credit=counts["passed"],
            setup=Setup(runs="1"),
            cost=rng.uniform(0.02, 0.03),
            latency=rng.uniform(0.5, 0.7),
            inputs="same",
            verdicts=digest(statuses),
        )
        started = dt.datetime(2026, 1, 1, tzinfo=dt.UTC) + dt.timedelta(hours=number)
        summary = Summary(
            format=files.FORMAT, id=ids.new_id(started), started=started, door="cli", suites=[suite]
        )
        history.write(store, summary, [SuiteDetails(points, prompt)])


def spent():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(folder):
    def cli(*words):
        command = [Path(sys.executable).with_name("nbvibe"), "history", *words]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    for name, work in {
        "nbvibe history, whole process": cli,
        "nbvibe history --json": lambda: cli("--json"),
        "nbvibe history show": lambda: cli("show", "--case", "case-7"),
        "history().runs": lambda: vibenb.history(folder=folder).runs,
        "history().cases": lambda: vibenb.history(folder=folder).cases,
        "history().heat_map()": lambda: vibenb.history(folder=folder).heat_map(),
        "the view, at its first 100 runs": lambda: HistorySession([Store(folder)]).view(),
        "the view, of all runs": lambda: HistorySession([Store(folder)], last=10_000).view(),
    }.items():
        times = []
        for _ in range(3):
            start = spent()
            work()
            times.append(spent() - start)
        print(f"  {name:<32}{min(times):.2f}")


if __name__ == "__main__":
    for runs, cases in ((200, 50), (2000, 50), (40, 10_000)):
        with tempfile.TemporaryDirectory() as name:
            fill(Path(name), runs, cases)
            print(f"{runs:,} runs of {cases:,} cases")
            measure(Path(name))
