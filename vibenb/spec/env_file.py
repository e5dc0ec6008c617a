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
_kept: dict[str, str] = {}
"""What `keep_loaded` has set."""
_last_kept: dict[str, str] = {}
"""All that its file held."""


def keep_loaded(folder: Path) -> None:
    """For a notebook's cells: as `loaded`, until a later call finds other values. What a cell has set stays."""
    if (found := _values_near(folder)) != _last_kept:
        values = _unset_among(found)
        environment.assign({name: None for name in _kept if os.environ.get(name) == _kept[name]} | values)
        for held, new in ((_kept, values), (_last_kept, found)):
            held.clear()
            held.update(new)


@contextlib.contextmanager
def loaded(folder: Path) -> Iterator[dict[str, str]]:
    """Within this, the `.env` nearest to `folder` fills in the variables that are unset or empty.

    Gives those values, less any that the block changes. They are unset again, so the next suite reads its own file.
    """
    values = _unset_among(_values_near(folder))
    before = environment.assign(values)
    try:
        yield values
    finally:
        for name in [name for name, value in values.items() if os.environ.get(name) != value]:
            del values[name], before[name]
        environment.assign(before)


def _unset_among(found: dict[str, str]) -> dict[str, str]:
    now = environment.current() if found else {}
    return {name: value for name, value in found.items() if now.get(name) in (None, "", _kept.get(name))}


def _values_near(folder: Path) -> dict[str, str]:
    if (file := _nearest(folder)) is None:
        return {}
    from dotenv import dotenv_values

    found = {
        name: value for name, value in dotenv_values(stream=io.StringIO(read_text(file))).items() if value
    }
    ever_read.update(found.items())
    return found


def _nearest(folder: Path) -> Path | None:
    """No higher than the git root or, with none, than the working folder."""
    if os.environ.get("PYTHON_DOTENV_DISABLED", "").lower() in ("1", "true", "t", "yes", "y"):
        return None
    folders = [folder, *folder.parents]
    top = next((each for each in folders if (each / ".git").exists()), Path.cwd())
    within = folders[: folders.index(top) + 1] if top in folders else [folder]
    return next((each / ".env" for each in within if (each / ".env").is_file()), None)
