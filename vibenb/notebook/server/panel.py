"""What the side panel shows of a project."""

import os
import shlex
import shutil
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import Final, NamedTuple

from vibenb.actions.runs.status import PastRun, SuiteStatus, overview
from vibenb.memory import bulk
from vibenb.notebook.server.root import Root
from vibenb.reports.phrases import STATUS_WORDS, tally
from vibenb.spec.definition import Definition
from vibenb.spec.discovery.candidates import SUITE_FILES, walk
from vibenb.store import tree
from vibenb.store.root import Store
from vibenb.store.verdict_index import Standing
from vibenb.values import Json

_QUEUED: Final = 100
"""Of each suite. The rest are counted, and the review pages through them."""
_WORDS: Final[dict[Standing, str]] = dict(STATUS_WORDS.items())
_WORDS["outdated"] = "out of date"
_WORST_FIRST: Final[tuple[Standing, ...]] = (
    "failed",
    "regressed",
    "outdated",
    "error",
    "unreviewed",
    "passed",
)


class _Basis(NamedTuple):
    """What a project's suites lead to."""

    stores: list[Store]
    files: list[Path]


class Panel:
    def __init__(self, root: Root) -> None:
        self._root = root
        self._bases: dict[Path, _Basis] = {}
        """By project, as it was last shown, so that a look for changes reads no suite."""

    def show(self, path: str) -> Json:
        root, project = self._root, self._root.project(path)
        # Each part of the revision is taken before what it covers is read, so that no change is missed.
        revision = _suite_files(project.folder)
        definitions = {each.id: each for each in project.survey[0]}
        named = {file: None for each in definitions.values() for file in each.named_files()}
        basis = _Basis(project.stores, list(filter(root.holds, named)))
        self._bases[project.folder] = basis
        revision += self._revision_of(basis)
        with bulk():
            found = overview(project, list_cases=False)
        return {
            "name": project.folder.name,
            "folder": root.name(project.folder),
            "revision": revision,
            "suites": [
                _suite(each)
                | self._place(definitions.get(each.id))
                | {"store": root.name(project.store_of(each.id).root)}
                for each in found.suites
            ],
            "problems": list(map(root.relative, found.problems)),
        }

    def revision(self, path: str) -> str:
        """Changes whenever what `show` gives may have. Empty for a project that this server has not shown."""
        folder = self._root.project(path).folder
        basis = self._bases.get(folder)
        return _suite_files(folder) + self._revision_of(basis) if basis else ""

    def _revision_of(self, basis: _Basis) -> str:
        named = (each for file in basis.files for each in (file, *walk(file)))
        return self._root.revision(basis.stores) + tree.revision_of(named)

    def _place(self, definition: Definition | None) -> dict[str, Json]:
        if definition is None or definition.file is None:
            return {"file": "", "command": ""}
        command = run_command(definition.file, definition.id) if definition.cell is None else ""
        return {"file": self._root.name(definition.file), "command": command}


def run_command(file: Path, suite: str) -> str:
    """What to type in the file's folder. Empty where a terminal would take part of it for a key press."""
    # A terminal starts a login shell, whose PATH may not have this environment.
    installed = shutil.which("nbvibe", path=sysconfig.get_path("scripts")) if os.name == "posix" else None
    words = [installed or "nbvibe", "run", f"./{file.name}", f"--test={suite}"]
    # Between single quotes, fish alone reads a backslash as an escape. Between double quotes, all shells do.
    command = shlex.join(words).replace("\\", r"""'"\\"'""")
    return command if command.isprintable() else ""


def _suite_files(folder: Path) -> str:
    return tree.revision_of(walk(folder, (*SUITE_FILES, ".ipynb")))


def _suite(suite: SuiteStatus) -> dict[str, Json]:
    return {
        "id": suite.id,
        "last": suite.last and _run(suite.last, suite.counts),
        "trend": [_run(each, dict(each.counts.items())) for each in suite.trend],
        "goldens": suite.goldens,
        "outdated": suite.counts.get("outdated", 0),
        "waiting": len(suite.queue),
        "queue": suite.queue[:_QUEUED],
    }


def _run(run: PastRun, counts: Mapping[Standing, int]) -> Json:
    worst = next((status for status in _WORST_FIRST if counts.get(status)), "error")
    return {
        "id": run.id,
        "started": run.started,
        "status": "regressed" if run.regressed and worst not in ("failed", "outdated") else worst,
        "tally": tally(counts, _WORDS) + " selected" * run.filtered + ", down as a whole" * run.regressed,
        "passed": counts.get("passed", 0) / (sum(counts.values()) or 1),
    }
