"""Running, blessing, grouping, accepting and undoing in bulk, beside another checkout if one is given."""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.invoices import CHANGED, project, size
from benchmarks.measure import NBVIBE, once, settle

HERE = Path(__file__).parents[1]


def timed(times: dict[str, float], name: str, action: Callable[[], object], clock=time.perf_counter):
    settle()
    started = clock()
    result = action()
    times[name] = clock() - started
    return result


def measure(row: str, cases: int) -> dict[str, float]:
    """In a process that imports the checkout under test."""
    import vibenb

    times: dict[str, float] = {}
    with project(size(str(cases))) as folder:
        suite = vibenb.Suite("job", function="job.py:extract", cases="cases.csv", folder=folder)
        if row == "run":
            run = timed(times, "A run with no goldens (processor)", suite.run, time.process_time)
            timed(times, "Blessing it (processor)", run.bless, time.process_time)
            assert timed(times, "A run that passes (processor)", suite.run, time.process_time).passed
            os.environ.update(CHANGED)
            timed(times, "A run that fails (processor)", suite.run, time.process_time)
            return times
        suite.run().bless()
        os.environ.update(CHANGED)
        run = suite.run()
        group = timed(times, "`Run.groups()`", run.groups)[0]
        if row == "accept":
            assert len(timed(times, "`Run.accept(group)`", lambda: run.accept(group)).written) == cases
            timed(times, "`Run.undo()`", run.undo)
        elif row == "terminal":
            timed(
                times,
                "`nbvibe merge --accept`",
                lambda: once([NBVIBE, "merge", "--accept", group.id], folder),
            )
            timed(times, "`nbvibe undo`", lambda: once([NBVIBE, "undo"], folder))
        assert vibenb.open_run(folder=folder).counts == {"failed": cases}
    return times


def of_checkout(checkout: Path, row: str, cases: int) -> dict[str, float]:
    """This script's own helpers come first on the path, and then the other checkout's package."""
    code = (
        f"import json, sys; sys.path.insert(0, {str(HERE)!r}); from benchmarks import bulk; del sys.path[0]; "
        f"print(json.dumps(bulk.measure({row!r}, {cases})))"
    )
    took = once([sys.executable, "-P", "-c", code], HERE, {"PYTHONPATH": str(checkout.resolve())})
    return json.loads(took.printed.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("row", choices=["run", "groups", "accept", "terminal"])
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    given = parser.parse_args()
    ours = of_checkout(HERE, given.row, given.cases)
    theirs = of_checkout(given.against, given.row, given.cases) if given.against else {}
    print(f"| {given.cases:,} cases | Seconds |" + f" {given.against} | Ratio |" * bool(theirs))
    print("|---|--:|" + "--:|--:|" * bool(theirs))
    for name, seconds in ours.items():
        beside = f" {theirs[name]:.2f} | {seconds / theirs[name]:.2f} |" if theirs else ""
        print(f"| {name} | {seconds:.2f} |{beside}")


if __name__ == "__main__":
    main()
