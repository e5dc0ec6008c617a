"""The files that may hold suites. None of them is read."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

SUITE_FILES = ("vibenb.yaml", "vibenb.yml", "wobble.yaml", "wobble.yml")

_NOT_THE_PROJECT = ("node_modules", "site-packages", "__pycache__")


def candidates(paths: Iterable[Path]) -> list[Path]:
    """The files that are named, and those found in the folders that are; each once, with links followed."""
    found = (file for path in paths for file in (_under(path.resolve()) if path.is_dir() else [path]))
    return list(dict.fromkeys(file.resolve() for file in found))


def _under(folder: Path) -> list[Path]:
    """The suite files and notebooks under `folder`, but for hidden, git-ignored and environment folders."""
    files = sorted(filter(_may_hold_suites, walk(folder, (*SUITE_FILES, ".ipynb"))))
    ignored = _ignored([folder, *files], folder) if files else set()
    return files if folder in ignored else [file for file in files if file not in ignored]


def _may_hold_suites(file: Path) -> bool:
    return file.name in SUITE_FILES or (file.name.endswith(".ipynb") and not file.name.startswith("."))


def walk(folder: Path, endings: tuple[str, ...] = ("",)) -> Iterator[Path]:
    """The files under `folder` whose names end so, but for those in hidden and environment folders."""
    for parent, _, names in _project_folders(folder):
        yield from (Path(parent, name) for name in names if name.endswith(endings))


def folders_holding(hidden: str, folder: Path) -> list[Path]:
    """The folders, from `folder` down, that have a hidden folder of this name and that git does not ignore."""
    found = [Path(parent) for parent, folders, _ in _project_folders(folder) if hidden in folders]
    ignored = _ignored(found, folder) if found not in ([], [folder]) else set()
    return [each for each in found if each not in ignored]


def _project_folders(folder: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    for parent, folders, names in os.walk(folder):
        if parent != str(folder) and ("pyvenv.cfg" in names or "conda-meta" in folders):
            folders.clear()
            continue
        yield parent, folders, names
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _NOT_THE_PROJECT]


def would_be_committed(file: Path) -> bool:
    """Whether it is there, in a repository, and git does not ignore it."""
    return file.is_file() and _in_repository(file.parent) and not _ignored([file], file.parent)


def _in_repository(folder: Path) -> bool:
    return any((parent / ".git").exists() for parent in (folder, *folder.parents))


def _ignored(paths: list[Path], folder: Path) -> set[Path]:
    """Those of `paths` that git ignores; none outside a repository."""
    if not _in_repository(folder):
        return set()
    try:
        answer = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", "check-ignore", "-z", "--stdin"],
            input=b"\0".join(map(os.fsencode, paths)),
            cwd=folder,
            capture_output=True,
            check=False,
        )
    except FileNotFoundError:
        return set()
    return {Path(os.fsdecode(name)) for name in answer.stdout.split(b"\0") if name}
