"""Peak memory against the size of the outputs."""

import json

from benchmarks.invoices import project, size
from benchmarks.measure import NBVIBE, once


def main() -> None:
    print("| 2,000 outputs of | `run` | `run -o json=FILE` | `bless --all` |\n|---|--:|--:|--:|")
    for length in (500, 50_000, 500_000):
        with project(size("2000")) as folder:
            (folder / "job.py").write_text(
                f"async def extract(ctx): return 'ok' + ctx.input.ljust({length}, 'x')"
            )
            suite = {"id": "job", "function": "job.py:extract", "cases_file": "cases.csv"}
            tests = [suite | {"expect": [{"type": "contains", "value": "ok"}, {"type": "golden"}]}]
            (folder / "vibenb.yaml").write_text(json.dumps({"tests": tests}))
            commands = ("run", 1), ("run -o json=out.json", 1), ("bless --all", 0)
            peaks = [once([NBVIBE, *words.split()], folder, code=code).mebibytes for words, code in commands]
            print(f"| {length:,} bytes | {' | '.join(f'{peak:,.0f} MiB' for peak in peaks)} |", flush=True)


if __name__ == "__main__":
    main()
