"""vibenb beside pydantic-evals on one loopback mock: whole processes, taking turns, the median of several runs.

Each is installed as a user would install it, in a new environment of its own, at the locked versions and with its
bytecode compiled. Neither is timed among the development packages, which slow the imports of both. vibenb stores every
answer and prices every call; the peer does neither. The mock gives every case the same reply and, without
--varied, the same token counts.
Exits 1 if vibenb is under 5x on load A or 3x on load C, or over 1.25x the ideal on load B.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import Took, median, once
from tests.support.project import Scratch

HERE = Path(__file__).resolve().parent
SCHEMA = {
    "type": "object",
    "required": ["number", "total"],
    "properties": {"number": {"type": "string"}, "total": {"type": "number"}},
}
CHECKS = [
    {"type": "contains", "value": "EUR"},
    {"type": "regex", "value": r"INV-\d{4}"},
    {"type": "json_schema", "schema": SCHEMA},
]
WITH_KERNEL = "notebook that needs its kernel"
IN_KERNEL = """
import time
began = time.perf_counter()
from jupyter_client.manager import run_kernel
with run_kernel() as kernel:
    kernel.execute_interactive("%load_ext vibenb")
    started = time.perf_counter()
    kernel.execute_interactive(open("cell.txt").read(), output_hook=lambda message: None)
    cell = time.perf_counter() - started
    kernel.execute_interactive("print(run.counts['passed'], 'passed')")
print(cell, "seconds in the cell,", time.perf_counter() - began - cell, "seconds around it")
"""


class Load(NamedTuple):
    name: str
    cases: int
    in_flight: int
    latency_ms: int = 0
    percent_throttled: int = 0


LOADS = [
    Load("A: 2,000 cases, no latency, 50 in flight", 2000, 50),
    Load("B: 1,000 cases, 200 ms, 100 in flight (ideal 2.0 s)", 1000, 100, 200),
    Load("5,000 cases, 200 ms, 500 in flight (ideal 2.0 s)", 5000, 500, 200),
    Load("C: one case", 1, 1),
    Load("200 cases, 20 in flight, 30% get 429", 200, 20, 0, 30),
]


def prepare(folder: Path, load: Load, port: int) -> dict[str, str]:
    rows = (
        {"id": f"case-{n}", "input": f"Invoice {n} from Acme, 118.50 EUR, due in 30 days."}
        for n in range(load.cases)
    )
    (folder / "cases.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    suite = {"model": "gpt-6-luna", "prompt": "Extract the invoice as JSON.", "cases_file": "cases.jsonl"}
    suite |= {"concurrency": load.in_flight, "expect": CHECKS}
    (folder / "vibenb.yaml").write_text(json.dumps({"tests": [{"id": "load", **suite}]}))
    cell = f"%%vibecheck load --yes --out run\n{json.dumps(suite)}"
    (folder / "cell.txt").write_text(cell.replace("--yes", "--yes --fresh"))
    Scratch(folder).notebook("load.ipynb", cell)
    # A cell whose cases are a name in the notebook needs the kernel.
    own = {key: value for key, value in suite.items() if key != "cases_file"} | {"cases_from": "rows"}
    reading = "import json\nrows = [json.loads(line) for line in open('cases.jsonl')]"
    Scratch(folder).notebook(
        "kernel.ipynb", "%load_ext vibenb", reading, f"%%vibecheck load\n{json.dumps(own)}"
    )
    address = f"http://127.0.0.1:{port}/{load.latency_ms}/{load.percent_throttled}/v1"
    return {"OPENAI_BASE_URL": address, "OPENAI_API_KEY": "benchmark-key", "NO_PROXY": "127.0.0.1"}


def passed(took: Took) -> int:
    return int(re.findall(r"([\d,]+) passed", took.printed)[-1].replace(",", ""))


def install(folder: Path, *packages: object) -> Path:
    """Gives the Python of a new environment that has these."""
    uv, python = Path(sys.executable).with_name("uv"), folder / "bin" / "python"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    options = [
        "--quiet",
        "--compile-bytecode",
        "--python",
        python,
        "--constraint",
        HERE.parent / "requirements.lock",
    ]
    subprocess.run([uv, "pip", "install", *options, *packages], check=True)
    return python


def compare(load: Load, port: int, ours: Path, peer: Path, repeats: int) -> dict[str, Took]:
    nbvibe = ours.with_name("nbvibe")
    commands = {"peer": [peer, HERE / "peer.py"], "suite file": [nbvibe, "run", "vibenb.yaml"]}
    if load is LOADS[0]:
        commands |= {"notebook": [nbvibe, "run", "load.ipynb"], "magic": [ours, "-c", IN_KERNEL]}
        commands[WITH_KERNEL] = [nbvibe, "run", "kernel.ipynb"]
    if load.cases == 1:
        commands["--help"] = [nbvibe, "--help"]
    runs: dict[str, list[Took]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as scratch:
        env = prepare(Path(scratch), load, port)
        for _ in range(repeats):
            for name, command in commands.items():
                took = once(command, Path(scratch), env)
                if name == "magic":
                    cell, start = map(float, re.findall(r"([\d.]+) seconds", took.printed))
                    took = took._replace(seconds=cell)
                elif name == WITH_KERNEL:
                    aside = took._replace(seconds=took.seconds - start)
                    runs.setdefault(f"{name}, less a kernel's start and stop", []).append(aside)
                assert name in ("peer", "--help") or passed(took) == load.cases, took.printed
                runs[name].append(took)
    return {name: median(each) for name, each in runs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--varied", action="store_true", help="give each reply other token counts")
    parser.add_argument("only", nargs="*", help="the start of a load's name")
    given = parser.parse_args()
    with (
        subprocess.Popen(
            [sys.executable, HERE / "mock.py", *["--varied"] * given.varied],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as mock,
        tempfile.TemporaryDirectory() as environment,
    ):
        port, missed = int(mock.stdout.readline()), []
        pythons = (
            install(Path(environment, "ours"), "--reinstall-package", "vibenb", HERE.parent),
            install(Path(environment, "peer"), "pydantic-evals", "openai", "jsonschema"),
        )
        compare(LOADS[3], port, *pythons, 1)  # Warms the file cache.
        print("| Load | vibenb | pydantic-evals | Ratio |\n|---|---|---|---|")
        for load in (load for load in LOADS if load.name.startswith(tuple(given.only) or "")):
            results = compare(load, port, *pythons, given.repeats)
            peer, ours = results.pop("peer"), results.pop("suite file")
            lost = f", {load.cases - passed(peer)} cases lost" * (passed(peer) < load.cases)
            cells = [f"{took.seconds:.2f} s, {took.mebibytes:.0f} MiB" for took in (ours, peer)]
            most = {"A": peer.seconds / 5, "B": 2.0 * 1.25, "C": peer.seconds / 3}.get(load.name[0])
            if most and ours.seconds > most:
                missed.append(f"Load {load.name[0]} took over {most:.2f} s.")
            print(
                f"| {load.name} | {cells[0]} | {cells[1]}{lost} | {peer.seconds / ours.seconds:.1f}x |",
                flush=True,
            )
            for name, took in results.items():
                whole, of = (peer, "the peer's") if name == "--help" else (ours, "the suite file's")
                print(
                    f"| {load.name[0]}, {name} | {took.seconds:.2f} s | | {took.seconds / whole.seconds:.2f} of {of} |"
                )
    if missed:
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
