"""Traces, replay, metrics, long answers and conversations through each door, at one size and at a tenth of it.

Times are of the processor, and leave out the model's, which is another process. A command is timed as a whole process,
a Python call with its modules loaded, and a cell or a widget's request in a real kernel, on its first use there.
Exits 1 if ten times the work takes over twelve times as long.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path

import vibenb
from benchmarks.invoices import Size
from benchmarks.measure import NBVIBE, once, print_growth
from benchmarks.workloads import WORKLOADS, Workload
from tests.support.kernel import Kernel

CHECKOUT = Path(__file__).resolve().parent.parent
NOTICEABLE = 0.1
"""Seconds. The growth of anything quicker is noise."""


def suite_of(work: Workload, edition: int) -> dict[str, object]:
    return work.suite | {"cases_file": "cases.jsonl", "variables": {"edition": edition}}


def save(folder: Path, work: Workload, edition: int) -> None:
    (folder / "vibenb.yaml").write_text(json.dumps({"tests": [{"id": "job", **suite_of(work, edition)}]}))


def through_cli(folder: Path, work: Workload) -> dict[str, float]:
    """It leaves goldens and a baseline of the first edition, and the suite at the second."""
    measured = timer(times := {}, lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))

    def timed(command: str, code: int = 0, note: str = "") -> None:
        took = measured(f"`{command}`{note}", once, [NBVIBE, *command.split()], folder, {}, code)
        if command.startswith("run"):
            times[f"`{command}`{note}: peak MiB"] = took.mebibytes

    save(folder, work, 1)
    if "gate" not in work.suite:
        timed("run --record" if work.calls_models else "run", 1, ", no goldens")
        timed("bless --all")
    if work.calls_models:
        timed("run --replay")
    timed("baseline approve")
    save(folder, work, 2)
    timed("run", 1, ", changed")
    for command in (
        "report",
        "report case-0",
        "report -o json=out.json",
        "report -o html=out.html",
        "status",
    ):
        timed(command)
    return times


def timer(times: dict[str, float], clock: Callable[[], float]) -> Callable[..., object]:
    def timed(name: str, action: Callable[..., object], *arguments: object):
        started = clock()
        result = action(*arguments)
        times[name] = clock() - started
        return result

    return timed


def through_python(folder: Path) -> dict[str, float]:
    timed = timer(times := {}, time.process_time)
    assert timed("`Suite.run()`", vibenb.Suite.load(folder).run).exit_code == 1
    run = timed("`open_run()`", lambda: vibenb.open_run(folder=folder))
    timed("`Run.trace(case)`", run.trace, "case-0")
    timed("`Run.diff(case)`", run.diff, "case-0")
    for name in ("metrics", "to_pandas", "groups"):
        timed(f"`Run.{name}()`", getattr(run, name))
    return times


def through_cell(folder: Path, work: Workload) -> dict[str, float]:
    with Kernel(folder, {}) as kernel:
        kernel.run("%load_ext vibenb\nimport time")
        timed = timer(times := {}, lambda: float(kernel.run("time.process_time()").printed))
        cell = f"%%vibecheck job --yes\n{json.dumps(suite_of(work, 2))}"
        executed = timed(
            "`%%vibecheck`, reusing answers", lambda: kernel.finish(kernel.start(cell), patience=600)
        )
        shown = (each["content"].get("data", {}) for each in executed.messages)
        widget = next(filter(None, (each.get("application/vnd.jupyter.widget-view+json") for each in shown)))

        def ask(name: str, request: str, **fields: object):
            return timed(f"Widget: {name}", kernel.ask, widget["model_id"], {"ask": request, **fields})[
                "result"
            ]

        view = ask("the list", "view")
        case = ask("a case", "case", case=(index := view["page"]["rows"][0]["index"]))
        ask("Metrics", "metrics")
        ask("Differences", "groups")
        place = {"case": index, "repeat": 0, "stamp": case["stamp"], "state": view["state"]}
        ask("Bless", "bless", **place, confirmed=True)
        ask("the list after that", "view")
    return times


def list_cases(folder: Path, work: Workload, size: int) -> None:
    rows = (json.dumps({"id": f"case-{n}", **case}) + "\n" for n, case in enumerate(work.cases(size)))
    (folder / "cases.jsonl").write_text("".join(rows))


def through_doors(work: Workload, size: int, aside: Executor) -> dict[str, float]:
    """What takes memory is done `aside`, since a command's peak starts from that of the process that starts it."""
    with tempfile.TemporaryDirectory() as scratch:
        aside.submit(list_cases, folder := Path(scratch), work, size).result()
        times = through_cli(folder, work) | aside.submit(through_python, folder).result()
        return times | aside.submit(through_cell, folder, work).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    given, missed = parser.parse_args(), []
    command = [sys.executable, "-m", "benchmarks.workloads"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as model,
        ProcessPoolExecutor(1) as aside,
    ):
        address = f"http://127.0.0.1:{int(model.stdout.readline())}/0/0/v1"
        os.environ.update(OPENAI_BASE_URL=address, OPENAI_API_KEY="benchmark-key", NO_PROXY="127.0.0.1")
        os.environ["PYTHONPATH"] = str(CHECKOUT)
        through_doors(WORKLOADS["agents"], 2, aside)  # Loads the modules, and writes their bytecode.
        for name in given.only or WORKLOADS:
            work = WORKLOADS[name]
            sizes = (round(work.size * given.scale / 10) * times for times in (1, 10))
            columns = {
                Size(f"{size:,} {work.unit}", size): through_doors(work, size, aside) for size in sizes
            }
            print_growth(columns)
            few, many = columns.values()
            missed += [f"{name}, {row}" for row in few if many[row] > max(12 * few[row], NOTICEABLE)]
    if missed:
        sys.exit("\n".join(["These grew more than twelvefold:", *missed]))


if __name__ == "__main__":
    main()
