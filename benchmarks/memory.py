"""Peak memory of a run and of bulk edits, for as many outputs of as many bytes as are asked for."""

import argparse
import json

from benchmarks.invoices import CHANGED, project, size
from benchmarks.measure import NBVIBE, once

JOB = """
import os

async def extract(ctx):
    return {{"version": os.environ.get("CHANGED", "0"), "text": "ok" + ctx.input.ljust({length}, "x")}}
"""
COMMANDS = {
    "`run`": ("run", {}, 1),
    "`bless --all`, new goldens": ("bless --all", {}, 0),
    "`run -o json=FILE`": ("run -o json=out.json", CHANGED, 1),
    "`bless --all`, replacing them": ("bless --all", {}, 0),
    "`undo`": ("undo", {}, 0),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="*", default=["2000x100000", "40x5000000"], metavar="OUTPUTSxBYTES")
    loads = parser.parse_args().loads
    print(f"| Outputs | {' | '.join(COMMANDS)} |\n|---|{'--:|' * len(COMMANDS)}")
    for outputs, length in (map(int, load.split("x")) for load in loads):
        with project(size(str(outputs))) as folder:
            (folder / "job.py").write_text(JOB.format(length=length))
            suite = {"id": "job", "function": "job.py:extract", "cases_file": "cases.csv"}
            tests = [suite | {"expect": [{"type": "contains", "value": "ok"}, {"type": "golden"}]}]
            (folder / "vibenb.yaml").write_text(json.dumps({"tests": tests}))
            took = [
                once([NBVIBE, *words.split()], folder, env, code) for words, env, code in COMMANDS.values()
            ]
            peaks = " | ".join(f"{each.mebibytes:,.0f} MiB" for each in took)
            print(f"| {outputs:,} of {length:,} bytes | {peaks} |", flush=True)


if __name__ == "__main__":
    main()
