"""Refusing code that a live kernel imported before its file was edited. CI would run other code."""

import re
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from vibenb.errors import SuiteError
from vibenb.spec.files import shown
from vibenb.spec.user_code import modules, objects, syntax
from vibenb.spec.user_code.digests import Reach, read_source
from vibenb.wording import listed

_NOTE = "__vibenb_imported__"
_CLOCK_SLACK = 0.05
_noted: set[str] = set()
_last_look = 0.0


class _Note(NamedTuple):
    spec: object
    """A reload makes a new one."""
    source: bytes | None
    """What was imported; None where that is known only to differ from the file."""
    again: bool
    """It was imported before, so that older objects of it may be about."""


def in_ipython() -> bool:
    """A script runs what it imported, as its author expects."""
    return "IPython" in sys.modules and sys.modules["IPython"].get_ipython() is not None


def note_imports(_result: object = None) -> None:
    """Remember the source of each of the user's modules that is new since the last look, as after a cell."""
    global _last_look
    since, _last_look = _last_look, time.time() - _CLOCK_SLACK
    for name, (module, file) in modules.loaded().items():
        namespace = vars(module)
        if _NOTE not in namespace or namespace[_NOTE].spec is not module.__spec__:
            with suppress(OSError):
                in_doubt = file.stat().st_ctime > since and modules.may_be_behind(namespace, file)
                source = None if in_doubt and _looks_behind(namespace, file, []) else file.read_bytes()
                namespace[_NOTE] = _Note(module.__spec__, source, name in _noted)
                _noted.add(name)


def require_current(code: object) -> None:
    """Edited modules are forgotten, so that importing them again reads their files."""
    note_imports()
    if edited := set(_edited(Reach(code))):
        loaded = modules.loaded().items()
        modules.forget({name: module for name, (module, file) in loaded if edited & {*Reach(file).files}})
        if edited := set(_edited(Reach(code))):  # A function that imports for itself needs no more.
            raise SuiteError(
                f"this kernel still holds {listed(sorted(map(shown, edited)))} from before an edit, so nothing "
                "was run. Run the cells that import or use it again, and they will take the new code."
            )


def _edited(reach: Reach) -> Iterator[Path]:
    held = list(reach.namespaces.values())
    for name, notebook in reach.names.items():
        if objects.is_data(value := notebook[name]) and (imported := syntax.imported_from(name, notebook)):
            module, attribute = imported
            if module not in sys.modules:
                held.append(modules.forgotten.get(module, {}))
            elif _may_have_been_replaced(home := vars(sys.modules[module])):
                now = home.get(attribute)
                if now is not value and repr(now) != repr(value):
                    yield Path(home["__file__"])
    held += [other for namespace in held for other in namespace.get(modules.FORGOTTEN_WITH, ())]
    files = set(reach.files)
    for namespace in (*held, *(vars(module) for module, _ in modules.loaded().values())):
        file = modules.users_file(namespace)
        if file and file in files and file.is_file() and _is_behind(namespace, file, reach.functions):
            yield file


def _autoreloads() -> bool:
    """`%autoreload` may patch a module's functions in place, without reloading it."""
    return "IPython.extensions.autoreload" in sys.modules


def _may_have_been_replaced(namespace: Mapping[str, Any]) -> bool:
    return _NOTE in namespace and (namespace[_NOTE].again or (_autoreloads() and _differs(namespace)))


def _differs(namespace: Mapping[str, Any]) -> bool:
    """Whether the file says more than a comment's worth that it did not when it was imported."""
    then, file = namespace[_NOTE].source, Path(namespace["__file__"])
    now = file.read_bytes() if file.is_file() else then
    return then is None or (now != then and read_source(now)[0] != read_source(then)[0])


def _is_behind(namespace: Mapping[str, Any], file: Path, used: list[Any]) -> bool:
    if _NOTE not in namespace:
        return False
    if _differs(namespace) and not (_autoreloads() and modules.FORGOTTEN_WITH not in namespace):
        return True
    own = [function for function in used if function.__globals__ is namespace]
    if _differs(namespace):
        return _looks_behind(namespace, file, own)
    return namespace[_NOTE].again and any(objects.old_functions(own, file, loosely=True))


def _looks_behind(namespace: Mapping[str, Any], file: Path, used: list[Any]) -> bool:
    """By its live objects. A constant that a cell has set is the user's choice."""
    cells = "\n".join(sys.modules["IPython"].get_ipython().user_ns["_ih"])
    return any(
        not (isinstance(old, str) and re.search(rf"\.{old.split()[0]}\s*\+?=[^=]", cells))
        for old in objects.behind_their_file(namespace, file, used, loosely=_autoreloads())
    )
