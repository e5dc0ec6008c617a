"""Running, blessing, grouping, accepting and undoing in bulk, beside another checkout if one is given."""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.invoices import CHANGED, project, size
from benchmarks.measure import once, settle

HERE = Path(__file__).parents[1]


def measure(cases: int) -> dict[str, tuple[float, float]]:
    """Seconds on the clock and of the processor, in a process that imports the checkout under test."""
    import vibenb

    times = {}

    def timed(name: str, action: Callable[[], object]):
        settle()
        clock, processor = time.perf_counter(), time.process_time()
        result = action()
        times[name] = time.perf_counter() - clock, time.process_time() - processor
        return result

    with project(size(str(cases))) as folder:
        suite = vibenb.Suite("job", function="job.py:extract", cases="cases.csv", folder=folder)
        timed("`Run.bless()`, new goldens", suite.run().bless)
        os.environ.update(CHANGED)
        run = timed("`Suite.run()`, all differ", suite.run)
        group = timed("`Run.groups()`", run.groups)[0]
        assert len(timed("`Run.accept(group)`", lambda: run.accept(group)).written) == cases
        timed("`Run.undo()`", run.undo)
        assert vibenb.open_run(folder=folder).counts == {"failed": cases}
    return times


def of_checkout(checkout: Path, cases: int) -> dict[str, list[float]]:
    """This script's own helpers come first on the path, and then the other checkout's package."""
    code = (
        f"import json, sys; sys.path.insert(0, {str(HERE)!r}); from benchmarks import bulk; del sys.path[0]; "
        f"print(json.dumps(bulk.measure({cases})))"
    )
    took = once([sys.executable, "-P", "-c", code], HERE, {"PYTHONPATH": str(checkout.resolve())})
    return json.loads(took.printed.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?", type=int, default=10_000)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    given = parser.parse_args()
    ours = of_checkout(HERE, given.cases)
    theirs = of_checkout(given.against, given.cases) if given.against else {}
    beside = f" {given.against} | Ratio |" * bool(theirs)
    print(f"| {given.cases:,} cases | Seconds (processor) |{beside}\n|---|--:|" + "--:|--:|" * bool(theirs))
    for name, own in ours.items():
        other = theirs.get(name)
        cells = [own, other, (own[0] / other[0], own[1] / other[1])] if other else [own]
        print(f"| {name} | {' | '.join(f'{clock:.2f} ({processor:.2f})' for clock, processor in cells)} |")


if __name__ == "__main__":
    main()
