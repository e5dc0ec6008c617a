"""Processor time and peak memory of a prompt over a folder of scans of 5 MB: `python -m benchmarks.scans 50 500`."""

import io
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from benchmarks.measure import NBVIBE, once

SUITE = """
tests:
  - id: scans
    model: gpt-6-luna
    cases_file: scans
    input: Extract the total.
    expect: [{type: contains, value: INV}]
"""
REVIEW = """
from pathlib import Path
from vibenb.actions.runs import stored_runs
from vibenb.review.session import Session
from vibenb.store.root import Store

session = Session(stored_runs.latest([Store.near(Path.cwd())]))
session.answer({"ask": "view"})["result"]
(file,) = session.answer({"ask": "case", "case": 0})["result"]["files"]
assert session.answer({"ask": "scan", "digest": file["digest"], "width": 800})["result"]["source"]
"""
WORK = {
    "First run": [NBVIBE, "run"],
    "Rerun with reuse": [NBVIBE, "run", "--cached"],
    "Open the review, and draw a scan": [sys.executable, "-c", REVIEW],
    "HTML report": [NBVIBE, "report", "-o", "html=report.html"],
}


def draw(folder: Path, count: int) -> None:
    """Noise, which does not compress. The bytes after its end make each a file of its own."""
    noise = Image.frombytes("L", (2000, 2500), random.randbytes(5_000_000))
    noise.save(saved := io.BytesIO(), "PNG", compress_level=0)
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.png").write_bytes(saved.getvalue() + str(number).encode())
    time.sleep(2)  # A file that was only just written is hashed each time.


def processor_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    print("| Scans | Work | Processor seconds | Peak memory |\n|--:|---|--:|--:|")
    command = [sys.executable, "-m", "benchmarks.mock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as mock:
        address = f"http://127.0.0.1:{int(mock.stdout.readline())}/0/0/v1"
        for count in map(int, sys.argv[1:] or (50, 500)):
            with tempfile.TemporaryDirectory() as name:
                draw(Path(name, "scans"), count)
                Path(name, "vibenb.yaml").write_text(SUITE)
                for work, command in WORK.items():
                    before = processor_seconds()
                    took = once(command, Path(name), {"OPENAI_BASE_URL": address, "OPENAI_API_KEY": "none"})
                    seconds = processor_seconds() - before
                    print(f"| {count} | {work} | {seconds:.2f} | {took.mebibytes:,.0f} MiB |", flush=True)


if __name__ == "__main__":
    main()
