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
TOLERANT = {"kind": "set", "numeric_tolerance": 0.01, "min_similarity": 0.8}
WORDS = ["order", "refund", "parcel", "late", "broken", "invoice", "account", "card", "address", "delivery"]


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
            ("`--record`", "run --record", [], 0),
            ("`--replay`", "run --replay", [], 0),
            ("`--dry-run`", "run --dry-run", [], 0),
            ("With five cases edited, and failing", "run", [f"2{number}" for number in range(5)], 1),
        ):
            write(folder, [*others, *inputs[len(others) :]])
            once([NBVIBE, *words.split()], folder, code=code)
            print(f"| {name} | {committed(folder):,} |", flush=True)


def memory(cases: int) -> None:
    print(f"| {cases:,} cases | Peak | Of `run` |\n|---|--:|--:|")
    with project(size("1")) as folder:
        write(folder, [f"1{number}" for number in range(cases)])
        peaks: list[float] = []
        for words in ("run", "report -o json", f"{COMPARE} -o json"):
            peaks.append(peak := once([NBVIBE, *words.split()], folder).mebibytes)
            name = words.replace(COMPARE, "compare")
            print(f"| `{name}` | {peak:,.0f} MiB | {peak / peaks[0]:.2f}x |", flush=True)


def tolerated(items: int) -> None:
    print(f"| Shuffled, and all tolerated but one | {items // 10:,} items | {items:,} items |\n|---|--:|--:|")
    rng = random.Random(0)

    def record(fields: int):
        golden = {f"f{n}": rng.uniform(1, 100) for n in range(fields)}
        return golden, {name: value * rng.uniform(0.99, 1.01) for name, value in golden.items()}

    def sentence():
        golden = " ".join(rng.choices(WORDS, k=9))
        return golden, golden.replace(" ", "-", 2)

    for name, pair in (
        ("One number, within 1%", lambda: record(1)),
        ("Records of four", lambda: record(4)),
        ("Sentences, 80% alike", sentence),
    ):
        times = []
        for length in (items // 10, items):
            golden, output = map(list, zip(*(pair() for _ in range(length)), strict=True))
            rng.shuffle(output)
            started = time.process_time()
            found = diff(golden, output[1:], rules={"$": TOLERANT})
            times.append(f"{time.process_time() - started:.2f} s")
            assert len(found.differences) == 1
        print(f"| {name} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    parts = {"git": (in_git, 10_000), "reports": (memory, 100_000), "lists": (tolerated, 10_000)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("size", nargs="?", type=int, help="cases or items")
    given = parser.parse_args()
    measure, usual = parts[given.part]
    measure(given.size or usual)
