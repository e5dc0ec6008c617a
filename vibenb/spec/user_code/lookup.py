"""From `name`, `package.module:name` and `path.py:name` to the object."""

import importlib
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec import Struct

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.spec.files import missing
from vibenb.spec.user_code import modules, stale
from vibenb.wording import suggest

_SCRIPT = lazy(r"\.[cm]?[jt]s$")


def _split(reference: str) -> tuple[str, str]:
    """The module or file, and the name within it. Either may be empty."""
    reference = reference.strip()
    if reference.endswith(".py") or _SCRIPT.search(reference):
        return reference, ""
    place, _, name = reference.rpartition(":")
    return ("" if place == "__main__" else place), name


def is_notebook_name(reference: str) -> bool:
    return not _split(reference)[0]


def users_traceback(error: BaseException) -> str:
    """The traceback of an error in the user's code, without our frames or the import system's."""
    report = traceback.TracebackException.from_exception(error)
    ours = (str(Path(__file__).parents[1]), "<frozen importlib", str(Path(importlib.__file__).parent))
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
    return "".join(report.format()).rstrip()


class Lookup(Struct):
    folder: Path
    namespace: Mapping[str, Any] | None
    files: list[Path]
    """Gains each source file that is imported."""
    folders: list[Path] = []
    """Gains each folder that is imported from."""
    _modules: dict[str, ModuleType] = {}
    _current: dict[int, object] = {}

    def __call__(self, reference: Any) -> Any:
        """Errors do not say where the reference is written; the caller knows that."""
        if not stale.in_ipython():
            return self._find(reference)
        if isinstance(reference, str) and not self._modules:
            stale.note_imports()  # Importing may forget some.
        found = self._find(reference)
        if (callable(found) or isinstance(found, ModuleType)) and id(found) not in self._current:
            stale.require_current(found)
            self._current[id(found)] = found
        return found

    def _find(self, reference: Any) -> Any:
        if not isinstance(reference, str):
            return reference
        place, name = _split(reference)
        if place and place not in self._modules:
            self._modules[place] = self._import(place)
        parts = name.split(".") if name else []
        if not (place or (parts and parts[0].isidentifier())):
            raise SuiteError(f"`{reference}` names nothing. Write `path.py:name` or `package.module:name`.")
        found = self._modules[place] if place else self._from_notebook(parts.pop(0))
        for part in parts:
            if not hasattr(found, part):
                raise SuiteError(
                    f"`{reference}` is not defined. {_advice(part, dir(found), 'Check the name.')}"
                )
            found = getattr(found, part)
        return found

    def _from_notebook(self, name: str) -> Any:
        if self.namespace is None:
            raise SuiteError(f"`{name}` needs a notebook. Write `path.py:{name}` or `package.module:{name}`.")
        if name not in self.namespace:
            advice = _advice(name, list(self.namespace), "Run the cell that defines it first.")
            raise SuiteError(f"`{name}` is not defined. {advice}")
        return self.namespace[name]

    def _import(self, place: str) -> ModuleType:
        if _SCRIPT.search(place):
            raise SuiteError(
                f"`{place}` is JavaScript, and vibenb runs Python. "
                f"Write it in `{_SCRIPT.sub('.py', place)}`; an evaluator there looks like:\n\n"
                "def evaluate(output, input):\n"
                '    return {"passed": "refund" in output, "detail": "No refund was offered"}'
            )
        path = (self.folder / place).resolve() if place.endswith(".py") else None
        if path:
            self.files.append(path)
            if not path.is_file():
                raise SuiteError(missing(path))
        try:
            module, files = (
                modules.import_file(path, self.folders)
                if path
                else modules.import_name(place, self.folder, self.folders)
            )
        except (Exception, SystemExit) as error:
            if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
                advice = _advice(
                    place, [file.stem for file in self.folder.glob("*.py")], "Install it, or name a file."
                )
                raise SuiteError(f"there is no module `{place}`. {advice}") from None
            raise SuiteError(f"importing `{place}` failed:\n{users_traceback(error)}") from None
        self.files[:] = dict.fromkeys([*self.files, *files])
        return module


def _advice(name: str, known: list[str], otherwise: str) -> str:
    return suggest(name, (other for other in known if not other.startswith("_")), otherwise)
