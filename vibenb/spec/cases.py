"""From a row to a case that is ready to run: variables layered, templates filled, checks and model chosen."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from vibenb.errors import SuiteError
from vibenb.options import as_argument
from vibenb.spec import templates
from vibenb.spec.attachments.attachment import Attachment
from vibenb.spec.attachments.finding import settle
from vibenb.spec.attachments.message_parts import joined
from vibenb.spec.checks import Check, plain_golden
from vibenb.spec.extras import with_extras
from vibenb.spec.identity import as_written, last_user_turn
from vibenb.spec.placeholders import Placeholders, names_in
from vibenb.spec.resolved import Case, ModelChoice, leaves_vendor
from vibenb.spec.suite import CaseSpec, ModelKeys, SuiteSpec
from vibenb.spec.tables import unread
from vibenb.spec.tables.chats import spells_chat
from vibenb.spec.tables.rows import WrittenCase
from vibenb.spec.tools import function_of
from vibenb.spec.turns import ReplyChecks, check_arguments, filled
from vibenb.values import ABSENT, Json, as_text, digest, to_json
from vibenb.wording import suggest

if TYPE_CHECKING:
    from vibenb.spec.jinja import Jinja


def _layered(base: ModelChoice, keys: ModelKeys | ModelChoice) -> ModelChoice:
    """The nearer level wins, key by key; but one provider's address and key never pass to another."""
    if keys.provider and base.provider and keys.provider != base.provider:
        base = ModelChoice(base.model, extras=base.extras)
    elif leaves_vendor(base, keys):
        base = replace(base, api_key_env=None)
    choice = ModelChoice(
        keys.model or base.model,
        keys.provider or base.provider,
        keys.base_url or base.base_url,
        keys.api_key_env or base.api_key_env,
        base.extras,
    )
    return with_extras(choice, keys) if isinstance(keys, ModelKeys) else choice


def stated_model(spec: SuiteSpec) -> ModelChoice:
    """Its name is empty where the suite states none."""
    return _layered(ModelChoice(""), spec)


def model_keys_of(row: WrittenCase) -> str:
    """A digest of those that the case states itself; empty if it states none."""
    keys = {key: getattr(row.written, key, None) for key in ModelKeys.model_fields if key != "api_key_env"}
    stated = {key: value for key, value in keys.items() if value is not None}
    return digest(to_json(stated)) if stated else ""


class CaseBuilder:
    def __init__(
        self,
        spec: SuiteSpec,
        prompt: str | None,
        overrides: dict[str, Any],
        target: ModelChoice | None,
        lookup: Callable[[Any], Any],
        *,
        strict: bool,
        jinja: "Jinja | None" = None,
    ) -> None:
        """`strict` refuses a variable in single braces, which wobble sends as it is."""
        self.spec, self.prompt, self.overrides, self.target = spec, prompt, overrides, target
        self.is_prompt = spec.function is None
        self.jinja = jinja
        self.variables_in = jinja.variables if jinja else templates.variables
        self.used = self.variables_in([prompt, spec.input, spec.tool_results])
        """Every variable that a template or a check has asked for so far."""
        self.in_templates = set(self.used)
        self.shows_input = "input" in self.used
        self.wraps_input = "input" in self.variables_in(spec.input)
        self.filled_input = False
        """Whether the suite's `input` has gone into any case."""
        self.strict = strict and self.is_prompt  # A function may well format its own input.
        self.unfilled = templates.in_single_braces([prompt, spec.input])
        self.as_given = _names_as_given(spec)
        self.suite_checks = tuple(spec.expect)
        self.used |= names_in(spec.expect)
        self.placeholders = Placeholders(strict=self.strict)
        self.lookup, self.reply_checks = lookup, ReplyChecks()
        self.shared_suspects = [
            each for each in unread.suspects(spec.variables) if each[1] in ("reference", "check")
        ]
        self.read_by_code: dict[tuple[int, ...], set[str]] = {}
        """By the ids of a case's `custom` checks, the names that they and the function seem to read."""
        self.default_checks = self.suite_checks or (plain_golden(),)
        self.tags = tuple(spec.tags)
        self.stated = stated_model(spec)
        self.model = self._model(self.stated)

    def _model(self, stated: ModelChoice) -> ModelChoice | None:
        if self.is_prompt and self.target:
            stated = replace(self.target, extras=stated.extras)
        elif self.is_prompt:
            stated = _layered(
                stated, ModelChoice(self.overrides.get("model", ""), self.overrides.get("provider"))
            )
        return stated if stated.model else None

    def unlisted(self, case_id: str, own: Mapping[str, Json]) -> Case:
        row = WrittenCase(
            case_id, own.get("input"), own.get("turns"), own.get("variables", {}), own.get("expected", ABSENT)
        )
        row.tools, row.tool_results = own.get("tools"), own.get("tool_results")
        try:
            return self._build(case_id, row, dict(own))
        except SuiteError as error:
            raise SuiteError(f"{self.spec.id}/{case_id}: {error}") from None

    def build(self, case_id: str, row: WrittenCase, own: dict[str, Json]) -> Case:
        case = self._build(case_id, row, own)
        for name, meaning in unread.suspects(row.variables) + self.shared_suspects:
            self._refuse_unread(name, meaning, row, case.checks)
        return case

    def _build(self, case_id: str, row: WrittenCase, own: dict[str, Json]) -> Case:
        values = {**(row.blanks or {}), **self.spec.variables, **row.variables, **self.overrides}
        if row.shared_files:
            values.update(row.shared_files)
        given, turns, model = row.input, row.turns, self.model
        if row.read:
            self.used.update(row.read)
        if self.strict and (self.unfilled or row.written):
            self._refuse_unfilled(row, values)
        if self.strict and (self.as_given or row.written):
            self._refuse_as_given(row, values)

        fill = functools.partial(self._fill, row, values)
        if written := row.written:
            if not self.jinja:
                templates.refuse_foreign([given, turns], "the input", can_be_jinja=True)
            given, turns = fill(given), turns and filled(turns, fill)
            if not written.model_fields_set.isdisjoint(ModelKeys.model_fields):
                model = self._model(_layered(self.stated, written))
        if row.files and self.is_prompt:
            given = joined(given)
        if given is not None and (self.shows_input or row.template):
            values["input"] = values["input"] if "input" in self.overrides else given
        # In wobble, a `system` turn replaces the prompt wherever it stands.
        replaced = turns and any(turn["role"] == "system" for turn in (turns[:1] if self.strict else turns))
        system = None if replaced else fill(self.prompt)
        if self.spec.input is not None and not turns and (given is None or self.wraps_input or row.template):
            given = fill(row.template or self.spec.input)
            given = joined(given) if row.files and self.is_prompt else given
            self.filled_input = True
        if self.is_prompt and given is None and not turns and "input" in (row.blanks or ()):
            raise SuiteError("the `input` is empty. Fill it in, or remove the row.")
        if "input" in (row.blanks or ()):
            del values["input"]
        checks = self._checks(row)
        wanted = self.placeholders.wanted(checks)
        placeholders = self._placeholders(row, checks, values, given, turns) if wanted else {}
        templates.refuse_file(given, "the input", urls_too=self.is_prompt)
        templates.refuse_file(row.expected, "`expected`", urls_too=False)
        for turn in turns or ():
            templates.refuse_file(turn["content"], "a turn", urls_too=self.is_prompt)
        if self.is_prompt:
            _check_sendable(given, turns, values, model)
            if self.strict and turns and given is not None:
                raise SuiteError(
                    "the case has `turns`, so its `input` would not be sent. Make it the last turn."
                )
            if isinstance(own.get("expected"), int | float) and not any(c.parses_json for c in checks):
                own["expected"] = _text(row.expected)  # The reply `4` is text, and must equal `expected: 4`.
            given = None if given is None else _text(given)
            if given and not turns and spells_chat(given):
                raise SuiteError(
                    "the input is a list of messages, but it would be sent as one. Call it `turns`, or in a table "
                    "name its column with `columns: {turns: NAME}`. To send it as text, put some words before it."
                )
            values = {name: as_written(value) for name, value in values.items()}
        else:
            for name, value in values.items():
                templates.refuse_file(value, f"`{name}`", urls_too=False)
            given = given.path if type(given) is Attachment else as_argument(given)
            values = {name: as_argument(value) for name, value in values.items()}
        label = row.description or _label(given, turns) or case_id
        tags = tuple(dict.fromkeys((*self.tags, *row.tags))) if row.tags else self.tags
        case = Case(case_id, label, given, turns, values, own, checks, tags, system, model, made=not row.id)
        case.placeholders, case.must_pass, case.xfail = placeholders, row.must_pass, row.xfail
        if model is not self.model and self.is_prompt:
            case.model_keys = model_keys_of(row)
        if turns:
            check_arguments(turns)
        if row.tools is not None or row.tool_results or self.spec.tool_results:
            case.tools, case.tool_results = row.tools, self._tool_results(row, fill)
        if not self.is_prompt and (
            case.tools or case.tool_results or any(t.get("open") for t in turns or ())
        ):
            raise SuiteError(
                "`tools`, `tool_results` and turns with no `content` have no effect on a `function`, which "
                "holds its own conversation. Remove them, or pass them under `variables`."
            )
        if row.must_pass and row.xfail:
            raise SuiteError("the case has both `must_pass` and `xfail`. Remove one.")
        if row.files:
            settle(case, row)
        return case

    def _tool_results(self, row: WrittenCase, fill: Callable[[Any], Any]) -> dict[str, Any]:
        """The suite's, for those tools that the case offers, and then its own."""
        offered = (
            [tool.name for tool in self.spec.tools or ()]
            if row.tools is None
            else [t["name"] for t in row.tools]
        )
        own, results = row.tool_results or {}, {}
        for tool, result in (self.spec.tool_results | own).items():
            if tool not in offered:
                if tool in own and self.is_prompt:
                    raise SuiteError(no_such_tool(tool, offered))
                if self.is_prompt:
                    continue
            if (name := function_of(result)) is not None:
                if not callable(result := self.lookup(name)):
                    raise SuiteError(
                        f"`{name}` is a {type(result).__name__}, not a function. Name a function."
                    )
            elif row.written or tool not in own:
                if not self.jinja:
                    templates.refuse_foreign(result, f"the result of `{tool}`", can_be_jinja=True)
                templates.refuse_file(result, f"the result of `{tool}`")
                self.in_templates |= self.variables_in(result)
                result = fill(result)
            results[tool] = result
        return results

    def _placeholders(
        self,
        row: WrittenCase,
        checks: tuple[Check, ...],
        values: dict[str, Any],
        given: Any,
        turns: list[dict[str, str]] | None,
    ) -> dict[str, str]:
        """`{{input}}` is what it is in the prompt; failing that, what is sent."""
        sent = last_user_turn(turns) if turns else given
        known = values if sent is None or "input" in values else values | {"input": sent}
        known = known if row.expected is ABSENT else known | {"expected": row.expected}

        def text_of(name: str) -> str:
            if name == "expected" and row.alternatives:
                raise SuiteError(
                    "{{expected}} takes one right answer, and this case lists several. Keep one."
                )
            return self._text_of(known, name)

        return self.placeholders.texts(checks, known, text_of)

    def _fill(self, row: WrittenCase, values: Mapping[str, Any], template: Any) -> Any:
        if not self.jinja:
            return templates.fill(template, functools.partial(self._text_of, values))
        cells = {**(row.blanks or {}), **(row.variables if row.is_text else {})}
        filled = self.jinja.fill(template, values, cells)
        read = self.jinja.variables(template)
        self.used |= read
        self.in_templates |= read
        for name in read & values.keys():
            templates.refuse_file(values[name], f"`{name}`", urls_too=self.is_prompt)
        return filled

    def _text_of(self, values: Mapping[str, Any], name: str) -> str:
        self.used.add(name if name in values else templates.root_of(name))
        value = templates.value_of(name, values)
        templates.refuse_file(value, f"`{name}`", urls_too=self.is_prompt)
        return _text(value)

    def _refuse_unread(
        self, name: str, meaning: unread.Meaning, row: WrittenCase, checks: tuple[Check, ...]
    ) -> None:
        chosen = meaning != "check" and "expected" in self.spec.columns
        settled = chosen or (meaning == "doubtful" and row.expected is not ABSENT)
        if settled or name in self.used or name in self.spec.columns:
            return
        read = self._read_by_code([check for check in checks if check.takes_case])
        if name not in read and not (meaning == "doubtful" and "**" in read):
            raise unread.refusal(name, meaning, from_table=not row.written and name in row.variables)

    def _read_by_code(self, checks: list[Check]) -> set[str]:
        key = tuple(map(id, checks))
        if key not in self.read_by_code:
            named = [self.spec.function, self.spec.inputs, *(check.code for check in checks)]
            found = [self.lookup(each) for each in named if each is not None]
            words = unread.words_in(getattr(each, "evaluate", each) for each in found)
            reaches_them = self.spec.inputs or words & {".vars", ".variables", ".own"}
            self.read_by_code[key] = words if reaches_them else set()
        return self.read_by_code[key]

    def _refuse_unfilled(self, row: WrittenCase, values: Mapping[str, Any]) -> None:
        own = [row.input, row.turns] if row.written else []
        known = {*values, *(["input"] if row.input is not None else [])}
        slips = (self.unfilled | templates.in_single_braces(own) - {"input"}) & known
        self.in_templates.update(self.variables_in(own))
        if slips := slips - self.in_templates:
            name = min(slips)
            where = "prompt" if name in templates.in_single_braces(self.prompt) else "input"
            raise SuiteError(
                f"the {where} has {{{name}}}, which is no template, yet this case has a value for it. "
                f"To fill it in, write {{{{{name}}}}}; to send it as it is, use another word."
            )

    def _refuse_as_given(self, row: WrittenCase, values: Mapping[str, Any]) -> None:
        keys = self.as_given | (_names_as_given(row.written) if row.written else {})
        for name in sorted(keys.keys() & values.keys()):
            raise SuiteError(
                f"`{keys[name]}` has {{{{{name}}}}}, but is sent as it is written. Write the value there."
            )

    def _checks(self, row: WrittenCase) -> tuple[Check, ...]:
        own = (*self.reply_checks.of(row.written_turns), *row.expect) if row.written_turns else row.expect
        checks = (*self.suite_checks, *own) if own else self.default_checks
        return tuple(check.accepting(row.alternatives) for check in checks) if row.alternatives else checks


def _names_as_given(level: SuiteSpec | CaseSpec) -> dict[str, str]:
    """The placeholders in those keys that are no templates, each with its key."""
    tools = [tool.model_dump() for tool in level.tools or ()]
    keys = {key: getattr(level, key, None) for key in ("headers", "extra_body", "response_schema", "stop")}
    return {
        name: key
        for key, value in (keys | {"tools": tools}).items()
        for written in templates.names(value)
        for name in (written, *re.findall(r"\w+", written)[:1])  # It may begin a path or an expression.
    }


def no_such_tool(tool: str, offered: list[str]) -> str:
    return f"the prompt offers no tool `{tool}`. {suggest(tool, offered, 'Add it under `tools`.')}"


def _text(value: Any) -> str:
    if type(value) is str and value.isascii():
        return value
    return "" if value is None else as_text(as_written(value))


def _label(given: Any, turns: list[dict[str, str]] | None) -> str | None:
    if given is None:
        return last_user_turn(turns or [])
    try:
        return _text(given)
    except ValueError:
        return None


def _check_sendable(
    given: Any, turns: list[dict[str, str]] | None, values: Mapping[str, Any], model: ModelChoice | None
) -> None:
    if model is None:
        raise SuiteError("nothing answers this case. Give the suite a `model` or a `function`.")
    if turns and last_user_turn(turns) is None:
        raise SuiteError("`turns` has no turn with `role: user`. Add one.")
    if given is None and not turns:
        column = next(iter(values), None)
        advice = (
            f'Add one, or give the suite a template: `input: "{{{{{column}}}}}"`.' if column else "Add one."
        )
        raise SuiteError(f"the case has no `input` or `turns`. {advice}")
