"""Lines that bring a widget back in a new kernel, where nothing is imported and no magic is loaded."""

import os
from collections.abc import Sequence
from pathlib import Path

from IPython import get_ipython

from vibenb.engine.results import RunResult
from vibenb.notebook import place
from vibenb.store import runs
from vibenb.store.root import Store, find_root


def review(results: Sequence[RunResult]) -> str:
    """Empty for a run that is not stored, such as one that stopped to ask."""
    if not all(run.suites and run.suites[0].path.is_file() for run in results):
        return ""
    first, *others = map(_open_run, results)
    return f"import vibenb; {first}" + (f".compare({', '.join(others)})" if others else "")


def history(store: Store, suite: str | None, last: int | None, *, experiments: bool) -> str:
    arguments = [repr(suite) if suite else "", f"last={last}" if last else "", _folder(store)]
    arguments.append("experiments=True" if experiments else "")
    return f"import vibenb; vibenb.history({', '.join(filter(None, arguments))})"


def _open_run(run: RunResult) -> str:
    store, path = run.suites[0].store, run.suites[0].path
    name = run.id if path == runs.path_of(store, run.id) else _relative(path)
    return f"vibenb.open_run({', '.join(filter(None, [repr(name), _folder(store)]))})"


def _folder(store: Store) -> str:
    is_near = find_root(place.folder(get_ipython())) == store.root
    return "" if is_near else f"folder={_relative(store.root)!r}"


def _relative(path: Path) -> str:
    return Path(os.path.relpath(path, place.folder(get_ipython()))).as_posix()
