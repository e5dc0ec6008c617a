"""The secrets that a suite's code can come by while it runs."""

import contextlib
import copy
import inspect
import os
import re
from collections.abc import Iterator
from pathlib import Path

from vibenb.engine.plan import Plan
from vibenb.providers.secrets import Scrubber

_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?'?([\w.-]+)'?[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\n]*))""",
    re.MULTILINE | re.DOTALL,
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "'": "'", "\\": "\\"}
_SAMPLES = {"example", "sample", "template", "dist"}
_SETTINGS_FOLDERS = ("", "config", "conf", "secrets", "env")
_LARGEST_FILE = 2**20


class RunSecrets:
    """Those known when the suite was planned, those in its `.env` files, and any put in `os.environ` since."""

    def __init__(self, plan: Plan) -> None:
        self._scrubber = copy.copy(plan.scrubber)  # The plan's names the requests, so it must not change.
        self._seen: object = None
        folders = {plan.definition.folder, plan.store.root, Path.cwd()}
        if plan.resolved.function is not None:
            with contextlib.suppress(TypeError):
                file = Path(inspect.getfile(inspect.unwrap(plan.resolved.function)))
                folders |= {file.parent} if file.is_file() else set()
        self._scrubber.learn(each for file in _env_files(folders) for each in _variables(file))

    def scrubber(self) -> Scrubber:
        # Comparing the undecoded variables takes a fiftieth of the time that reading them does.
        current = os.environ._data  # type: ignore[attr-defined]
        if current != self._seen:
            self._seen = seen = current.copy()
            self._scrubber.learn((os.fsdecode(name), os.fsdecode(value)) for name, value in seen.items())
        return self._scrubber


def _env_files(folders: set[Path]) -> set[Path]:
    """Wherever python-dotenv looks by itself, and the usual places that it is pointed to."""
    found = {parent / ".env" for folder in folders for parent in folder.parents}
    for folder in folders:
        for pattern in (".env*", "*.env"):
            found.update(file for inner in _SETTINGS_FOLDERS for file in (folder / inner).glob(pattern))
        found.update(folder.glob("*/.env"))
    return {file for file in found if _SAMPLES.isdisjoint(file.name.split("."))}


def _variables(file: Path) -> Iterator[tuple[str, str]]:
    """A file that cannot be read gives the user's code nothing either. A pipe is left for that code to read."""
    with contextlib.suppress(OSError):
        if not file.is_file() or file.stat().st_size > _LARGEST_FILE:
            return
        for name, double, single, bare in _ASSIGNMENT.findall(file.read_text("utf-8-sig", errors="replace")):
            quoted = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), double)
            value = quoted or re.sub(r"\\([\\'])", r"\1", single) or re.sub(r"(^|\s+)#.*", "", bare)
            if not re.fullmatch(r"\$\{\w+\}", value):
                yield name, value
