"""The runner's peak memory against the size of its outputs."""

import json

from benchmarks.invoices import project, size
from benchmarks.measure import NBVIBE, once


def main() -> None:
    print("| 2,000 outputs of | Peak memory of `run` |\n|---|--:|")
    for length in (500, 50_000, 500_000):
        with project(size("2000")) as folder:
            (folder / "job.py").write_text(
                f"async def extract(ctx): return 'ok' + ctx.input.ljust({length}, 'x')"
            )
            suite = {"id": "job", "function": "job.py:extract", "cases_file": "cases.csv"}
            tests = [suite | {"expect": [{"type": "contains", "value": "ok"}]}]
            (folder / "vibenb.yaml").write_text(json.dumps({"tests": tests}))
            print(f"| {length:,} bytes | {once([NBVIBE, 'run'], folder).mebibytes:.0f} MiB |", flush=True)


if __name__ == "__main__":
    main()
