"""Paths into a value, such as `lines[sku=A1].qty`, and the wildcards that rules may add."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Final, TypeAlias

from msgspec import Struct

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy

ROOT: Final = "$"
OUTPUT: Final = "$output"
is_key = lazy(r"\$(?:output|trace|meta)(?:[.\[]|\Z)").match
"""Whether a text names a part of an answer, such as `$trace.tool_calls`. As a first step it reads as that path."""


class Item(Struct, frozen=True):
    """An item of a list: the one whose `field` reads `text`, else the one at `index`, else any."""

    index: int | None = None
    field: str | None = None
    text: str = ""


class Glob(Struct, frozen=True):
    """Keys that fit a pattern with `*` in it. `**` stands for any number of steps."""

    text: str


Step: TypeAlias = str | Item | Glob
Steps: TypeAlias = tuple[Step, ...]

ANY_ITEM: Final = Item()
ANY_DEPTH: Final = Glob("**")

_QUOTED = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_NAME = lazy(r'[^.\[\]"]+')
_BRACKET = lazy(
    rf"\[(?:(?P<any>\*)|(?P<index>[0-9]{{1,18}})|(?P<key>{_QUOTED})"
    rf'|(?P<field>{_QUOTED}|[^\[\]"=*]+)=(?P<text>{_QUOTED}|[^\[\]"*]+))\]'
)
_SPECIAL_IN_KEY = lazy(r'[.\[\]"*]').search
_SPECIAL_IN_SELECTOR = lazy(r'[\[\]"*=]').search


def parse_path(path: str) -> Steps:
    """The steps of a path. Raises SuiteError for bad syntax."""
    rooted = path == ROOT or path.startswith(("$.", "$["))
    steps: list[Step] = []
    at = int(rooted)
    while at < len(path) or not path:
        if found := _BRACKET.match(path, at):
            steps.append(_bracket(found))
        elif (at == 0 or path[at] == ".") and (found := _NAME.match(path, at + (at > 0))):
            steps.append(Glob(found[0]) if "*" in found[0] else found[0])
        else:
            raise SuiteError(
                f"the path {path!r} cannot be read at character {at + 1}. Write it like "
                'total, lines[*].qty, lines[0], lines[sku=A1] or ["a.b"]; $ is the whole value'
            )
        at = found.end()
    return tuple(steps)


def _bracket(found: re.Match[str]) -> Step:
    if found["any"]:
        return ANY_ITEM
    if found["index"]:
        return Item(int(found["index"]))
    if found["key"]:
        return _unquote(found["key"])
    return Item(None, _unquote(found["field"]), _unquote(found["text"]))


def _unquote(text: str) -> str:
    return str(json.loads(text)) if text.startswith('"') else text.strip()


def format_path(steps: Iterable[Step]) -> str:
    """The text that `parse_path` reads back. Keys that are not plain words are quoted."""
    parts: list[str] = []
    for number, step in enumerate(steps):
        if type(step) is str and step.isidentifier() and step.isascii():
            parts.append(f".{step}" if parts else step)
        elif number == 0 and isinstance(step, str) and is_key(step):
            parts += filter(None, [step.removeprefix(OUTPUT).removeprefix(".")])
        elif isinstance(step, Item):
            parts.append(f"[{_inside(step)}]")
        elif isinstance(step, str) and (step == ROOT or _SPECIAL_IN_KEY(step) or not _is_plain(step)):
            parts.append(f"[{_quote(step)}]")
        else:
            parts.append(("." if parts else "") + (step if isinstance(step, str) else step.text))
    return "".join(parts) or ROOT


def generalise(steps: Steps) -> Steps:
    """The same steps, for any item of each list on the way."""
    return tuple([ANY_ITEM if isinstance(step, Item) else step for step in steps])


@lru_cache(maxsize=4096)
def format_pattern(steps: Steps) -> str:
    """For generalised steps, of which a run has few."""
    return format_path(steps)


def _inside(item: Item) -> str:
    if item.field is None:
        return "*" if item.index is None else str(item.index)
    return f"{_in_selector(item.field)}={_in_selector(item.text)}"


def _in_selector(text: str) -> str:
    return text if _is_plain(text) and not _SPECIAL_IN_SELECTOR(text) else _quote(text)


def _is_plain(text: str) -> bool:
    return bool(text) and text.isprintable() and text == text.strip()


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())
