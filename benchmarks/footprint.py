"""What a run leaves in git, the memory of reports, and unordered lists under a tolerance."""

import argparse
import json
import random
import subprocess
import time
from pathlib import Path

from benchmarks.invoices import project, size
from benchmarks.measure import NBVIBE, once
from vibenb.diffing import diff

SUITE = {"id": "job", "function": "job.py:extract", "cases_file": "cases.csv", "variables": {"changed": ""}}
CHECKED = json.dumps({"tests": [SUITE | {"expect": [{"type": "contains", "value": "INV-1"}]}]})
COMPARE = "compare --variant a --variant b:changed=1"


def write(folder: Path, inputs: list[str]) -> None:
    """A case passes if its input starts with 1. Its id is made from the input, and so does not compress."""
    (folder / "vibenb.yaml").write_text(CHECKED)
    (folder / "cases.csv").write_text("input\n" + "".join(f"{each}\n" for each in inputs))


def committed(folder: Path) -> int:
    """Commit the store, and give the bytes that this added."""

    def git(words: str) -> list[str]:
        command = ["git", "-c", "user.name=x", "-c", "user.email=x@example.com", *words.split()]
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.split()

    git("init")
    added = sum((folder / name).stat().st_size for name in git("ls-files -mo --exclude-standard .vibenb"))
    git("add -A")
    git("commit --allow-empty -m Run")
    return added


def in_git(cases: int) -> None:
    print(f"| {cases:,} cases | Bytes to commit |\n|---|--:|")
    inputs = [f"1{number}" for number in range(cases)]
    with project(size("1")) as folder:
        for name, words, others, code in (
            ("A first `eval`", "eval 17-", [], 0),
            ("The first run", "run", [], 0),
            ("One more run", "run", [], 0),
            ("With five cases edited, and failing", "run", [f"2{number}" for number in range(5)], 1),
        ):
            write(folder, [*others, *inputs[len(others) :]])
            once([NBVIBE, *words.split()], folder, code=code)
            print(f"| {name} | {committed(folder):,} |", flush=True)


def memory(cases: int) -> None:
    print(f"\n| {cases:,} cases | Peak | Of `run` |\n|---|--:|--:|")
    with project(size("1")) as folder:
        write(folder, [f"1{number}" for number in range(cases)])
        peaks: list[float] = []
        for words in ("run", "report -o json", f"{COMPARE} -o json"):
            peaks.append(peak := once([NBVIBE, *words.split()], folder).mebibytes)
            name = words.replace(COMPARE, "compare")
            print(f"| `{name}` | {peak:,.0f} MiB | {peak / peaks[0]:.2f}x |", flush=True)


def tolerated() -> None:
    print("\n| Shuffled, and all within 1%, but for one | 1,000 items | 10,000 items |\n|---|--:|--:|")
    for fields in (1, 2, 4):
        times = []
        for items in (1000, 10_000):
            rng = random.Random(0)
            golden = [{f"f{n}": rng.uniform(1, 100) for n in range(fields)} for _ in range(items)]
            output = [{name: v * rng.uniform(0.99, 1.01) for name, v in each.items()} for each in golden[1:]]
            rng.shuffle(output)
            started = time.process_time()
            found = diff(golden, output, rules={"$": {"kind": "set", "numeric_tolerance": 0.01}})
            times.append(f"{time.process_time() - started:.2f} s")
            assert len(found.differences) == 1
        print(f"| Records of {fields} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?", type=int, default=10_000, help="for memory [default: 10000]")
    cases = parser.parse_args().cases
    in_git(10_000)
    memory(cases)
    tolerated()
