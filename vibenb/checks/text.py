"""Checks on the output as text. It is not trimmed first."""

import json
import unicodedata
from abc import abstractmethod
from collections.abc import Collection
from typing import Any, ClassVar, Literal

from pydantic import Field

from vibenb.checks import patterns
from vibenb.checks.base import LocalCheck, Subject
from vibenb.checks.extract import whole_json
from vibenb.diffing.equality import preview
from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.marks import unmarked
from vibenb.options import Text
from vibenb.outcome import PASSED, Outcome
from vibenb.spec import templates
from vibenb.spec.checks import Lookup
from vibenb.values import ABSENT, Json, as_text
from vibenb.wording import clip

_PIECE_OF_JSON = lazy('":|","')


def _text_of(output: Json) -> str:
    """Text as it is; any other value laid out as JSON, but with the texts in it unescaped."""
    return output if type(output) is str else _laid_out(unmarked(output))


def _laid_out(value: Json) -> str:
    if type(value) is dict:
        return "{" + ", ".join(f'"{key}": {_laid_out(item)}' for key, item in value.items()) + "}"
    if type(value) is list:
        return f"[{', '.join(map(_laid_out, value))}]"
    return f'"{value}"' if type(value) is str else as_text(value)


class _TextCheck(LocalCheck):
    filled = ("value",)

    value: Text = Field(min_length=1, description="The text or pattern to look for.")
    case_sensitive: bool = Field(True, description="Whether letter case counts.")


class _Substring(_TextCheck):
    failure: ClassVar[str]

    @abstractmethod
    def holds(self, readings: list[str], value: str) -> bool:
        """`readings` are the output's text, and then any other way to read it."""

    def describe(self) -> str:
        return f"{self.type} {preview(self.value, 40)}"

    def judge(self, subject: Subject) -> Outcome:
        value = subject.fill(self.value)
        readings = _readings(subject.output, value)
        if self.holds(list(map(self._folded, readings)), self._folded(value)):
            return PASSED
        text, size = readings[0], min(len(value) + 10, 50)
        start, end = preview(clip(text, size)), preview(("…" if len(text) > size else "") + text[-size:])
        return Outcome(False, self.failure.format(value=preview(value), start=start, end=end))

    def _folded(self, text: str) -> str:
        """An accent is the same whether or not it is a character of its own."""
        return unicodedata.normalize("NFC", text if self.case_sensitive else text.casefold())


def _readings(output: Json, value: str) -> list[str]:
    """A reply that is JSON is also read without its escapes, and data as JSON if `value` is a piece of JSON."""
    if type(output) is not str:
        if not _PIECE_OF_JSON.search(value):
            return [_text_of(output)]
        data = unmarked(output)
        return [_text_of(output), as_text(data), json.dumps(data, ensure_ascii=False, separators=(",", ":"))]
    parsed = whole_json(output) if "\\" in output else ABSENT
    return [output] if parsed is ABSENT else [output, _text_of(parsed)]


class Contains(_Substring):
    """The output holds `value`."""

    type = "contains"
    failure = "does not contain {value}"

    def holds(self, readings: list[str], value: str) -> bool:
        return any(value in text for text in readings)


class NotContains(_Substring):
    """The output does not hold `value`."""

    type = "not_contains"
    failure = "contains {value}"

    def holds(self, readings: list[str], value: str) -> bool:
        return all(value not in text for text in readings)

    def check_variable(self, name: str, value: Any) -> None:
        is_json_list = isinstance(value, str) and value.startswith('["') and value.endswith('"]')
        if is_json_list or (isinstance(value, Collection) and not isinstance(value, str | bytes)):
            raise SuiteError(
                f"{{{{{name}}}}} holds several values, and not_contains looks for one text. "
                "Write a check for each, or a `custom` check."
            )


class StartsWith(_Substring):
    """The output starts with `value`."""

    type = "starts_with"
    failure = "starts with {start}, not {value}"

    def holds(self, readings: list[str], value: str) -> bool:
        return readings[0].startswith(value)


class EndsWith(_Substring):
    """The output ends with `value`."""

    type = "ends_with"
    failure = "ends with {end}, not {value}"

    def holds(self, readings: list[str], value: str) -> bool:
        return readings[0].endswith(value)


class MaxLength(LocalCheck):
    """The output is short enough."""

    type = "max_length"
    value: int = Field(gt=0, description="The greatest length allowed.")
    unit: Literal["chars", "words"] = Field("chars", description="What is counted.")

    def describe(self) -> str:
        return f"max_length {self.value} {self.unit}"

    def judge(self, subject: Subject) -> Outcome:
        text = _text_of(subject.output)
        if self.unit == "words":
            length = len(text.split())
        else:  # JavaScript counts an emoji as two.
            length = len(text.encode("utf-16-le", "replace")) // 2 if self.dialect else len(text)
        if length <= self.value:
            return PASSED
        return Outcome(False, f"{length:,} {self.unit}, over the limit of {self.value:,}")


class Regex(_TextCheck):
    """The pattern `value` matches somewhere."""

    type = "regex"
    javascript: bool = Field(False, description="Read the pattern as JavaScript does.")

    def prepare(self, lookup: Lookup, diff_schema: Any) -> None:
        self._flags = not self.case_sensitive, self.javascript or bool(self.dialect)
        patterns.check(templates.fill(self.value, patterns.literal), *self._flags)

    def warm_up(self) -> None:
        patterns.compiled("")

    def slips(self, strict: bool) -> dict[str, str]:
        """Single braces are a pattern's own."""
        return templates.slips(self.templates(), single=False)

    def describe(self) -> str:
        return f"regex {self._shown(self.value)}"

    def judge(self, subject: Subject) -> Outcome:
        output = subject.output
        pattern = templates.fill(self.value, lambda name: patterns.literal(subject.placeholders[name]))
        # Data is one line, whatever line breaks its texts hold.
        pattern = pattern if type(output) is str else f"(?s){pattern}"
        try:
            found = patterns.found(pattern, _text_of(output), *self._flags)
        except TimeoutError:
            return Outcome(None, patterns.TOO_SLOW)
        except SuiteError as error:
            return Outcome(None, clip(str(error), 200))
        return PASSED if found else Outcome(False, f"does not match {self._shown(subject.fill(self.value))}")

    def _shown(self, pattern: str) -> str:
        return "/" + clip(pattern, 60).replace("\n", r"\n") + ("/" if self.case_sensitive else "/i")
