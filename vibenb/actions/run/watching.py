"""Telling when a file that the suites depend on has changed, during a run or after it."""

import contextlib
import hashlib
import importlib.util
import itertools
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from vibenb.actions.project.project import Project
from vibenb.errors import SuiteError
from vibenb.spec.discovery.candidates import candidates, walk
from vibenb.spec.discovery.magic_line import split_cell
from vibenb.spec.discovery.notebooks import code_cells
from vibenb.store.root import find_root
from vibenb.values import digest

_TICK_MS, _TICKS_PER_LOOK = 300, 10
"""Files are also looked at now and then with no event, which a network drive or a new folder may not give."""


class Watcher:
    """Call `begin` before a run, `learn` after it, and then `wait`.

    Files are compared by content and notebooks by their code, so a notebook's autosave costs no run.
    """

    def __init__(self, project: Project, suite: str | None) -> None:
        self._folder, self._paths, self._suite = project.folder, project.paths, suite
        self._starts = [path.resolve() for path in project.paths] or [find_root(project.folder)]
        self._digests: dict[Path, tuple[tuple[int, int], str]] = {}
        self._named: set[Path] = set()
        self._others: set[Path] = set()
        self._read: set[Path] = set()
        self._all_code = True
        self._before: dict[Path, str] = {}
        self._began = 0

    def begin(self) -> None:
        self._began = time.time_ns()
        self._named, self._others, self._all_code = set(), set(), True
        self._before = self._snapshot()
        definitions, _ = Project(self._folder, self._paths).survey
        chosen = [each for each in definitions if each.id.startswith(self._suite or "")]
        self._named = {path.resolve() for each in chosen for path in each.named_files()}
        self._before = self._snapshot() | self._before
        self._others = {each.file for each in definitions if each.file} - {each.file for each in chosen}

    def learn(self, read: Iterable[Path], *, complete: bool) -> None:
        """`read` is what the run read. Where that is not `complete`, any of the project's code may matter."""
        self._read = {path.resolve() for path in read} | (set() if complete else self._read)
        self._all_code = not complete
        self._others = self._others if complete else set()
        now = self._snapshot()
        self._before = {path: self._before[path] for path in self._before if path in now or not path.exists()}
        for path in self._read - self._before.keys():
            with contextlib.suppress(OSError):
                self._before |= (
                    {path: now[path]} if path in now and path.stat().st_mtime_ns < self._began else {}
                )

    def wait(self) -> list[Path]:
        """The files that have changed since `begin`, as soon as there is one."""
        import watchfiles

        near = (*self._starts, *self._named, *self._before)
        folders = {folder for path in near if (folder := path if path.is_dir() else path.parent).is_dir()}
        events = watchfiles.watch(
            *folders or [self._folder],
            watch_filter=None,
            recursive=False,
            yield_on_timeout=True,
            rust_timeout=_TICK_MS,
        )
        with contextlib.closing(events):
            for tick in itertools.count():
                if (next(events) or tick % _TICKS_PER_LOOK == 0) and (changed := self._changed()):
                    break
        for path in (path for path in changed if path.suffix == ".py"):
            with contextlib.suppress(OSError):  # Bytecode cannot tell two edits in one second apart.
                Path(importlib.util.cache_from_source(str(path))).unlink()
        return changed

    def _changed(self) -> list[Path]:
        now = self._snapshot()
        return sorted(path for path in now | self._before if now.get(path) != self._before.get(path))

    def _snapshot(self) -> dict[Path, str]:
        return {path: found for path in set(self._files()) - self._others if (found := self._digest(path))}

    def _files(self) -> Iterator[Path]:
        for start in self._starts:
            yield from candidates([start])
            if self._all_code:
                root = find_root(start if start.is_dir() else start.parent)
                yield from walk(root, (".py",))
        for path in self._named | self._read:
            yield from (each for each in walk(path) if each.name[0] != ".") if path.is_dir() else [path]

    def _digest(self, path: Path) -> str:
        """Empty for a file that is absent, and for a notebook with no suite."""
        try:
            status = path.stat()
            stamp = status.st_mtime_ns, status.st_size
            if path not in self._digests or self._digests[path][0] != stamp:
                self._digests[path] = stamp, _code(path) if path.suffix == ".ipynb" else _content(path)
        except OSError:
            return ""
        return self._digests[path][1]


def _content(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "blake2b").hexdigest()


def _code(notebook: Path) -> str:
    try:
        cells = [(cell.source, cell.tags) for cell in code_cells(notebook) if cell.source.strip()]
    except SuiteError:
        return _content(notebook)
    return digest(cells) if any(split_cell(source) for source, _ in cells) else ""
