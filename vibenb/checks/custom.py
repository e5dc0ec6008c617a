"""Checks that the user writes: a function that judges the output, or a note of one that is still to write."""

import dataclasses
import functools
import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from vibenb.checks.base import CallingCheck, LocalCheck, Services, Subject
from vibenb.checks.golden import default_value
from vibenb.checks.user_code import name_of, source_digest
from vibenb.diffing.equality import preview
from vibenb.diffing.tolerance import is_number
from vibenb.errors import SuiteError
from vibenb.marks import for_judging
from vibenb.options import Data, Reference, Text
from vibenb.outcome import Outcome
from vibenb.spec.checks import Lookup
from vibenb.spec.resolved import Case
from vibenb.spec.tables.unread import words_in
from vibenb.values import ABSENT, Json, as_text, own_copy, to_json
from vibenb.wording import one_line

_FORM = (
    "def evaluate(output, input), which may also take `golden`, `case`, `trace`, `meta` and what `with` gives"
)
_BY_NAME = ("input", "golden", "case", "trace", "meta")


class Custom(CallingCheck):
    """Your own function judges the output."""

    type = "custom"
    scored = True
    takes_case = True
    filled = ("with_",)

    evaluator: Reference = Field(description="The function: `name`, `package.module:name` or `path.py:name`.")
    with_: dict[Text, Data] = Field({}, alias="with", description="Keyword arguments for the function.")

    @property
    def code(self) -> Any:
        return self.evaluator

    def prepare(self, lookup: Lookup, diff_schema: Any) -> None:
        """`evaluator` is a function, or a module or object that has `evaluate`."""
        evaluator: object = lookup(self.evaluator)
        self._function: Any = getattr(evaluator, "evaluate", evaluator)
        try:
            signature = inspect.signature(self._function)
        except (TypeError, ValueError):
            raise SuiteError(
                f"the evaluator is not a function and has no `evaluate`. Write {_FORM}"
            ) from None
        parameters = list(signature.parameters.values())
        self._named = [p.name for p in parameters[1:] if p.name in _BY_NAME and p.kind != p.POSITIONAL_ONLY]
        # The second parameter is the input whatever it is called, unless it has a default of its own.
        self._takes_input = any(
            p.name not in (*self._named, *self.with_) and p.default is p.empty and p.kind <= p.VAR_POSITIONAL
            for p in parameters[1:2]
        )
        try:
            signature.bind(*[None] * (1 + self._takes_input), **dict.fromkeys(self._named), **self.with_)
        except TypeError as error:
            raise SuiteError(f"the evaluator cannot be called: {error}. Write {_FORM}") from None
        golden, case = "golden" in self._named, "case" in self._named
        vars(self).update(  # What this check reads is up to its function.
            reads_golden=golden,
            needs_golden=golden and signature.parameters["golden"].default is signature.empty,
            reads_case=case,
            reads_expected=case and "expected" in words_in([self._function]),
        )
        self._source = source_digest(self._function)

    def options(self) -> dict[str, Json]:
        return self._stated("evaluator") | {"evaluator": name_of(self._function), "source": self._source}

    def paths(self) -> list[str]:
        return [*super().paths(), *(f"${name}" for name in ("trace", "meta") if name in self._named)]

    def describe(self) -> str:
        return f"custom {name_of(self._function)}"

    async def judge(self, subject: Subject, case: Case, services: Services) -> Outcome:
        golden, output = subject.golden if self.reads_golden else ABSENT, subject.output
        if self.reads_golden:
            golden, output = default_value(golden), default_value(output)
        golden, output = map(own_copy, for_judging(golden, output))
        known = {"input": case.label if case.input is None else own_copy(case.input)}
        if "case" in self._named:
            data = {key: own_copy(getattr(case, key)) for key in ("input", "turns", "variables", "own")}
            known["case"] = dataclasses.replace(case, **data)
        if golden is not ABSENT:
            known["golden"] = golden
        known |= {
            name: own_copy(subject.context(f"${name}")) for name in ("trace", "meta") if name in self._named
        }
        named = {name: known[name] for name in self._named if name in known} | subject.fill(self.with_)
        function = functools.partial(self._function, **named) if named else self._function
        arguments = [output, known["input"]] if self._takes_input else [output]
        return _outcome(await services.call(function, *arguments))


class Todo(LocalCheck):
    """Something is still to be written. The case gets no verdict until this check is removed."""

    type = "todo"

    note: Text = Field(min_length=1, description="What is to be written.")
    was: Data = Field(None, description="What another tool had here, to go by.")

    def judge(self, subject: Subject) -> Outcome:
        return Outcome(None, f"{one_line(self.note)} Then remove this `todo`.")


def _outcome(returned: object) -> Outcome:
    try:
        result = to_json(returned)
    except ValueError as error:
        return Outcome(None, f"the evaluator's result is no verdict: {error}")
    if type(result) is bool:
        return Outcome(result, "" if result else "the evaluator returned False")
    fields = dict(result) if isinstance(result, Mapping) else {"score": result}
    score = fields["score"] if is_number(fields.get("score")) else None
    if measured := score is not None and fields.keys().isdisjoint(("passed", "pass")):
        del fields["score"]
    passed = fields.pop("passed" if "passed" in fields else "pass", measured or None)
    if type(passed) is not bool:
        wanted = 'True, False, a number or {"passed": True or False, "detail": text}'
        return Outcome(None, f"the evaluator returned {preview(result)}; it must return {wanted}")
    detail = as_text(fields.pop("detail" if "detail" in fields else "summary", None) or "")
    reasoning = as_text(fields.pop("reasoning", None) or ("" if one_line(detail) == detail else detail))
    metadata = fields.pop("metadata") if type(fields.get("metadata")) is dict else {}
    return Outcome(
        passed,
        one_line(detail),
        reasoning,
        metadata=fields | metadata or None,
        score=score,
        measured=measured,
    )
