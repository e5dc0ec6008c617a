"""Where the notebook is, so that it and the CLI find the same files and the same store."""

import os
from pathlib import Path
from typing import Any


def has_kernel() -> bool:
    from IPython import get_ipython

    return getattr(get_ipython(), "kernel", None) is not None


def folder(shell: Any) -> Path:
    """A kernel starts in its notebook's folder, and `%cd` does not change that. A terminal has only the current one."""
    return Path(shell.starting_dir if has_kernel() else ".").resolve()


def notebook(shell: Any) -> Path | None:
    """The server's word for it may be out of date after a rename, or inherited from another kernel."""
    name = os.environ.get("JPY_SESSION_NAME") or shell.user_ns.get("__vsc_ipynb_file__")
    if not name or not has_kernel():
        return None
    named, home = Path(name), folder(shell)
    path = home / named.name
    is_here = not named.is_absolute() or named.parent.resolve() == home
    return path if is_here and path.suffix == ".ipynb" and path.is_file() else None
