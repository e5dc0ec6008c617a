"""The project's `.env` file, which holds its keys."""

import contextlib
import io
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vibenb import environment
from vibenb.spec.files import read_text

ever_read: set[tuple[str, str]] = set()
"""Each name and value that this process has loaded. Their secrets stay masked after they are unset."""
_last_read: dict[str, dict[str, str]] = {}
"""The values of each file, by its real path."""
_kept: dict[str, str] = {}
"""What `keep_loaded` has set."""
_kept_text: dict[Path, str] = {}
"""The file that those came from, as it was."""


def keep_loaded(folder: Path) -> None:
    """For a notebook's cells: as `loaded`, until a later call finds the file changed. What a cell has set stays."""
    file = nearest(folder)
    if (text := {file: read_text(file)} if file else {}) == _kept_text:
        return
    # First, so that `PATH=${PATH}:bin` does not grow.
    environment.assign({name: None for name in _kept if os.environ.get(name) == _kept[name]})
    _kept.clear()
    _kept_text.clear()
    _kept.update(_unset_among(_values_of(file)))
    _kept_text.update(text)
    environment.assign(_kept)


@contextlib.contextmanager
def loaded(folder: Path) -> Iterator[dict[str, str]]:
    """Within this, the `.env` nearest to `folder` fills in the variables that are unset or empty.

    Gives those values, less any that the block changes. They are unset again, so the next suite reads its own file.
    """
    values = _unset_among(_values_of(nearest(folder)))
    before = environment.assign(values)
    try:
        yield values
    finally:
        for name in [name for name, value in values.items() if os.environ.get(name) != value]:
            del values[name], before[name]
        environment.assign(before)


def _unset_among(found: dict[str, str]) -> dict[str, str]:
    """One that came from another `.env` counts as unset."""
    now, asked_for = environment.current() if found else {}, environment.asked_for
    for name in [name for name in found if name in asked_for and now.get(name) != asked_for[name]]:
        del asked_for[name]
    return {
        name: value
        for name, value in found.items()
        if now.get(name) in (None, "", _kept.get(name), asked_for.get(name))
    }


def _values_of(file: Path | None) -> dict[str, str]:
    if file is None:
        return {}
    from dotenv import dotenv_values

    text, place = read_text(file), os.path.realpath(file)
    if _kept_text.get(file) != text:
        if not _last_read:
            sys.addaudithook(_notice_load_dotenv)
        _last_read[place] = {
            name: value for name, value in dotenv_values(stream=io.StringIO(text)).items() if value
        }
        ever_read.update(_last_read[place].items())
    return _last_read[place]


def _notice_load_dotenv(event: str, arguments: tuple[Any, ...]) -> None:
    """The user's own call finds the variables set, and so does nothing. They must then not be unset."""
    if event != "open" or not str(arguments[0]).endswith(".env"):
        return
    if any(frame.f_code.co_name == "load_dotenv" for frame, _ in traceback.walk_stack(sys._getframe())):
        values = _last_read.get(os.path.realpath(arguments[0]), {})
        environment.asked_for.update(each for each in values.items() if os.environ.get(each[0]) == each[1])


def nearest(folder: Path) -> Path | None:
    """No higher than the git root or, with none, than the working folder."""
    if os.environ.get("PYTHON_DOTENV_DISABLED", "").lower() in ("1", "true", "t", "yes", "y"):
        return None
    folders = [folder, *folder.parents]
    top = next((each for each in folders if (each / ".git").exists()), Path.cwd())
    within = folders[: folders.index(top) + 1] if top in folders else [folder]
    return next((each / ".env" for each in within if (each / ".env").is_file()), None)
