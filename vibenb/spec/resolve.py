"""From a suite as written to one that is ready to run. All that can be refused is refused here, unpaid."""

import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import nullcontext
from typing import Any, Literal

from vibenb import environment
from vibenb.errors import SuiteError, UsageError
from vibenb.memory import bulk
from vibenb.spec.attachments.finding import locator, seeing
from vibenb.spec.attachments.unfound import refuse_for_judges, refuse_in_results, refuse_named
from vibenb.spec.cases import CaseBuilder, no_such_tool
from vibenb.spec.definition import Definition
from vibenb.spec.identity import as_written
from vibenb.spec.listing import ListedCase, check_templates, jinja_of, list_cases, read_prompt
from vibenb.spec.resolved import Case, ModelChoice, Resolved
from vibenb.spec.suite import PARAMETERS
from vibenb.spec.user_code.lookup import Lookup, users_traceback
from vibenb.values import Json
from vibenb.wording import suggest

_PROMPT_KEYS = ("model", "provider", "prompt")


def resolve(
    definition: Definition,
    *,
    namespace: Mapping[str, Any] | None = None,
    variables: Mapping[str, Any] | None = None,
    runs: int | Literal["auto"] | None = None,
    target: ModelChoice | None = None,
) -> Resolved:
    """`namespace` is the notebook's, `variables` are the overrides, and `target` is a model to compare."""
    spec = definition.spec
    is_prompt = spec.function is None
    files = [definition.file] if definition.file else []
    lookup = Lookup(definition.folder, namespace, files)
    overrides = dict(variables or {})
    if target and not is_prompt:
        overrides["model"] = target.model
    if runs not in (None, "auto") and not (type(runs) is int and runs > 0):
        raise UsageError(f"runs takes a whole number from 1, or auto, not `{runs}`.")
    runs = runs or spec.runs

    function, inputs = (_function(definition, lookup, key) for key in ("function", "inputs"))
    written = read_prompt(definition, files)
    prompt = str(overrides["prompt"]) if is_prompt and "prompt" in overrides else written
    jinja = jinja_of(definition)
    check_templates(definition, prompt, jinja)
    builder = CaseBuilder(
        spec, prompt, overrides, target, lookup, strict=definition.version != 1, jinja=jinja
    )
    data = _data(definition, lookup)
    with bulk() if data is None else nullcontext():  # To iterate over the user's object may run their code.
        listed = list(list_cases(definition, written, data, files, overrides))
    cases = list(_cases(definition, builder, listed))
    included = jinja.included if jinja else {}
    files += included
    _check_tools(definition, cases)
    if builder.strict:
        _refuse_unsent(definition, builder, cases)
    if spec.files:
        with definition.reading("expect"):
            refuse_for_judges(seeing(spec.expect), locator(definition))
    if is_prompt and (unused := overrides.keys() - builder.used - set(_PROMPT_KEYS)):
        advice = suggest(min(unused), [*sorted(builder.used), *_PROMPT_KEYS])
        raise UsageError(f"Nothing in the suite `{spec.id}` uses the variable `{min(unused)}`. {advice}")
    return Resolved(
        definition=definition,
        cases=cases,
        lists_cases=spec.lists_cases,
        function=function,
        inputs=inputs,
        executor=_executor(definition, lookup),
        function_name=None if is_prompt else _name(spec.function),
        prompt=prompt,
        included=included,
        in_templates=builder.in_templates,
        model=builder.model,
        parameters=_parameters(definition, lookup) if is_prompt else {},
        variables=_stored_variables(definition, overrides),
        used=builder.used,
        runs=runs,
        threshold=spec.threshold if spec.threshold is not None else 0.8 if runs == "auto" else 1.0,
        concurrency=spec.concurrency,
        env=_environment(definition),
        files=files,
        lookup=lookup,
        make_case=builder.unlisted,
    )


def _cases(definition: Definition, builder: CaseBuilder, listed: list[ListedCase]) -> Iterator[Case]:
    spec, locate = definition.spec, locator(definition)
    needs_scans = builder.is_prompt and builder.strict and spec.files
    for case_id, row, own, where, number in listed:
        try:
            case = builder.build(case_id, row, own)
            if needs_scans and (spec.tools or case.tools):
                refuse_in_results(case, locate)
            elif needs_scans:
                refuse_named(case, locate)
            yield case
        except (SuiteError, ValueError) as error:
            raise SuiteError(f"{where(number)}: {error}") from None


def _refuse_unsent(definition: Definition, builder: CaseBuilder, cases: list[Case]) -> None:
    """A template that no case sends could be edited at will, and the suite would stay green."""
    if builder.prompt and all(case.system is None for case in cases):
        key = "prompt_file" if definition.spec.prompt_file else "prompt"
        raise SuiteError(
            f"{definition.where(key)}: every case opens with a `system` turn, which replaces the prompt, so the prompt "
            "is never sent. Remove it, or those turns."
        )
    if definition.spec.input is not None and not builder.filled_input:
        raise SuiteError(
            f"{definition.where('input')}: every case has an input or turns of its own, so this is never sent. "
            "Put {{input}} in it to wrap each input, or remove it."
        )


def _check_tools(definition: Definition, cases: list[Case]) -> None:
    spec = definition.spec
    shared = [tool.name for tool in spec.tools or ()]
    offers = [[tool["name"] for tool in case.tools] for case in cases if case.tools is not None]
    offers += [shared] * (len(offers) < len(cases))
    for offered in offers if spec.tool_choice else ():
        if not offered or spec.tool_choice not in (choices := ["auto", "none", "required", *offered]):
            advice = suggest(str(spec.tool_choice), choices) if offered else "Add `tools`."
            raise SuiteError(f"{definition.where('tool_choice')}: `tool_choice` names no tool. {advice}")
    for tool in spec.tool_results:
        if not any(tool in offered for offered in offers):
            raise SuiteError(f"{definition.where('tool_results', tool)}: {no_such_tool(tool, shared)}")


def _named(definition: Definition, lookup: Lookup, key: str) -> Any:
    with definition.reading(key):
        return lookup(getattr(definition.spec, key))


def _function(definition: Definition, lookup: Lookup, key: str) -> Callable[..., Any] | None:
    reference = getattr(definition.spec, key)
    found: Callable[..., Any] | None = _named(definition, lookup, key)
    if reference is None or callable(found):
        return found
    advice = f"Name one in it: `{reference}:name`." if reference.endswith(".py") else "Name a function."
    raise SuiteError(
        f"{definition.where(key)}: `{reference}` is a {type(found).__name__}, not a function. {advice}"
    )


def _executor(definition: Definition, lookup: Lookup) -> Executor | None:
    found = _named(definition, lookup, "executor")
    found = found.get_executor() if hasattr(found, "get_executor") else found
    if found is None or isinstance(found, Executor):
        return found
    raise SuiteError(
        f"{definition.where('executor')}: that is a {type(found).__name__}. "
        "Name a concurrent.futures.Executor or a Dask client."
    )


def _name(function: Any) -> str:
    return function if isinstance(function, str) else getattr(function, "__name__", type(function).__name__)


def _data(definition: Definition, lookup: Lookup) -> Any:
    """What `cases_from` names, or returns if it is a function."""
    data = _named(definition, lookup, "cases_from")
    if not callable(data):
        return data
    try:
        data = data()
        return list(data) if isinstance(data, Iterator) else data
    except (Exception, SystemExit) as error:
        place = definition.where("cases_from")
        raise SuiteError(f"{place}: loading the cases failed:\n{users_traceback(error)}") from None


def _stored_variables(definition: Definition, overrides: dict[str, Any]) -> dict[str, Json]:
    try:
        return {name: as_written(value) for name, value in (definition.spec.variables | overrides).items()}
    except ValueError as error:
        raise SuiteError(f"{definition.where('variables')}: {error}.") from None


def _parameters(definition: Definition, lookup: Lookup) -> dict[str, Json]:
    spec = definition.spec
    parameters = {key: value for key in PARAMETERS if (value := getattr(spec, key)) is not None}
    if cap := spec.limits.max_tokens_per_case:
        parameters["max_tokens"] = min(cap, spec.max_tokens or cap)
    if spec.tools is not None:
        parameters["tools"] = [tool.model_dump(exclude_none=True) for tool in spec.tools]
    if spec.response_schema is not None and not isinstance(spec.response_schema, dict):
        model = _named(definition, lookup, "response_schema")
        if not hasattr(model, "model_json_schema"):
            place = definition.where("response_schema")
            raise SuiteError(f"{place}: `response_schema` should be a JSON Schema or a pydantic model.")
        parameters["response_schema"] = model.model_json_schema()
    return parameters


def _environment(definition: Definition) -> dict[str, str]:
    """Each entry may use those above it. An unset name is empty; wobble leaves `${NAME}` alone."""
    pattern = r"\$([A-Z_][A-Z0-9_]*)" + ("" if definition.version == 1 else r"|\$\{(\w+)\}")
    env: dict[str, str] = {}

    def value_of(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return env.get(name, environment.current().get(name, ""))

    for name, value in definition.spec.env.items():
        env[name] = re.sub(pattern, value_of, value)
    return env
