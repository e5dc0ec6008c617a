"""Timing whole processes, and showing how times grow."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.invoices import Size

NBVIBE = str(Path(sys.executable).with_name("nbvibe"))
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Every installed program has its bytecode.


class Took(NamedTuple):
    seconds: float
    mebibytes: float
    printed: str


def once(command: list[object], folder: Path, env: dict[str, str] | None = None, code: int = 0) -> Took:
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            [*map(str, command)],
            cwd=folder,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(max(0, output.tell() - 4000))
        printed = output.read().decode(errors="replace")
    if process.returncode != code:
        sys.exit(f"{command} exited {process.returncode}:\n{printed}")
    return Took(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), printed)


def settle() -> None:
    """Write out what is pending. Files that have not reached the disk yet are much cheaper to replace, and only
    a small suite's would still be in that state."""
    os.sync()


def median(runs: list[Took]) -> Took:
    return Took(
        statistics.median(run.seconds for run in runs), max(run.mebibytes for run in runs), runs[-1].printed
    )


def print_growth(columns: dict[Size, dict[str, float]]) -> None:
    """A row for each measure. Growth is the worst step from one size to ten times as many cases."""
    steps = [(few, many) for few in columns for many in columns if many[1:] == (10 * few.cases, *few[2:])]
    print(f"\n| Seconds | {' | '.join(each.name for each in columns)} | Growth |")
    print("|---" + "|--:" * (len(columns) + 1) + "|")
    for name in max(columns.values(), key=len):
        cells = [f"{column[name]:.2f}" if name in column else "" for column in columns.values()]
        growths = [columns[many][name] / columns[few][name] for few, many in steps if name in columns[few]]
        print(f"| {name} | {' | '.join(cells)} | {f'{max(growths):.1f}x' if growths else ''} |", flush=True)
