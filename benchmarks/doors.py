"""Each feature through the CLI and through Python, at sizes ten times apart, and memory against output size.

The suite is a function that returns an invoice, held to goldens; its second version changes three things.
"""

import argparse
import contextlib
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from measure import NBVIBE, once

import vibenb

JOB = """
import os
async def extract(ctx):
    n, changed = int(ctx.input), os.environ.get("CHANGED") or ctx.vars.get("changed")
    lines = [{"sku": f"S{n}-{k}", "quantity": k + 1, "price": 9.5 + k} for k in range(int(os.environ.get("LINES", 3)))]
    if changed and n % 3 == 0:
        lines[1]["quantity"] = 0
    invoice = {"number": f"INV-{n}", "currency": "USD" if changed else "$", "lines": lines}
    return invoice | ({"tax": 0.2} if changed and n % 5 == 0 else {})
"""
CHANGED = {"CHANGED": "1"}


@contextlib.contextmanager
def project(cases: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "job.py").write_text(JOB)
        (folder / "cases.csv").write_text("id,input\n" + "".join(f"case-{n},{n}\n" for n in range(cases)))
        (folder / "vibenb.yaml").write_text(
            "tests: [{id: job, function: job.py:extract, cases_file: cases.csv}]"
        )
        yield folder


def through_cli(cases: int, lines: int = 3) -> dict[str, float]:
    times = {}
    with project(cases) as folder:

        def timed(command: str, code: int = 0, env: dict[str, str] | None = None, name: str = "") -> str:
            took = once([NBVIBE, *command.split()], folder, {"LINES": str(lines)} | (env or {}), code)
            times[name or f"`{command}`"] = took.seconds
            return took.printed

        timed("run", 1, name="`run`, no goldens")
        timed("bless --all")
        timed("run", name="`run`, all pass")
        timed("run --record")
        timed("run --replay")
        timed("baseline approve")
        timed("sweep -v changed=1", 1)
        timed("compare --variant old --variant new:changed=1", 1, name="`compare`, two variants")
        timed("run", 1, CHANGED, name="`run`, all fail")
        timed("status")
        timed("report")
        for name in ("json", "junit", "markdown", "html"):
            timed(f"report -o {name}")
        timed("eval case-0", 1, CHANGED)
        timed("bless case-0")
        timed("undo")
        timed("run", 1, CHANGED, name="`run`, all fail")
        group = vibenb.open_run(folder=folder).groups()[0].id
        timed(f"merge --accept {group}", name="`merge --accept`, the largest group")
        timed("history")
    return times


def through_python(cases: int) -> dict[str, float]:
    times = {}

    def timed(name: str, action: Callable[[], object]):
        started = time.perf_counter()
        result = action()
        times[f"`{name}`"] = time.perf_counter() - started
        return result

    with project(cases) as folder:
        suite = vibenb.Suite("job", function="job.py:extract", cases="cases.csv", folder=folder)
        timed("Run.bless()", suite.run().bless)
        os.environ.update(CHANGED)
        run = timed("Suite.run()", suite.run)
        del os.environ["CHANGED"]
        timed("open_run()", lambda: vibenb.open_run(folder=folder))
        timed("Run.to_pandas()", run.to_pandas)
        timed("Run.bless(case)", lambda: run.bless("case-1"))
        groups = timed("Run.groups()", run.groups)
        timed("Run.accept(*groups)", lambda: run.accept(*groups))
        assert run.passed
    return times


def memory() -> None:
    print("\n| 2,000 outputs of | Peak memory of `run` |\n|---|--:|")
    for size in (500, 50_000, 500_000):
        with project(2000) as folder:
            (folder / "job.py").write_text(
                f"async def extract(ctx): return 'ok' + ctx.input.ljust({size}, 'x')"
            )
            suite = {"id": "job", "function": "job.py:extract", "cases_file": "cases.csv"}
            tests = [suite | {"expect": [{"type": "contains", "value": "ok"}]}]
            (folder / "vibenb.yaml").write_text(json.dumps({"tests": tests}))
            print(f"| {size:,} bytes | {once([NBVIBE, 'run'], folder).mebibytes:.0f} MiB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10, 1000, 10_000, 100_000])
    sizes = parser.parse_args().sizes
    memory()  # First, since a child's peak counts the memory of the process that forked it.
    through_python(2)  # Loads the modules.
    columns = [through_cli(size) | through_python(size) for size in sizes]
    large = through_cli(1, lines=100_000)
    print(
        f"\n| Seconds | {' | '.join(f'{size:,} cases' for size in sizes)} | Worst growth | One 5 MB output |"
    )
    print("|---" + "|--:" * (len(sizes) + 2) + "|")
    for name in columns[0]:
        steps = pairwise(zip(sizes, (column[name] for column in columns), strict=True))
        growth = max(
            (after / before for (few, before), (many, after) in steps if many == 10 * few), default=0
        )
        cells = [*(f"{column[name]:.2f}" for column in columns), f"{growth:.1f}x"]
        print(f"| {name} | {' | '.join(cells)} | {f'{large[name]:.2f}' if name in large else ''} |")


if __name__ == "__main__":
    main()
