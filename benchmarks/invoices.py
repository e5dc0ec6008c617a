"""The suite that every door is timed on: a function that returns an invoice, held to goldens."""

import argparse
import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

JOB = """
import os

async def extract(ctx):
    n, changed = int(ctx.input), os.environ.get("CHANGED") or ctx.vars.get("changed")
    lines = [{"sku": f"S{n}-{k}", "quantity": k + 1, "price": 9.5 + k} for k in range(LINES)]
    if changed and n % 3 == 0:
        lines[1]["quantity"] = 0
    invoice = {"number": f"INV-{n}", "currency": "USD" if changed else "$", "lines": lines}
    if AS_TEXT:
        rows = ("We sent {quantity} boxes of {sku}, priced at {price}.".format(**line) for line in lines)
        return "\\n".join([f"Prices are in {invoice['currency']}.", *rows, f"Pay in {invoice['currency']}."])
    return invoice | ({"tax": 0.2} if changed and n % 5 == 0 else {})
"""
SUITE = "function: job.py:extract\ncases_file: cases.csv"
CHANGED = {"CHANGED": "1"}
"""With this in the environment, every case's currency changes, a third's quantity and a fifth's tax."""


class Size(NamedTuple):
    name: str
    cases: int
    lines: int = 3
    as_text: bool = False


_LARGE = {"json": Size("5 MB of JSON", 1, 100_000), "text": Size("5 MB of text", 1, 100_000, as_text=True)}


def size(word: str) -> Size:
    return _LARGE.get(word) or Size(f"{int(word):,} cases", int(word))


def sizes_asked(description: str | None) -> list[Size]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "sizes",
        nargs="*",
        type=size,
        default=[*map(size, ("10", "10000", "100000", *_LARGE))],
        help="a number of cases; or json or text, for one output of 5 MB",
    )
    return parser.parse_args().sizes


def write(folder: Path, size: Size) -> None:
    (folder / "job.py").write_text(f"{JOB}\nLINES, AS_TEXT = {size.lines}, {size.as_text}\n")
    (folder / "cases.csv").write_text("id,input\n" + "".join(f"case-{n},{n}\n" for n in range(size.cases)))
    (folder / "vibenb.yaml").write_text(f"tests: [{{id: job, {', '.join(SUITE.splitlines())}}}]")


@contextlib.contextmanager
def project(size: Size) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch), size)
        yield Path(scratch)
