"""A piece of YAML and where it came from, so that every error can name its line."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from msgspec import Struct
from pydantic import ValidationError

from vibenb.errors import PlacedError, SuiteError
from vibenb.lazy_re import lazy
from vibenb.memory import bulk
from vibenb.options import explain
from vibenb.spec.files import read_text, shown
from vibenb.spec.yaml import yaml_reader

Key = str | int
Value = TypeVar("Value")

UNRESOLVED = "this is an unresolved merge conflict. Resolve it first."

_MOST_SAID = 10
_MOST_PLACED = 200
_CONFLICT = lazy(r"^<{7} .*\n(?:.*\n)*?={7}$", re.MULTILINE)


def conflict(text: str) -> tuple[int, str] | None:
    """The line of a merge conflict in `text`, and what to say of it."""
    start = text.find("<<<<<<< ")
    if start < 0 or not _CONFLICT.match(text, start):
        return None
    return text.count("\n", 0, start) + 1, UNRESOLVED


def read_merged(path: Path) -> str:
    """The text of a file in which a merge conflict would otherwise pass for content."""
    if found := conflict(text := read_text(path)):
        raise SuiteError(f"{shown(path)}, line {found[0]}: {found[1]}")
    return text


class Source(Struct, frozen=True):
    name: str
    """Such as `vibenb.yaml` or `review.ipynb, cell 3`."""
    text: str | None = None
    """None for a suite that was written in Python."""
    lines_above: int = 0

    def where(self, *keys: Key) -> str:
        if self.text is not None:
            with bulk():
                line, _ = yaml_reader.Places(self.text).of(keys)
            return f"{self.name}, line {line + self.lines_above}"
        return ", ".join([self.name, ".".join(map(str, keys))]) if keys else self.name

    def load(self) -> Any:
        text = self.text or ""
        try:
            with bulk():
                return yaml_reader.load(text)
        except yaml.MarkedYAMLError as error:
            if found := conflict(text):
                raise self.refusal([(found[0], 1, found[1])]) from None
            raise self.refusal([_syntax(error)]) from None
        except (yaml.reader.ReaderError, UnicodeEncodeError):
            odd = yaml.reader.Reader.NON_PRINTABLE.search(text)
            line = text.count("\n", 0, odd.start() if odd else 0) + 1
            raise self.refusal(
                [(line, 1, "YAML does not allow a control character here. Remove it.")]
            ) from None

    def validate(self, validator: Callable[..., Value], data: Any) -> Value:
        """Run a pydantic validator on `data`, the whole of this source."""
        try:
            with bulk():
                return validator(data, context={})
        except ValidationError as error:
            details = error.errors(include_url=False, include_input=False)[:_MOST_PLACED]
        problems = [(*explain(detail), detail.get("ctx", {}).get("on_key", False)) for detail in details]
        if self.text is None:
            said = (f"{self.where(*keys)}: {text}" for keys, text, _ in problems[:_MOST_SAID])
            raise PlacedError("\n".join(said))
        with bulk():
            places = yaml_reader.Places(self.text)
        raise self.refusal([(*places.of(keys, on_key), text) for keys, text, on_key in problems])

    def refusal(self, places: Sequence[tuple[int, int, str]]) -> PlacedError:
        ordered = sorted(set(places))
        lines = [f"{self.name}, line {line + self.lines_above}: {message}" for line, _, message in ordered]
        return PlacedError("\n".join(lines[:_MOST_SAID]), ordered)


def _syntax(error: yaml.MarkedYAMLError) -> tuple[int, int, str]:
    message, mark = str(error.problem), error.problem_mark
    if not isinstance(error, yaml.constructor.ConstructorError):
        advice = "Check the indentation, and put text that holds `: ` or starts with a symbol in quotes."
        if "nesting" in message:
            advice = f"Keep it within {yaml_reader.MAX_NESTING} levels deep."
        elif "escape" in message or "hexdecimal" in message:
            advice = "Use single quotes around text that holds a backslash."
        elif "tab" in message or "cannot start any token" in message:
            advice = "Indent with spaces, not tabs, and put text that starts with a symbol in quotes."
        elif re.search("quoted scalar|flow|simple key", error.context or ""):
            advice, mark = "Check the quotes, brackets and colons from here on.", error.context_mark
        message = f"this is not valid YAML: {message}. {advice}"
    return (mark.line + 1, mark.column + 1, message) if mark else (1, 1, message)
