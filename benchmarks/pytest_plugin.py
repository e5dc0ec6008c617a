"""What the plugin adds to pytest, in CPU seconds of all its processes: python -m benchmarks.pytest_plugin"""

import json
import os
import resource
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import once

PLUGIN = ["-p", "vibenb.pytest_plugin"]
XDIST = ["-p", "xdist.plugin", "-n2"]
ALONE = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
APP = """
def extract(number):
    return {"number": f"A-{number}", "lines": [{"sku": f"S{n}", "qty": n} for n in range(5)]}

def answer(ctx):
    return extract(ctx.input)
"""
TEST = """
import pytest
from app import extract

@pytest.mark.parametrize("number", range({size}))
def test_invoice(number, {fixture}):
    assert extract(number) == {wanted}
"""


def cpu(folder: Path, *arguments: str) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    once([sys.executable, "-m", "pytest", "-q", *arguments], folder, ALONE)
    return used() - before


def project(folder: Path, size: int) -> Path:
    """A hundred tests to a file."""
    (folder / ".git").mkdir(parents=True)
    (folder / "app.py").write_text(APP)
    for kind, fixture, wanted in (("plain", "", "extract(number)"), ("golden", "golden", "golden")):
        (folder / kind).mkdir()
        for number in range(max(size // 100, 1)):
            text = TEST.format(size=min(size, 100), fixture=fixture, wanted=wanted)
            (folder / kind / f"test_{kind}_{number}.py").write_text(text)
    cases = [{"id": f"invoice-{number}", "input": number} for number in range(size)]
    suite = {"id": "invoices", "function": "app.py:answer", "cases": cases}
    (folder / "vibenb.yaml").write_text(json.dumps({"tests": [suite]}))
    cpu(folder, *PLUGIN, "--vibenb", "--vibenb-bless")
    return folder


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = project(Path(scratch, "one"), 1)
        pairs = [(cpu(folder, "plain"), cpu(folder, "plain", *PLUGIN)) for _ in range(15)]
        without, loaded = (min(each) * 1000 for each in zip(*pairs, strict=True))
        print(f"One plain test, best of 15: {without:.0f} ms, and {loaded:.0f} ms with the plugin loaded.")

        folders = {size: project(Path(scratch, str(size)), size) for size in (200, 2000)}
        rows = {
            "Plain tests, no plugin": ["plain"],
            "Plain tests, plugin loaded": ["plain", *PLUGIN],
            "`== golden`": ["golden", *PLUGIN],
            "`--vibenb`": ["vibenb.yaml", "--vibenb", *PLUGIN],
        }
        print(f"\n| CPU seconds, {os.cpu_count()} cores | 200 | 2,000 | 200, `-n2` | 2,000, `-n2` |")
        print("|---|--:|--:|--:|--:|")
        for name, arguments in rows.items():
            times = [cpu(each, *arguments, *more) for more in ([], XDIST) for each in folders.values()]
            print(f"| {name} | {' | '.join(f'{each:.2f}' for each in times)} |", flush=True)


if __name__ == "__main__":
    main()
