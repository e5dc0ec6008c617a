"""Variables that are plainly a reference answer or a check, and so must not go unread."""

import ast
import functools
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import CodeType
from typing import Any, Literal

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.spec.checks import built_in
from vibenb.spec.tables.promptfoo import is_assertion
from vibenb.spec.user_code import named_files, objects
from vibenb.spec.user_code.digests import Reach

Meaning = Literal["reference", "part", "doubtful", "check"]
"""A `reference` is the whole right answer by any reading. A `part` is some of it.

A `doubtful` one may as well be plain data.
"""

_WHOLE = "(answer|output|response|completion|result)"
_WORDS = "((word|term|phrase|keyword|string|substring|text|content|output)s?)"
_NAMES: dict[Meaning, re.Pattern[str]] = {
    "reference": lazy(
        f"(expected|reference|correct|ideal|gold|golden|groundtruth){_WHOLE}|groundtruth|ideal"
    ),
    "part": lazy(
        f"(expected|groundtruth).*|(desired|wanted|intended|preferred|right)({_WHOLE}|reply|label)s?"
    ),
    "doubtful": lazy(
        "references?|answers?|target|gold|golden"
        f"|(reference|correct|ideal|gold|golden|target|true|accepted|acceptable)({_WHOLE}|label)s?"
    ),
    "check": lazy(
        r"expect|assert(ion)?s?\d*|checks|evaluators|expectations|graders|scorers|rubrics?|criteria"
        "|(must|should)(not|nt|never)?(contain|include|mention|match|say).*|(not|i)contains"
        f"|(forbidden|banned|prohibited|disallowed|unwanted){_WORDS}?|(required|mandatory){_WORDS}"
    ),
}


@functools.lru_cache(maxsize=4096)
def meaning_of(name: str) -> Meaning | None:
    """By the name alone, however it is spelt: `expected_output`, `Expected Output`, `expectedOutput`."""
    letters = re.sub(r"[\W_]+", "", str(name)).casefold()
    return next((meaning for meaning, names in _NAMES.items() if names.fullmatch(letters)), None)


def suspects(variables: Mapping[str, Any]) -> list[tuple[str, Meaning]]:
    found: list[tuple[str, Meaning]] = []
    for name, value in variables.items():
        meaning = meaning_of(name) or ("check" if type(value) is not str and _are_checks(value) else None)
        if meaning and not (value is None or (type(value) in (list, dict, str) and not value)):
            found.append((name, meaning))
    return found


def _are_checks(value: Any) -> bool:
    first = value[0] if type(value) is list and value else value
    if type(first) is not dict or "value" not in first or type(kind := first.get("type")) is not str:
        return False
    return kind in built_in() or ("-" in kind and is_assertion(kind)) or kind in ("equals", "icontains")


def refusal(name: str, meaning: Meaning, *, from_table: bool) -> SuiteError:
    keep = f"To keep it as a variable, add `columns: {{{name}: {name}}}`."
    if meaning == "check":
        use = f"Write it under `expect`, or use it in a check as {{{{{name}}}}}."
        return SuiteError(f"`{name}` looks like a check, but nothing reads it. {use} {keep}")
    use = f"add `columns: {{expected: {name}}}`" if from_table else "make it the case's `expected`"
    return SuiteError(
        f"`{name}` looks like the right answer, but nothing reads it. To compare with it, {use}. {keep}"
    )


def words_in(functions: Iterable[Callable[..., Any]]) -> set[str]:
    """The names that the functions may read from a mapping, as far as their code shows.

    These are the texts in them, and in the helpers and constants of their own module that they use, with
    the fields of each text that is a format, and the helpers' parameters, which `**` can fill. An attribute
    is given with a dot before it. Where they hand on all their variables, the code and the files that these
    reach count too, and `**` says that they become the arguments of a call.
    """
    words: set[str] = set()
    seen: set[int] = set()

    def visit(value: Any, scope: dict[str, Any]) -> None:
        if id(value) in seen:
            return
        seen.add(id(value))
        if isinstance(value, str):
            words.update([value], re.findall(r"[{$] *(\w+)", value))
        elif isinstance(value, tuple | frozenset):
            for item in value:
                visit(item, scope)
        elif isinstance(value, CodeType):
            words.update(f".{name}" for name in value.co_names)
            for item in (*value.co_consts, *map(scope.get, value.co_names)):
                visit(item, scope)
        elif inspect.isfunction(inner := _innermost(value)) and inner.__globals__ is scope:
            code = inner.__code__
            words.update(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
            visit(code, scope)

    for function in map(_innermost, functions):
        function = function if inspect.isfunction(function) else type(function).__call__
        if inspect.isfunction(function):
            visit(function.__code__, function.__globals__)
            if ".vars" in words:
                words |= _words_further_on(function)
    return words


def _words_further_on(function: Any) -> set[str]:
    calls = (node for each in objects.definitions_of(function.__code__) for node in ast.walk(each))
    spread, handed_on = False, False
    for call in (node for node in calls if type(node) is ast.Call):
        given = [(None, each) for each in call.args] + [
            (each.arg or "**", each.value) for each in call.keywords
        ]
        for name in (name for name, value in given if getattr(value, "attr", "") == "vars"):
            handed_on = True
            spread |= name == "**" and getattr(call.func, "attr", "") not in (
                "format",
                "substitute",
                "safe_substitute",
            )
    if not handed_on:
        return set()
    reach = Reach(function)
    words = {"**"} if spread else set()
    for each in reach.functions:
        if each is not function and each.__globals__ is not function.__globals__:
            words |= {
                *each.__code__.co_varnames,
                *(name for name in each.__code__.co_consts if type(name) is str),
            }
    texts = [*named_files.texts_in(reach), *named_files.read(named_files.named_by(reach, Path.cwd()))]
    return words | {name for text in texts for name in re.findall(r"[{$] *(\w+)", text)}


def _innermost(value: Any) -> Any:
    """The plain function inside a partial, a method or a decorator."""
    while isinstance(value, functools.partial):
        value = value.func
    value = value.__func__ if inspect.ismethod(value) else value
    return inspect.unwrap(value) if inspect.isroutine(value) else value
