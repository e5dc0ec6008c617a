"""The kernel's side of running a notebook's suites from JupyterLab: a new kernel does what CI's would."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any, Final

from msgspec.structs import replace

from vibenb.actions.project.project import Project
from vibenb.errors import UsageError
from vibenb.lazy_re import lazy
from vibenb.notebook import place
from vibenb.spec.discovery.magic_line import MAGIC, MagicLine, parse_line, split_cell
from vibenb.spec.discovery.notebooks import SKIP_TAG, cells_to_run, code_cells
from vibenb.store.journal import AS_CI_VARIABLE

_KEY: Final = lazy(r"_KEY\b|_TOKEN\b")


def begin(shell: Any, notebook: str, suite: str | None) -> list[int]:
    """The indexes of the saved notebook's cells to run next, for one suite or all. They then run as in CI."""
    place.follow_move(shell, notebook)
    path = place.folder(shell) / notebook
    definitions = Project(path.parent, [path]).suites(suite)
    cells = [each.cell for each in definitions if each.cell is not None]
    if any(each.needs_kernel for each in definitions) or _may_set_key(path):
        cells = [index for index, source in cells_to_run(path, cells) if source.strip()]
    shell.extension_manager.load_extension("vibenb")
    shell.extension_manager.loaded.discard("vibenb")  # Or the notebook's own %load_ext would complain.
    _NextCells(shell, len(cells))
    return cells


def _may_set_key(path: Path) -> bool:
    """CI has its own keys, and runs no cell for them. Here the notebook's code may be where they come from."""
    return any(_KEY.search(cell.source) for cell in code_cells(path) if not split_cell(cell.source))


class _NextCells:
    """For so many cells, or until one fails: suites run without the options that CI ignores, and what the other
    cells would bless, approve or sweep is left undone. An error that a cell only shows stops them."""

    def __init__(self, shell: Any, count: int) -> None:
        self._shell, self._left = shell, count
        self._last_error = _last_error()
        self._stopped = self._in_suite = False
        transformers = shell.input_transformers_cleanup
        transformers.insert(
            transformers.index(shell.find_cell_magic("vibecheck").__self__.awaiting), self._transform
        )
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)

    def _transform(self, lines: list[str]) -> list[str]:
        if self._stopped:
            raise UsageError(
                "CI stops at the error in the cell before this one, so this was not run. "
                f"Fix that cell or, if the suites do not need it, tag it {SKIP_TAG}."
            )
        if (line := _first_line("".join(lines))) is None:
            return lines
        kept = [line.suite, *["--fresh"] * line.fresh, *["--yes"] * line.yes]
        kept += ["--out", line.out] if line.out else []
        return [f"{MAGIC} {shlex.join(kept)}\n", *lines[1:]]

    def _before(self, cell: Any) -> None:
        self._in_suite = split_cell(cell.raw_cell) is not None
        self._last_error = _last_error()
        if not self._in_suite:
            os.environ[AS_CI_VARIABLE] = "1"
        elif (line := _first_line(cell.raw_cell)) and (ignored := replace(line, fresh=False).ignored_options):
            print(f"Run as in CI, without: {ignored}")

    def _after(self, result: Any) -> None:
        os.environ.pop(AS_CI_VARIABLE, None)
        self._left -= 1
        self._stopped = not self._in_suite and _last_error() is not self._last_error
        if not self._left or result is None or not result.success:
            self._shell.input_transformers_cleanup.remove(self._transform)
            self._shell.events.unregister("pre_run_cell", self._before)
            self._shell.events.unregister("post_run_cell", self._after)


def _last_error() -> object:
    """IPython keeps here each error that it shows."""
    return getattr(sys, "last_value", None)


def _first_line(source: str) -> MagicLine | None:
    """None for a cell that is no suite. A mistake in the line is left for the magic to report."""
    magic = split_cell(source)
    try:
        return parse_line(magic.line) if magic else None
    except UsageError:
        return None
