"""Each feature through the CLI, Python and the line magics, on small and large inputs."""

import os
import time
from collections.abc import Callable

import vibenb
from benchmarks.invoices import CHANGED, SUITE, Size, project, size, sizes_asked
from benchmarks.measure import NBVIBE, once, print_growth, settle
from tests.support.kernel import Kernel


def through_cli(size: Size) -> dict[str, float]:
    times = {}
    with project(size) as folder:

        def timed(command: str, code: int = 0, env: dict[str, str] | None = None, name: str = "") -> str:
            settle()
            took = once([NBVIBE, *command.split()], folder, env, code)
            times[name or f"`{command}`"] = took.seconds
            return took.printed

        timed("run", 1, name="`run`, no goldens")
        timed("bless --all")
        timed("run", name="`run`, all pass")
        timed("run --record")
        timed("run --replay")
        timed("baseline approve")
        timed("sweep -v changed=1", 1)
        timed("compare --variant old --variant new:changed=1", 1, name="`compare`, two variants")
        timed("run", 1, CHANGED, name="`run`, all fail")
        timed("status")
        timed("report")
        for name in ("json", "junit", "markdown", "html"):
            timed(f"report -o {name}")
        timed("eval case-0", 1, CHANGED)
        timed("bless case-0")
        timed("undo")
        timed("run", 1, CHANGED, name="`run`, all fail")
        group = vibenb.open_run(folder=folder).groups()[0].id
        timed(f"merge --accept {group}", name="`merge --accept`, the largest group")
        timed("history")
    return times


def through_python(size: Size) -> dict[str, float]:
    times = {}

    def timed(name: str, action: Callable[[], object]):
        settle()
        started = time.perf_counter()
        result = action()
        times[f"`{name}`"] = time.perf_counter() - started
        return result

    with project(size) as folder:
        suite = vibenb.Suite("job", function="job.py:extract", cases="cases.csv", folder=folder)
        timed("Run.bless()", suite.run().bless)
        os.environ.update(CHANGED)
        run = timed("Suite.run()", suite.run)
        del os.environ["CHANGED"]
        timed("open_run()", lambda: vibenb.open_run(folder=folder))
        timed("Run.to_pandas()", run.to_pandas)
        timed("Run.bless(case)", lambda: run.bless("case-0"))
        timed("Run.undo()", run.undo)
        groups = timed("Run.groups()", run.groups)
        timed("Run.accept(*groups)", lambda: run.accept(*groups))
        assert run.passed
    return times


def through_magics(size: Size) -> dict[str, float]:
    """From the request to the kernel until it is idle again. Each is the first use of its modules there."""
    times = {}
    with project(size) as folder, Kernel(folder, {}) as kernel:

        def timed(name: str, source: str, shows: str) -> None:
            started = time.perf_counter()
            executed = kernel.finish(kernel.start(source), patience=600)
            times[name] = time.perf_counter() - started
            assert shows in executed.printed + executed.html, executed

        def line(words: str, shows: str) -> None:
            timed(f"`%vibecheck {words.split()[0]}`", f"%vibecheck {words}", shows)

        kernel.run("%load_ext vibenb")
        timed("`%%vibecheck`, no goldens", f"%%vibecheck job --yes --out old\n{SUITE}", "unreviewed")
        kernel.finish(kernel.start(f"old.bless(); import os; os.environ.update({CHANGED})"), patience=600)
        timed("`%%vibecheck`, all fail", f"%%vibecheck job --yes --out new\n{SUITE}", "failed")
        line("review", "failed")
        line("compare " + kernel.run("print(old.id, new.id)").printed, "Pass rate")
        line("history", "job")
        line("status", "to review")
        line("changes", "change")
        line("sweep --yes -v changed=1", "failed")
    return times


def main() -> None:
    sizes = sizes_asked(__doc__)
    through_python(size("2"))  # Loads the modules.
    print_growth({each: through_cli(each) | through_python(each) | through_magics(each) for each in sizes})


if __name__ == "__main__":
    main()
