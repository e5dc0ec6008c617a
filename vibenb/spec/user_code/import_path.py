"""Giving each suite the imports that it would have if it ran alone, where folders have modules of one name."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

_added: dict[str, list[str]] = {}
"""By each folder that was searched, the entries that the user's code put on `sys.path` meanwhile."""
_on_path: list[str] = []
"""The entries of `sys.path` that are there only for a suite."""
_set_aside: dict[str, dict[str, ModuleType]] = {}
"""By an entry that has been taken off `sys.path`, the modules that were imported from it."""


@contextlib.contextmanager
def searching(folders: Sequence[Path]) -> Iterator[None]:
    """Put `folders` first on the path, and take other suites' folders, with their modules, out of reach."""
    first = list(dict.fromkeys(map(str, folders)))
    wanted = list(dict.fromkeys([*first, *(entry for folder in first for entry in _added.get(folder, ()))]))
    for entry in [entry for entry in _on_path if entry not in wanted]:
        _take_off(entry)
    own = {str(Path(entry).resolve()) for entry in sys.path if type(entry) is str}
    for entry in wanted:
        if str(Path(entry).resolve()) not in own:
            _on_path.append(entry)
            sys.path.append(entry)  # It stays, for what is imported later, as by a worker process.
        for name, module in _set_aside.pop(entry, {}).items():
            sys.modules.setdefault(name, module)
    sys.path[:0] = wanted
    before = list(sys.path)
    try:
        yield
    finally:
        new = [entry for entry in dict.fromkeys(sys.path) if entry not in before and _is_the_projects(entry)]
        _added.setdefault(first[0], []).extend(new)
        _on_path.extend(entry for entry in new if entry not in _on_path)
        for entry in wanted:
            with contextlib.suppress(ValueError):
                sys.path.remove(entry)


def forget_all() -> None:
    """After an edit, since a module that was set aside may hold on to the old code."""
    _set_aside.clear()


def _is_the_projects(entry: object) -> bool:
    return type(entry) is str and not entry.startswith(sys.prefix) and "-packages" not in entry


def _take_off(entry: str) -> None:
    _on_path.remove(entry)
    folder, modules = Path(entry).resolve(), dict(sys.modules)
    tops = {name for name, module in modules.items() if "." not in name and _lies_in(folder, module)}
    _set_aside[entry] = {name: sys.modules.pop(name) for name in modules if name.partition(".")[0] in tops}
    sys.path[:] = [each for each in sys.path if each != entry]


def _lies_in(folder: Path, module: object) -> bool:
    spec = vars(module).get("__spec__") if type(module) is ModuleType else None
    if spec is None or spec.name in sys.stdlib_module_names or spec.name in ("vibenb", "__main__"):
        return False
    places = list(spec.submodule_search_locations or [spec.origin or ""])
    return any(place.endswith((".py", spec.name)) and _resolved(place).parent == folder for place in places)


def _resolved(place: str) -> Path:
    return Path(place) if "-packages" in place else Path(place).resolve()
