"""Naming a user's function by what it does, so that an edited judge is a different check."""

import functools
import inspect
import linecache
from collections.abc import Callable
from contextlib import suppress
from types import CodeType
from typing import Any

from vibenb.values import digest, to_json


def name_of(function: Callable[..., Any]) -> str:
    target = function.func if isinstance(function, functools.partial) else function
    return str(getattr(target, "__name__", type(target).__name__))


def source_digest(function: Callable[..., Any]) -> str:
    """The same in a notebook and in CI, as it holds no file name, line number or address."""
    if isinstance(function, functools.partial):
        return digest(
            [source_digest(function.func), *map(_plain, (*function.args, *function.keywords.items()))]
        )
    target = inspect.unwrap(function)
    if not inspect.isroutine(target) and not inspect.isclass(target):
        target = type(target).__call__
    captured = []
    for cell in getattr(target, "__closure__", None) or ():
        with suppress(ValueError):  # The variable is not set yet.
            captured.append(_plain(cell.cell_contents))
    code = getattr(target, "__code__", None)
    with suppress(OSError, TypeError):
        text = (
            _text(code, code.co_filename, source_of(code.co_filename)) if code else inspect.getsource(target)
        )
        return digest([text.strip(), captured])
    compiled = [code.co_code.hex(), code.co_names, list(map(_plain, code.co_consts))] if code else None
    return digest([name_of(function), compiled, captured])


def source_of(file: str) -> str:
    linecache.checkcache(file)
    return "".join(linecache.getlines(file))


@functools.lru_cache(maxsize=256)
def _text(code: CodeType, _file: str, _source: str) -> str:
    """Finding where a function ends is slow, and a recorded step is named at each call."""
    return inspect.getsource(code)


def _plain(value: object) -> object:
    """Settings count; lists and other objects that a function may fill as it runs do not."""
    with suppress(ValueError):
        if isinstance(value, str | int | float | tuple | frozenset):
            return to_json(value)
    return None
