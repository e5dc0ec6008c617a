"""Looking at the user's live functions, classes and values without running any of their code."""

import ast
import dis
import functools
import inspect
import linecache
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from vibenb.spec.user_code import modules, syntax

CONTAINERS = (dict, list, tuple, set, frozenset)
_MOST_ITEMS = 10_000


def definitions_of(code: CodeType | None) -> list[Any]:
    """The definition of a function; several where lambdas share a line, and none if the source is not kept."""
    if type(code) is not CodeType:
        return []
    linecache.checkcache(code.co_filename)
    tree = syntax.parse("".join(linecache.getlines(code.co_filename)))
    return [
        node
        for node in (ast.walk(tree) if tree else ())
        if isinstance(node, syntax.FUNCTIONS)
        and getattr(node, "name", "<lambda>") == code.co_name
        and code.co_firstlineno
        in (node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ())))
    ]


def globals_read(code: CodeType) -> set[str]:
    steps = (step for each in _inner_code(code) for step in dis.get_instructions(each))
    return {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}


def positional_names(function: Any) -> list[str]:
    try:
        return [
            each.name
            for each in inspect.signature(function).parameters.values()
            if each.kind < each.VAR_POSITIONAL
        ]
    except (TypeError, ValueError):
        return []


def attributes(value: object) -> dict[str, Any]:
    """Read without asking the object, which may be a lazy proxy."""
    found: dict[str, Any] = {}
    with suppress(AttributeError, TypeError):
        found |= object.__getattribute__(value, "__dict__")
    for name in (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())):
        with suppress(AttributeError):
            found[name] = object.__getattribute__(value, name)
    return {name: each for name, each in found.items() if type(name) is str}


def namespace_of(code: type | FunctionType) -> Mapping[str, Any]:
    if isinstance(code, FunctionType):
        return code.__globals__
    return getattr(sys.modules.get(code.__module__), "__dict__", {})


def is_users(code: type | FunctionType) -> bool:
    namespace = namespace_of(code)
    return bool(modules.users_file(namespace)) or namespace.get("__name__", "__main__") == "__main__"


def is_written(member: object) -> bool:
    """Whether the user wrote this member of a class, which `dataclass` and the like also fill."""
    if type(member) in (property, staticmethod, classmethod, functools.cached_property):
        member = next(getattr(member, name) for name in ("fget", "__func__", "func") if hasattr(member, name))
    function = inspect.unwrap(member) if type(member) is FunctionType else None
    return type(function) is FunctionType and is_users(function) and bool(definitions_of(function.__code__))


def is_data(value: object) -> bool:
    return value is None or issubclass(type(value), (str, bytes, int, float, *CONTAINERS))


def is_bulk(value: object) -> bool:
    """Whether it is a corpus or an index, and no longer a setting."""
    waiting, items, seen = [value], 0, set()
    while waiting and items <= _MOST_ITEMS:
        each: Any = waiting.pop()
        if issubclass(type(each), CONTAINERS) and id(each) not in seen:
            seen.add(id(each))
            items += len(each)
            waiting += each.values() if issubclass(type(each), dict) else each
    return items > _MOST_ITEMS


def behind_their_file(
    namespace: Mapping[str, Any], file: Path, others: list[Any], *, loosely: bool = False
) -> Iterator[CodeType | str]:
    """A module's functions and constant texts that are not as its file has them now, as after an edit with no reload.

    `others` are functions that came from it, which it may no longer hold. `loosely` is for a module that may
    have been patched in place, which moves its functions and leaves deleted ones behind.
    """
    if (tree := syntax.parse(file.read_bytes())) is None:
        return
    classes = [each for each in namespace.values() if issubclass(type(each), type)]
    members = [*namespace.values(), *(each for kind in classes for each in vars(kind).values())]
    defined = {getattr(each, "name", "") for each in syntax.statements(tree)}
    yield from (
        code
        for code in old_functions(members, file, loosely=loosely)
        if not loosely or code.co_name in defined
    )
    yield from old_functions(others, file, loosely=loosely)
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                constant = type(statement.value) is ast.Constant and syntax.is_set_once(name, tree)
                if constant and (value := ascii(namespace.get(name))) != ascii(statement.value.value):  # type: ignore[union-attr]
                    yield f"{name} {value}"


def old_functions(members: list[Any], file: Path, *, loosely: bool) -> list[CodeType]:
    """The code of those functions among `members` that came from this file, and that it no longer has."""
    functions = (attributes(each).get("__wrapped__", each) for each in members)
    loaded = [each.__code__ for each in functions if type(each) is FunctionType]
    try:
        written = list(_inner_code(compile(file.read_bytes(), file, "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return []
    old = [code for code in loaded if code.co_filename == str(file) and code not in written]
    steps = list(map(_steps, written)) if old and loosely else []
    return [code for code in old if _steps(code) not in steps]


def _steps(code: CodeType) -> list[object]:
    """What it does, wherever it stands in its file and whether or not it was compiled with the rest."""
    found: list[object] = [code.co_name]
    for step in dis.get_instructions(code):
        if type(step.argval) is CodeType:
            found.append(_steps(step.argval))
        elif step.opname not in ("NOP", "PUSH_NULL", "EXTENDED_ARG", "JUMP_FORWARD", "COPY_FREE_VARS"):
            is_jump = step.opcode in dis.hasjrel
            found.append((step.opname.replace("METHOD", "ATTR"), None if is_jump else ascii(step.argval)))
    return found


def _inner_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _inner_code(constant)
