"""From a row to a case that is ready to run: variables layered, templates filled, checks and model chosen."""

from collections.abc import Mapping
from typing import Any

from vibenb.diffing.paths import ROOT
from vibenb.errors import SuiteError
from vibenb.spec import templates
from vibenb.spec.checks import CheckSpec, ExactMatchSpec, FuzzyMatchSpec, GoldenSpec, Rule
from vibenb.spec.identity import as_written, last_user_turn
from vibenb.spec.resolved import Case, ModelChoice
from vibenb.spec.rows import Row
from vibenb.spec.scalars import as_argument
from vibenb.spec.spelling import closest
from vibenb.spec.suite import ModelKeys, SuiteSpec
from vibenb.spec.tables import Attachment
from vibenb.values import ABSENT, Json, as_text


def _layered(base: ModelChoice, keys: ModelKeys | ModelChoice) -> ModelChoice:
    """The nearer level wins, key by key; but one provider's address and key never pass to another."""
    if keys.provider and base.provider and keys.provider != base.provider:
        base = ModelChoice(base.model)
    return ModelChoice(
        keys.model or base.model,
        keys.provider or base.provider,
        keys.base_url or base.base_url,
        keys.api_key_env or base.api_key_env,
    )


class CaseBuilder:
    def __init__(
        self,
        spec: SuiteSpec,
        prompt: str | None,
        overrides: dict[str, Any],
        target: ModelChoice | None,
        *,
        strict: bool,
    ) -> None:
        """`strict` refuses a variable in single braces, which wobble sends as it is."""
        self.spec, self.prompt, self.overrides, self.target = spec, prompt, overrides, target
        self.is_prompt = spec.function is None
        self.used = {*templates.names(prompt), *templates.names(spec.input)}
        """Every variable that a template has asked for so far."""
        self.shows_input = "input" in self.used
        self.wraps_input = "input" in templates.names(spec.input)
        self.strict = strict and self.is_prompt  # A function may well format its own input.
        self.unfilled = templates.in_single_braces([prompt, spec.input])
        self.suite_checks = tuple(spec.expect)
        self.default_checks = self.suite_checks or (GoldenSpec.model_validate({}),)
        self.tags = tuple(spec.tags)
        self.stated = _layered(ModelChoice(""), spec)
        self.model = self._model(self.stated)

    def _model(self, stated: ModelChoice) -> ModelChoice | None:
        if self.is_prompt and self.target:
            stated = self._compared(self.target)
        elif self.is_prompt:
            stated = _layered(
                stated, ModelChoice(self.overrides.get("model", ""), self.overrides.get("provider"))
            )
        return stated if stated.model else None

    def _compared(self, target: ModelChoice) -> ModelChoice:
        """A target stays on the suite's own server, unless it names another provider."""
        provider = self.stated.provider or "openai"
        if self.stated.base_url and not target.base_url and target.provider in (None, provider):
            return _layered(self.stated, target)
        return target

    def unlisted(self, case_id: str, own: Mapping[str, Json]) -> Case:
        row = Row(
            case_id, own.get("input"), own.get("turns"), own.get("variables", {}), own.get("expected", ABSENT)
        )
        try:
            return self.build(case_id, row, dict(own))
        except SuiteError as error:
            raise SuiteError(f"{self.spec.id}/{case_id}: {error}") from None

    def build(self, case_id: str, row: Row, own: dict[str, Json]) -> Case:
        values = {**(row.blanks or {}), **self.spec.variables, **row.variables, **self.overrides}
        given, turns, model = row.input, row.turns, self.model
        if self.strict and (self.unfilled or row.written):
            self._refuse_unfilled(row, values)

        def text_of(name: str) -> str:
            self.used.add(name)
            if name not in values:
                raise _undefined(name, values)
            return _text(values[name])

        if written := row.written:
            given, turns = templates.fill(given, text_of), templates.fill(turns, text_of)
            if written.model or written.provider or written.base_url or written.api_key_env:
                model = self._model(_layered(self.stated, written))
        if given is not None and self.shows_input:
            values["input"] = self.overrides.get("input", given)
        replaced = turns and any(turn["role"] == "system" for turn in turns)
        system = None if replaced else templates.fill(self.prompt, text_of)
        if self.spec.input is not None and not turns and (given is None or self.wraps_input):
            given = templates.fill(self.spec.input, text_of)
        if self.is_prompt and given is None and not turns and "input" in (row.blanks or ()):
            raise SuiteError("the `input` is empty. Fill it in, or remove the row.")
        if "input" in (row.blanks or ()):
            del values["input"]
        checks = self._checks(row)
        if self.is_prompt:
            _check_sendable(given, turns, values, model)
            if isinstance(own.get("expected"), int | float) and not any(map(_parses_json, checks)):
                own["expected"] = _text(row.expected)  # The reply `4` is text, and must equal `expected: 4`.
            given = None if given is None else _text(given)
            values = {name: as_written(value) for name, value in values.items()}
        else:
            given = given.path if type(given) is Attachment else as_argument(given)
            values = {name: as_argument(value) for name, value in values.items()}
        label = row.description or _label(given, turns) or case_id
        tags = tuple(dict.fromkeys((*self.tags, *row.tags))) if row.tags else self.tags
        return Case(case_id, label, given, turns, values, own, checks, tags, system, model, made=not row.id)

    def _refuse_unfilled(self, row: Row, values: Mapping[str, Any]) -> None:
        own = [row.input, row.turns] if row.written else []
        known = {*values, *(["input"] if row.input is not None else [])}
        slips = (self.unfilled | templates.in_single_braces(own) - {"input"}) & known
        if slips := slips and slips - self.used - set(templates.names(own)):
            name = min(slips)
            where = "prompt" if name in templates.in_single_braces(self.prompt) else "input"
            raise SuiteError(
                f"the {where} has {{{name}}}, which is no template, yet this case has a value for it. "
                f"To fill it in, write {{{{{name}}}}}; to send it as it is, use another word."
            )

    def _checks(self, row: Row) -> tuple[CheckSpec, ...]:
        checks = (*self.suite_checks, *row.expect) if row.expect else self.default_checks
        return tuple(_accepting(check, row.alternatives) for check in checks) if row.alternatives else checks


def _text(value: Any) -> str:
    if type(value) is str and value.isascii():
        return value
    return "" if value is None else as_text(as_written(value))


def _parses_json(check: CheckSpec) -> bool:
    return getattr(check, "parse", None) == "json"


def _label(given: Any, turns: list[dict[str, str]] | None) -> str | None:
    if given is None:
        return last_user_turn(turns or [])
    try:
        return _text(given)
    except ValueError:
        return None


def _undefined(name: str, values: Mapping[str, Any]) -> SuiteError:
    match = closest(name, values)
    advice = f"Did you mean `{match}`?" if match else "Add it under `variables`, or as a column."
    return SuiteError(f"{{{{{name}}}}} has no value in this case. {advice}")


def _check_sendable(
    given: Any, turns: list[dict[str, str]] | None, values: Mapping[str, Any], model: ModelChoice | None
) -> None:
    if model is None:
        raise SuiteError("nothing answers this case. Give the suite a `model` or a `function`.")
    if type(given) is Attachment:
        raise SuiteError(
            "a prompt takes only text. Convert this file, or test a `function`, which gets its path."
        )
    if turns and last_user_turn(turns) is None:
        raise SuiteError("`turns` has no turn with `role: user`. Add one.")
    if given is None and not turns:
        column = next(iter(values), None)
        advice = (
            f'Add one, or give the suite a template: `input: "{{{{{column}}}}}"`.' if column else "Add one."
        )
        raise SuiteError(f"the case has no `input` or `turns`. {advice}")


def _accepting(check: CheckSpec, answers: list[str]) -> CheckSpec:
    if isinstance(check, ExactMatchSpec | FuzzyMatchSpec):
        raise SuiteError(f"`{check.type}` takes one right answer, and this case lists several. Use `golden`.")
    if not isinstance(check, GoldenSpec):
        return check
    rule = check.rules.get(ROOT) or Rule.model_validate({})
    rule = rule.model_copy(update={"alternatives": [*(rule.alternatives or ()), *answers]})
    return check.model_copy(update={"rules": check.rules | {ROOT: rule}})
