"""Checks on the output as text. It is not trimmed first."""

from abc import abstractmethod
from typing import ClassVar

from vibenb.checks import patterns
from vibenb.checks.base import LocalCheck, Subject
from vibenb.diffing.equality import preview
from vibenb.outcome import PASSED, Outcome
from vibenb.values import Json, as_text
from vibenb.wording import clip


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
    def holds(self, text: str, value: str) -> bool: ...

    def describe(self) -> str:
        return f"{self.type} {preview(self._value, 40)}"

    def judge(self, subject: Subject) -> Outcome:
        text, value = as_text(subject.output), self._value
        if self.holds(text.casefold(), value.casefold()) if self._any_case else self.holds(text, value):
            return PASSED
        size = min(len(value) + 10, 50)
        start, end = preview(clip(text, size)), preview(("…" if len(text) > size else "") + text[-size:])
        return Outcome(False, self.failure.format(value=preview(value), start=start, end=end))


class Contains(_Substring):
    type = "contains"
    failure = "does not contain {value}"

    def holds(self, text: str, value: str) -> bool:
        return value in text


class NotContains(_Substring):
    type = "not_contains"
    failure = "contains {value}"

    def holds(self, text: str, value: str) -> bool:
        return value not in text


class StartsWith(_Substring):
    type = "starts_with"
    failure = "starts with {start}, not {value}"

    def holds(self, text: str, value: str) -> bool:
        return text.startswith(value)


class EndsWith(_Substring):
    type = "ends_with"
    failure = "ends with {end}, not {value}"

    def holds(self, text: str, value: str) -> bool:
        return text.endswith(value)


class MaxLength(_TextCheck):
    type = "max_length"

    def describe(self) -> str:
        return f"max_length {self._value} {self._options.get('unit', 'chars')}"

    def judge(self, subject: Subject) -> Outcome:
        text, unit = as_text(subject.output), self._options.get("unit", "chars")
        # Characters are counted as JavaScript does, so that a wobble suite keeps its verdicts.
        length = len(text.split()) if unit == "words" else len(text.encode("utf-16-le", "replace")) // 2
        if length <= self._value:
            return PASSED
        return Outcome(False, f"{length:,} {unit}, over the limit of {self._value:,}")


class Regex(_TextCheck):
    type = "regex"

    def __init__(self, options: dict[str, Json]) -> None:
        super().__init__(options)
        patterns.compiled(self._value, self._any_case)

    def describe(self) -> str:
        return f"regex {self._shown()}"

    def judge(self, subject: Subject) -> Outcome:
        try:
            found = patterns.found(self._value, as_text(subject.output), self._any_case)
        except TimeoutError:
            return Outcome(None, patterns.TOO_SLOW)
        return PASSED if found else Outcome(False, f"does not match {self._shown()}")

    def _shown(self) -> str:
        return "/" + clip(self._value, 60).replace("\n", r"\n") + ("/i" if self._any_case else "/")
