"""Checks on the output as text. It is not trimmed first."""

import unicodedata
from abc import abstractmethod
from typing import ClassVar

from vibenb.checks import patterns
from vibenb.checks.base import LocalCheck, Subject
from vibenb.checks.extract import whole_json
from vibenb.diffing.equality import preview
from vibenb.errors import SuiteError
from vibenb.marks import unmarked
from vibenb.outcome import PASSED, Outcome
from vibenb.spec import templates
from vibenb.values import ABSENT, Json, as_text
from vibenb.wording import clip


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
    def __init__(self, options: dict[str, Json]) -> None:
        self._options = options
        self._value = options["value"]
        self._any_case = not options.get("case_sensitive", True)

    def options(self) -> dict[str, Json]:
        return self._options


class _Substring(_TextCheck):
    failure: ClassVar[str]

    @abstractmethod
    def holds(self, readings: list[str], value: str) -> bool:
        """`readings` are the output's text, and then any other way to read it."""

    def describe(self) -> str:
        return f"{self.type} {preview(self._value, 40)}"

    def judge(self, subject: Subject) -> Outcome:
        value = templates.fill(self._value, subject.placeholders.__getitem__)
        readings = _readings(subject.output, value)
        if self.holds(list(map(self._folded, readings)), self._folded(value)):
            return PASSED
        text, size = readings[0], min(len(value) + 10, 50)
        start, end = preview(clip(text, size)), preview(("…" if len(text) > size else "") + text[-size:])
        return Outcome(False, self.failure.format(value=preview(value), start=start, end=end))

    def _folded(self, text: str) -> str:
        """An accent is the same whether or not it is a character of its own."""
        return unicodedata.normalize("NFC", text.casefold() if self._any_case else text)


def _readings(output: Json, value: str) -> list[str]:
    """A reply that is JSON is also read without its escapes, and data with them if `value` is a piece of JSON."""
    if type(output) is not str:
        return [_text_of(output), as_text(unmarked(output))] if '": ' in value else [_text_of(output)]
    parsed = whole_json(output) if "\\" in output else ABSENT
    return [output] if parsed is ABSENT else [output, _text_of(parsed)]


class Contains(_Substring):
    type = "contains"
    failure = "does not contain {value}"

    def holds(self, readings: list[str], value: str) -> bool:
        return any(value in text for text in readings)


class NotContains(_Substring):
    type = "not_contains"
    failure = "contains {value}"

    def holds(self, readings: list[str], value: str) -> bool:
        return all(value not in text for text in readings)


class StartsWith(_Substring):
    type = "starts_with"
    failure = "starts with {start}, not {value}"

    def holds(self, readings: list[str], value: str) -> bool:
        return readings[0].startswith(value)


class EndsWith(_Substring):
    type = "ends_with"
    failure = "ends with {end}, not {value}"

    def holds(self, readings: list[str], value: str) -> bool:
        return readings[0].endswith(value)


class MaxLength(_TextCheck):
    type = "max_length"

    def describe(self) -> str:
        return f"max_length {self._value} {self._options.get('unit', 'chars')}"

    def judge(self, subject: Subject) -> Outcome:
        text, unit = _text_of(subject.output), self._options.get("unit", "chars")
        length = len(text.split()) if unit == "words" else self._characters(text)
        if length <= self._value:
            return PASSED
        return Outcome(False, f"{length:,} {unit}, over the limit of {self._value:,}")

    def _characters(self, text: str) -> int:
        return len(text)


class JavaScriptLength(MaxLength):
    def _characters(self, text: str) -> int:
        return len(text.encode("utf-16-le", "replace")) // 2


class Regex(_TextCheck):
    type = "regex"
    javascript = False

    def __init__(self, options: dict[str, Json]) -> None:
        super().__init__(options)
        patterns.compiled(templates.fill(self._value, patterns.literal), self._any_case, self.javascript)

    def describe(self) -> str:
        return f"regex {self._shown(self._value)}"

    def judge(self, subject: Subject) -> Outcome:
        output, filled = subject.output, subject.placeholders
        pattern = templates.fill(self._value, lambda name: patterns.literal(filled[name]))
        # Data is one line, whatever line breaks its texts hold.
        pattern = pattern if type(output) is str else f"(?s){pattern}"
        try:
            found = patterns.found(pattern, _text_of(output), self._any_case, self.javascript)
        except TimeoutError:
            return Outcome(None, patterns.TOO_SLOW)
        except SuiteError as error:
            return Outcome(None, clip(str(error), 200))
        if found:
            return PASSED
        return Outcome(
            False, f"does not match {self._shown(templates.fill(self._value, filled.__getitem__))}"
        )

    def _shown(self, pattern: str) -> str:
        return "/" + clip(pattern, 60).replace("\n", r"\n") + ("/i" if self._any_case else "/")


class JavaScriptRegex(Regex):
    javascript = True
