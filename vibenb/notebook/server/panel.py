"""What the side panel shows of a project."""

import datetime as dt
import os
import shlex
import shutil
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import Final, NamedTuple

from vibenb.actions.runs.status import PastRun, SuiteStatus, overview
from vibenb.diffing.word_diff import Segment, read_marked
from vibenb.memory import bulk
from vibenb.notebook.server.root import Root
from vibenb.reports.phrases import as_a_whole, tally, with_known
from vibenb.review.common import View
from vibenb.spec.definition import Definition
from vibenb.spec.discovery.candidates import SUITE_FILES, walk
from vibenb.store import tree
from vibenb.store.history import Status
from vibenb.store.root import Store
from vibenb.store.verdict_index import Standing

_QUEUED: Final = 100
"""Of each suite. The rest are counted, and the review pages through them."""
_WORST_FIRST: Final[tuple[Standing, ...]] = (
    "failed",
    "regressed",
    "outdated",
    "error",
    "unreviewed",
    "passed",
)


class TrendBar(View):
    id: str
    started: dt.datetime
    status: Standing
    tally: str
    passed: float
    """The share of the run's cases that passed."""


class QueuedCase(View):
    case: str
    run: str
    status: Standing
    detail: list[Segment]
    """With its changed words marked."""


class PanelSuite(View):
    id: str
    store: str
    file: str
    """Empty for a suite that no saved file defines."""
    command: str
    """What runs it in a terminal, in its file's folder. Empty for a cell."""
    last: TrendBar | None
    trend: list[TrendBar]
    goldens: int
    outdated: int
    waiting: int
    """How many cases await review. `queue` has the first of them."""
    queue: list[QueuedCase]


class PanelView(View):
    name: str
    folder: str
    revision: str
    suites: list[PanelSuite]
    problems: list[str]


class _Basis(NamedTuple):
    """What a project's suites lead to."""

    stores: list[Store]
    files: list[Path]


class Panel:
    def __init__(self, root: Root) -> None:
        self._root = root
        self._bases: dict[Path, _Basis] = {}
        """By project, as it was last shown, so that a look for changes reads no suite."""

    def show(self, path: str) -> PanelView:
        root, project = self._root, self._root.project(path)
        # Each part of the revision is taken before what it covers is read, so that no change is missed.
        revision = _suite_files(project.folder)
        definitions = {each.id: each for each in project.survey[0]}
        named = {file: None for each in definitions.values() for file in each.named_files()}
        basis = _Basis(project.stores, list(filter(root.holds, named)))
        self._bases[project.folder] = basis
        seen: tree.Marks = {}
        revision += self._revision_of(basis, seen)
        with bulk():
            found = overview(project, list_cases=False, seen=seen)
        suites = [
            self._suite(each, definitions.get(each.id), project.store_of(each.id)) for each in found.suites
        ]
        problems = list(map(root.relative, found.problems))
        return PanelView(project.folder.name, root.name(project.folder), revision, suites, problems)

    def revision(self, path: str) -> str:
        """Changes whenever what `show` gives may have. Empty for a project that this server has not shown."""
        folder = self._root.project(path).folder
        basis = self._bases.get(folder)
        return _suite_files(folder) + self._revision_of(basis) if basis else ""

    def _revision_of(self, basis: _Basis, seen: tree.Marks | None = None) -> str:
        named = (each for file in basis.files for each in (file, *walk(file)))
        return self._root.revision(basis.stores, seen) + tree.revision_of(named)

    def _suite(self, suite: SuiteStatus, definition: Definition | None, store: Store) -> PanelSuite:
        file, in_cell = (definition.file, definition.cell is not None) if definition else (None, False)
        return PanelSuite(
            id=suite.id,
            store=self._root.name(store.root),
            file=self._root.name(file) if file else "",
            command=run_command(file, suite.id) if file and not in_cell else "",
            last=_run(suite.last, suite.counts, suite.verdict, suite.known, suite.stale_baseline)
            if suite.last
            else None,
            trend=[_run(each, dict(each.counts.items()), each.verdict, each.known) for each in suite.trend],
            goldens=suite.goldens,
            outdated=suite.counts.get("outdated", 0),
            waiting=len(suite.queue),
            queue=[
                QueuedCase(each.case, each.run, each.status, read_marked(each.detail))
                for each in suite.queue[:_QUEUED]
            ],
        )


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


def _run(
    run: PastRun,
    counts: Mapping[Standing, int],
    verdict: Status | None,
    known: Mapping[Status, int],
    stale_baseline: bool = False,
) -> TrendBar:
    """`verdict` is that of a suite with a gate or known failures, whose worst case may not decide."""
    worst: Standing = next((status for status in _WORST_FIRST if counts.get(status)), "error")
    if verdict:
        worst = "outdated" if counts.get("outdated") and verdict != "failed" else verdict
    elif run.regressed and worst not in ("failed", "outdated"):
        worst = "regressed"
    return TrendBar(
        id=run.id,
        started=run.started,
        status=worst,
        tally=tally(with_known(counts, known))
        + " selected" * run.filtered
        + (as_a_whole(verdict, stale_baseline) or ", down as a whole" * run.regressed),
        passed=counts.get("passed", 0) / (sum(counts.values()) or 1),
    )
