"""Suite files, suites and cases, as they are written."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, Literal, Self

import msgspec
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    GetPydanticSchema,
    Tag,
    ValidationInfo,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)
from pydantic_core.core_schema import with_info_plain_validator_function

from vibenb.diffing.options import DiffSchema
from vibenb.options import Data, Options, Plain, Reference, Text, expected_output, problem, typed
from vibenb.spec.checks import Check, Dialects, listed_in_schema, read_check
from vibenb.spec.extras import EXTRAS, Api, ExtraBody, Headers
from vibenb.spec.resolved import ModelChoice, leaves_vendor
from vibenb.spec.tools import Tool, ToolChoice, ToolResults, WrittenCall, functions_in
from vibenb.values import as_text, to_json
from vibenb.wording import did_you_mean

PARAMETERS = (
    "max_tokens", "temperature", "top_p", "seed", "stop", "reasoning_effort", "response_schema", "tools",
    "tool_choice",
)  # fmt: skip
_ONLY_FOR_FUNCTIONS = {
    "inputs": f"loads the input of a `function`. {did_you_mean('input')}",
    "executor": "runs a `function`, and there is none. Remove it.",
    "ignore_in_requests": "is for a `function`. Remove it.",
}


def _stand_in(value: Any) -> Any:
    if isinstance(value, Plain):
        return {"unquoted": str(value)}
    return vars(value) if isinstance(value, BaseModel) else id(value)


_identity = msgspec.json.Encoder(enc_hook=_stand_in).encode


def _shared(raw: Any, info: ValidationInfo) -> Any:
    """Validate each distinct check once, and give equal checks one object. The context is the memo."""
    seen = info.context
    if seen is None or not isinstance(raw, dict) or any(map(callable, raw.values())):
        return read_check(raw)
    try:
        key = _identity(raw)
    except (TypeError, ValueError):
        return read_check(raw)
    if key not in seen:
        check = read_check(raw)
        seen[key] = seen.setdefault(_identity([check.type, check]), check)
    return seen[key]


def _runs(value: Any) -> Any:
    if value == "auto":
        return value
    if re.fullmatch("[0-9]{1,9}", str(value)) and int(value):
        return int(value)
    raise problem("should be a whole number from 1, or `auto`.")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _name(value: str) -> str:
    if not value.strip() or re.search(r"[\x00-\x1f\x7f]", value):
        raise problem("should be one line of text.")
    return value


def _variable_name(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value):
        raise problem(
            "should be the name of an environment variable, such as MY_API_KEY, not the key itself."
        )
    return value


def _flat(gate: Any) -> Any:
    """`recall: {billing: 0.9}` becomes `recall.billing: 0.9`."""
    if not isinstance(gate, Mapping):
        return gate
    flat = {}
    for name, floors in gate.items():
        parts = _flat(floors) if isinstance(floors, Mapping) and floors else {None: floors}
        for part, floor in parts.items():
            if (key := as_text(name) + ("" if part is None else f".{part}")) in flat:
                raise problem(f"`{key}` is given twice. Keep one.")
            flat[key] = floor
    return flat


Floors = Annotated[
    dict[str, Annotated[float, Field(allow_inf_nan=False)]],
    BeforeValidator(_flat, json_schema_input_type=dict[str, float | dict[str, float | dict[str, float]]]),
]
WrittenCheck = Annotated[
    Check, GetPydanticSchema(lambda *_: with_info_plain_validator_function(_shared), listed_in_schema)
]
Id = Annotated[Text, AfterValidator(_name)]
Name = Annotated[Text, Field(min_length=1)]
Runs = Annotated[Annotated[int, Field(ge=1)] | Literal["auto"], BeforeValidator(_runs)]
Texts = Annotated[list[Text], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]
ResponseSchema = Annotated[
    Annotated[dict[Text, Data], Tag("")] | Annotated[Reference, Tag(" ")],
    Discriminator(lambda value: "" if isinstance(value, dict) else " "),
]


class Limits(Options):
    """The bounds of a run."""

    max_cost_per_run: float | None = Field(None, gt=0, description="The most to spend, in US dollars.")
    max_tokens_per_case: int | None = Field(None, gt=0, description="The most output tokens for one answer.")
    timeout_per_run: int | None = Field(None, gt=0, description="The deadline of one call, in milliseconds.")
    max_steps: int = Field(10, gt=0, description="The most model calls for one reply, in a loop of tools.")
    regression_threshold: float = Field(
        0.05, ge=0, le=1, description="A pass rate that drops by more than this has regressed."
    )


class Price(Options):
    """What a model costs."""

    input: float = Field(ge=0, description="US dollars per million input tokens.")
    output: float = Field(ge=0, description="US dollars per million output tokens.")


def _content(value: Any, read_text: Callable[[Any], str], info: ValidationInfo) -> Any:
    """What a user says may hold files, which are looked for once the case's folder is known."""
    is_text = isinstance(value, str | int | float) or info.data.get("role") != "user"
    return read_text(value) if is_text else value


Content = Annotated[Text, WrapValidator(_content), WithJsonSchema({"type": ["string", "array", "object"]})]


def _text_of_parts(content: Any) -> str | None:
    """None for anything but a list of OpenAI's text parts."""
    parts = content if type(content) is list else ()
    is_text = parts and all(
        type(each) is dict and each.keys() == {"type", "text"} and each["type"] == "text" for each in parts
    )
    return "\n".join(str(each["text"]) for each in parts) if is_text else None


_OF_A_REPLY = ("refusal", "annotations", "audio", "function_call")
"""Keys that a reply has, mostly empty, when it is copied from OpenAI's SDK or logs."""


class Turn(Options):
    """One message of a conversation. The model answers an assistant's that has no content and no tool calls."""

    role: Literal["user", "assistant", "system", "developer", "tool"] = Field(description="Who speaks.")
    content: Content | None = Field(None, description="What they say, or what a tool returned.")
    tool_calls: list[WrittenCall] | None = Field(None, description="The tools that the assistant called.")
    tool_call_id: Text | None = Field(None, description="The call that a tool answers; by default the next.")
    name: Text | None = Field(None, description="The tool that answers.")
    expect: list[WrittenCheck] | None = Field(None, description="Checks of the model's answer here.")

    @model_validator(mode="before")
    @classmethod
    def _as_we_write_it(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        data = {key: value for key, value in data.items() if key not in _OF_A_REPLY or typed(value)}
        if data.get("role") == "developer":
            data["role"] = "system"
        if data.get("role") == "function" or "function_call" in (*data, str(data.get("type"))[:13]):
            raise problem(
                "write a tool's call under an assistant's `tool_calls`, and its result as `role: tool`."
            )
        if data.get("role") == "tool" and (text := _text_of_parts(data.get("content"))) is not None:
            return data | {"content": text}
        if data.get("role") == "tool" and isinstance(data.get("content"), dict | list):
            return data | {"content": as_text(to_json(typed(data["content"])))}
        return data

    @model_validator(mode="after")
    def _fits_its_role(self) -> Self:
        if self.content is None and self.role != "assistant":
            raise problem("`content` is missing. Add it.")
        for key, role in (("tool_calls", "assistant"), ("tool_call_id", "tool"), ("name", "tool")):
            if getattr(self, key) and self.role != role:
                raise problem(f"`{key}` is only for a turn with `role: {role}`. Remove it.", key, on_key=True)
        if self.expect and not self.is_open:
            advice = "Put it on a turn of `role: assistant` with no `content`."
            raise problem(f"`expect` checks what the model says. {advice}", "expect", on_key=True)
        return self

    @property
    def is_open(self) -> bool:
        return self.content is None and not self.tool_calls


class ModelKeys(Options):
    model: Name | None = Field(None, description="The model, such as `claude-haiku-5-5`.")
    provider: Name | None = Field(None, description="`openai`, `anthropic`, `google` or a plugin.")
    base_url: Name | None = Field(None, description="The address of the model's server.")
    api_key_env: Annotated[str, AfterValidator(_variable_name)] | None = Field(
        None, description="The environment variable that holds the API key."
    )
    headers: Headers = None
    extra_body: ExtraBody = None
    api: Api = None


class CaseSpec(ModelKeys):
    """One input, with its own checks."""

    id: Id | None = Field(None, description="A stable name; by default made from the input and variables.")
    input: Any = Field(
        None, description="The user's message, or the function's input. May hold {{variables}}."
    )
    turns: list[Turn] | None = Field(None, min_length=1, description="A conversation, in place of `input`.")
    variables: dict[Text, Any] | None = Field(None, description="Values for {{name}} and `ctx.vars`.")
    expect: list[WrittenCheck] | None = Field(None, description="Checks for this case, after the suite's.")
    tools: list[Tool] | None = Field(
        None, description="Tools that the model may call, in place of the suite's."
    )
    tool_results: ToolResults | None = Field(None, description="What tools return here, over the suite's.")
    tags: Texts | None = Field(None, description="Labels to select and filter by.")
    expected: Annotated[Any, BeforeValidator(expected_output)] = Field(
        None, description="The right output: the case's golden until one is blessed."
    )
    must_pass: bool = Field(False, description="Its failure is red, whatever the `gate` says.")
    xfail: Text | None = Field(None, description="Why it is known to fail. Its failure is then not red.")

    @property
    def checks(self) -> list[Check]:
        """Its own and its turns'."""
        return [check for each in (self, *(self.turns or ())) for check in each.expect or ()]


class Defaults(ModelKeys):
    """The keys that a file may set for all its suites."""

    model_config = ConfigDict(json_schema_extra={"patternProperties": {"^x-": {}}})

    template: Literal["plain", "jinja"] | None = Field(
        None, description="The language of the prompt and inputs. By default `jinja` for a `.j2` prompt file."
    )
    runs: Runs = Field(1, description="Samples per case, or `auto` to spend more only on suspects.")
    max_runs: int | None = Field(None, ge=1, description="The most samples per case under `runs: auto`.")
    threshold: float | None = Field(
        None, ge=0, le=1, description="The share of samples that must pass a check: 1, or 0.8 under `auto`."
    )
    concurrency: int = Field(8, ge=1, description="Calls in flight at once.")
    limits: Limits = Field(
        default_factory=Limits.model_construct, description="Guardrails on cost, time and regressions."
    )
    env: dict[Text, Text] = Field({}, description="Environment variables for the calls; $NAME is expanded.")
    prices: dict[Text, Price] = Field({}, description="US dollars per million tokens, by model name.")
    golden: bool = Field(True, description="Compare a golden or `expected` that no check reads.")
    meaning: Text | None = Field(
        None, description="Who decides `same_meaning` and `grounded`: `local`, a folder or a model's name."
    )
    tags: Texts = Field([], description="Labels to select by, with --tag.")
    variables: dict[Text, Any] = Field({}, description="Values for {{name}} and `ctx.vars`, for every case.")
    diff_schema: DiffSchema | None = Field(None, description="Sections for display; never changes a verdict.")
    max_tokens: int | None = Field(None, gt=0, description="The most output tokens for one answer.")
    temperature: float | None = Field(None, ge=0, description="The sampling temperature.")
    top_p: float | None = Field(None, ge=0, le=1, description="Nucleus sampling, 0 to 1.")
    seed: int | None = Field(None, description="The sampling seed, where the provider takes one.")
    stop: Texts | None = Field(None, description="Texts that end the answer.")
    reasoning_effort: Name | None = Field(None, description="How hard the model thinks, such as `low`.")
    response_schema: ResponseSchema | None = Field(
        None, description="A JSON Schema, or a pydantic model, that the answer must follow."
    )
    tools: list[Tool] | None = Field(None, description="Tools that the model may call.")
    tool_choice: ToolChoice | None = Field(None, description="`auto`, `none`, `required` or a tool's name.")

    @model_validator(mode="before")
    @classmethod
    def _without_anchors(cls, data: Any) -> Any:
        """A key that starts with `x-` only holds YAML anchors."""
        if not isinstance(data, Mapping):
            return data
        return {key: value for key, value in data.items() if not str(key).startswith("x-")}


class SuiteSpec(Defaults):
    """One target, its cases and its checks."""

    id: Id = Field(description="The suite's name, unique in the project.")
    prompt: Text | None = Field(None, description="The system prompt. May hold {{variables}}.")
    prompt_file: Name | None = Field(None, description="A file that holds the system prompt.")
    function: Reference | None = Field(
        None, description="The function to test: `name`, `package.module:name` or `path.py:name`."
    )
    inputs: Reference | None = Field(None, description="A loader `inputs(case_id, vars)` for `ctx.input`.")
    executor: Annotated[Any, WithJsonSchema({"type": "string"})] = Field(
        None, description="The name of a `concurrent.futures.Executor` or Dask client that runs the function."
    )
    ignore_in_requests: Texts = Field(
        [], description="What varies by itself in a function's requests: `date`, `time`, `uuid` or a regex."
    )
    cases: list[CaseSpec] | None = Field(None, min_length=1, description="The cases, written out.")
    cases_file: Name | None = Field(None, description="A table of cases, or a folder of documents.")
    cases_from: Annotated[Any, WithJsonSchema({"type": "string"})] = Field(
        None, description="The name of a DataFrame or a list of cases."
    )
    columns: dict[Text, Text] = Field({}, description="Which column fills which key: `{expected: answer}`.")
    input: Any = Field(None, description='A template for the input of every case: `"{{question}}"`.')
    tool_results: ToolResults = Field(
        {}, description="What each tool returns: a value, or `{function: NAME}`."
    )
    files: bool = Field(True, description="Take a value that names an image or PDF to be that file.")
    expect: list[WrittenCheck] = Field([], description="Checks for every case.")
    gate: Floors = Field({}, description="The least of each metric. They decide the verdict, not the cases.")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        given = self.model_fields_set
        if {"prompt", "prompt_file"} <= given:
            raise problem("give `prompt` or `prompt_file`, not both.", "prompt_file", on_key=True)
        if "function" in given:
            for key in given.intersection(
                ("prompt", "prompt_file", "extra_body", "tool_results", *PARAMETERS)
            ):
                advice = "Remove it, or pass it to the function under `variables`."
                raise problem(f"`{key}` has no effect on a `function`. {advice}", key, on_key=True)
            if "max_steps" in self.limits.model_fields_set:
                raise problem(
                    "`max_steps` cannot stop a `function`'s own loop. Remove it.", "limits", on_key=True
                )
            if any(case.extra_body for case in self.cases or ()):
                raise problem(
                    "a case's `extra_body` has no effect on a `function`. Remove it.", "cases", on_key=True
                )
        else:
            for key in given.intersection(_ONLY_FOR_FUNCTIONS):
                raise problem(f"`{key}` {_ONLY_FOR_FUNCTIONS[key]}", key, on_key=True)
        has_table = given & {"cases_file", "cases_from"}
        if not has_table and any(key != column for key, column in self.columns.items()):
            raise problem(
                "`columns` needs a table. Add `cases_file` or `cases_from`.", "columns", on_key=True
            )
        if "function" not in given and not self.lists_cases:
            raise problem("there are no cases. Add `cases`, `cases_file` or `cases_from`.")
        return self

    @property
    def lists_cases(self) -> bool:
        return bool(self.cases or self.cases_file) or self.cases_from is not None

    def references(self) -> Iterator[str]:
        """Every name of a Python object that the suite holds."""
        found = [self.function, self.inputs, self.executor, self.cases_from]
        found += self.diff_schema, self.response_schema
        found += (name for each in (self, *(self.cases or ())) for name in functions_in(each.tool_results))
        for checks in (self.expect, *(case.checks for case in self.cases or ())):
            found += (name for check in checks for name in check.references())
        return (reference for reference in found if isinstance(reference, str))


class SuiteFile(Defaults):
    """A file of suites, with defaults for all of them."""

    version: Literal[1, 2] = Field(2, description="2, or 1 for wobble's format and its defaults.")
    tests: list[SuiteSpec] = Field(min_length=1, description="The suites.")

    def suites(self) -> list[SuiteSpec]:
        """Each suite with this file's defaults folded in; the nearest level wins."""
        defaults = _WOBBLE_DEFAULTS if self.version == 1 else {}
        defaults = defaults | {
            key: getattr(self, key) for key in self.model_fields_set - {"version", "tests"}
        }
        tests = map(_as_wobble_means_it, self.tests) if self.version == 1 else self.tests
        return [_folded(suite, dict(defaults)) for suite in tests]


_WOBBLE_DEFAULTS: dict[str, Any] = {"model": "gpt-4o", "provider": "openai", "runs": 10, "concurrency": 5}


def _as_wobble_means_it(suite: SuiteSpec) -> SuiteSpec:
    dialects = Dialects()
    update: dict[str, Any] = {"expect": dialects.of_wobble(suite.expect)}
    if suite.cases:
        update["cases"] = [
            case.model_copy(update={"expect": dialects.of_wobble(case.expect)}) if case.expect else case
            for case in suite.cases
        ]
    return suite.model_copy(update=update)


def _folded(suite: SuiteSpec, defaults: dict[str, Any]) -> SuiteSpec:
    if suite.provider and defaults.get("provider", suite.provider) != suite.provider:
        # One provider's key must not reach another.
        defaults |= dict.fromkeys(("base_url", "api_key_env", *EXTRAS))
    elif suite.base_url and defaults.get("base_url", suite.base_url) != suite.base_url:
        defaults |= dict.fromkeys(EXTRAS)
    elif leaves_vendor(
        ModelChoice(defaults.get("model") or "", defaults.get("provider"), defaults.get("base_url")), suite
    ):
        defaults |= dict.fromkeys(("api_key_env", *EXTRAS))
    update = {key: value for key, value in defaults.items() if key not in suite.model_fields_set}
    for key in ("env", "prices", "variables"):
        update[key] = defaults.get(key, {}) | getattr(suite, key)
    for key in ("headers", "extra_body"):
        if defaults.get(key) and getattr(suite, key):
            update[key] = defaults[key] | getattr(suite, key)
    update["tags"] = list(dict.fromkeys([*defaults.get("tags", ()), *suite.tags]))
    if "limits" in defaults:
        update["limits"] = defaults["limits"].model_copy(update=suite.limits.model_dump(exclude_unset=True))
    return suite.model_copy(update=update)
