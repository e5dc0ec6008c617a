"""A name for the code behind a recorded step, so that its result is not reused after an edit.

It is narrower than `code_digest`, which counts whole files: a search is not run again for a prompt edited beside it.
"""

import ast
import functools
import sys
from collections.abc import Callable, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

from vibenb.checks.user_code import source_digest, source_of
from vibenb.spec.user_code import modules, objects, syntax
from vibenb.values import digest


def step_digest(function: Callable[..., Any], owner: type | None) -> str:
    """Its source, with the user's code and top-level variables that it names. `owner` is the class of `self`."""
    reach = _Reach(owner)
    reach.value(function)
    return digest([source_digest(function), sorted(reach.facts)])


class _Reach:
    def __init__(self, owner: type | None) -> None:
        self.facts: set[str] = set()
        self._owner = owner
        self._seen: dict[object, object] = {}
        self._cells: dict[int, tuple[str, ...]] = {}
        """The source behind each namespace."""
        self._source = functools.cache(source_of)

    def value(self, value: Any) -> None:
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        kind = type(value)
        if kind is FunctionType and objects.is_users(value):
            meanings, names, attributes = _written(value.__code__, self._source(value.__code__.co_filename))
            self.facts.update(meanings)
            for name in names:
                self._name(name, value.__globals__, attributes)
            self._members(self._owner, attributes)
        elif issubclass(kind, type) and objects.is_users(value):
            for each in (*vars(value).values(), *value.__bases__):
                self.value(each)
        elif kind in (staticmethod, classmethod, property, functools.partial):
            for name in ("__func__", "fget", "func"):
                self.value(getattr(value, name, None))
        if callable(value):
            self.value(objects.attributes(value).get("__wrapped__"))

    def _name(self, name: str, namespace: Mapping[str, Any], attributes: frozenset[str]) -> None:
        """A variable counts by the statement that sets it, since its value may be a key or differ between machines."""
        if name not in namespace or (place := (id(namespace), name, attributes)) in self._seen:
            return
        self._seen[place] = namespace
        if id(namespace) not in self._cells:
            file = modules.users_file(namespace)
            self._cells[id(namespace)] = (
                (self._source(str(file)),) if file else tuple(namespace.get("_ih", ()))
            )
        value = namespace[name]
        assignment, imported = _origin(name, self._cells[id(namespace)])
        if assignment:
            meaning, names = _assigned(assignment)
            self.facts.add(meaning)
            for each in names:
                self._name(each, namespace, frozenset())
            if type(assignment.value) is ast.Constant:
                return  # Such as None, for what is loaded at first use. Its value depends on what has run.
        elif imported and (module := sys.modules.get(imported[0])) and modules.users_file(vars(module)):
            self._name(imported[1], vars(module), attributes)
        if type(value) is ModuleType:
            for each in attributes if modules.users_file(vars(value)) else ():
                self._name(each, vars(value), attributes)
        else:
            self.value(value)
            self._members(type(value), attributes)

    def _members(self, kind: type | None, names: frozenset[str]) -> None:
        for each in filter(objects.is_users, kind.__mro__ if kind else ()):
            for name in names & vars(each).keys():
                self.value(vars(each)[name])


@functools.lru_cache(maxsize=1024)
def _written(code: CodeType, _source: str) -> tuple[list[str], set[str], frozenset[str]]:
    """A function's meaning, the globals that it reads, and the attributes."""
    nodes = objects.definitions_of(code)
    attributes = frozenset(
        each.attr for node in nodes for each in ast.walk(node) if type(each) is ast.Attribute
    )
    return list(map(syntax.meaning, nodes)), objects.globals_read(code), attributes


@functools.lru_cache(maxsize=1024)
def _assigned(assignment: ast.Assign | ast.AnnAssign) -> tuple[str, set[str]]:
    """Its meaning, and the names that it reads."""
    return syntax.meaning(assignment), syntax.names_read(assignment)


@functools.lru_cache(maxsize=1024)
def _origin(
    name: str, cells: tuple[str, ...]
) -> tuple[ast.Assign | ast.AnnAssign | None, tuple[str, str] | None]:
    """The assignment that sets a variable, or the module and name that it is imported from."""
    if imported := syntax.imported_from(name, {"_ih": list(cells)}):
        return None, imported
    binding = syntax.making(name, list(cells)).binding
    return binding if isinstance(binding, ast.Assign | ast.AnnAssign) else None, None
