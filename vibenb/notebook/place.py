"""Where the notebook is, so that it and the CLI find the same files and the same store."""

import os
import sys
from pathlib import Path
from typing import Any

from vibenb.spec.discovery.discover import defines

_first_seen: dict[Path, int] = {}
"""The inode that the notebook had when this kernel first looked. A save keeps it."""


def has_kernel() -> bool:
    from IPython import get_ipython

    return getattr(get_ipython(), "kernel", None) is not None


def folder(shell: Any) -> Path:
    """Jupyter starts a kernel in its notebook's folder, which `%cd` does not change. Elsewhere `%cd` decides."""
    start = Path(shell.starting_dir).resolve()
    return start if has_kernel() and _holds_notebook(start, _named(shell)) else Path.cwd()


def notebook(shell: Any, suite: str) -> Path | None:
    """None where it is not known, as when it was renamed and another file has taken the name."""
    if not (named := _named(shell)) or not has_kernel():
        return None
    home = folder(shell)
    path = home / named.name
    is_here = not named.is_absolute() or named.parent.resolve() == home
    if not (is_here and path.suffix == ".ipynb" and path.is_file()):
        return None
    is_same_file = _first_seen.setdefault(path, inode := path.stat().st_ino) == inode
    return path if is_same_file or defines(path, suite) else None


def follow_move(shell: Any, name: str) -> None:
    """A kernel that is restarted after its notebook has moved still starts in the old folder."""
    named = _named(shell)
    if named and named.name == name and named.is_file() and not (folder(shell) / name).exists():
        os.chdir(named.parent)


def _named(shell: Any) -> Path | None:
    """The server's word for the notebook may be out of date after a rename, or inherited from another kernel."""
    name = os.environ.get("JPY_SESSION_NAME") or shell.user_ns.get("__vsc_ipynb_file__")
    return Path(name) if name else None


def _holds_notebook(start: Path, named: Path | None) -> bool:
    """Colab keeps its notebooks on no folder of the machine, and an editor may start kernels in its workspace."""
    if named and named.is_absolute() and named.is_file():
        return named.parent.resolve() == start
    return "google.colab" not in sys.modules and any(start.glob("*.ipynb"))
