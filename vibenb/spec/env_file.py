"""The project's `.env` file, which holds its keys."""

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path

from vibenb import environment
from vibenb.spec.files import read_text

ever_read: set[tuple[str, str]] = set()
"""Each name and value that this process has loaded. Their secrets stay masked after they are unset."""


@contextlib.contextmanager
def loaded(folder: Path) -> Iterator[dict[str, str]]:
    """Within this, the `.env` nearest to `folder` fills in the variables that are unset or empty.

    Gives those values, less any that the block changes. They are unset again, so the next suite reads its own file.
    """
    now, file = environment.current(), _nearest(folder)
    values = {
        name: value for name, value in (_read(file) if file else {}).items() if value and not now.get(name)
    }
    ever_read.update(values.items())
    before = environment.assign(values)
    try:
        yield values
    finally:
        for name in [name for name, value in values.items() if os.environ.get(name) != value]:
            del values[name], before[name]
        environment.assign(before)


def _read(file: Path) -> dict[str, str | None]:
    from dotenv import dotenv_values

    return dotenv_values(stream=io.StringIO(read_text(file)))


def _nearest(folder: Path) -> Path | None:
    """No higher than the git root or, with none, than the working folder."""
    if os.environ.get("PYTHON_DOTENV_DISABLED", "").lower() in ("1", "true", "t", "yes", "y"):
        return None
    folders = [folder, *folder.parents]
    top = next((each for each in folders if (each / ".git").exists()), Path.cwd())
    within = folders[: folders.index(top) + 1] if top in folders else [folder]
    return next((each / ".env" for each in within if (each / ".env").is_file()), None)
