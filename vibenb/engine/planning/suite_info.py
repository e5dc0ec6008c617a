"""Describing a planned suite and its cases for the run file, with secrets masked."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from vibenb.checks.base import Check
from vibenb.engine.functions import remembered
from vibenb.engine.sources import sources_of
from vibenb.errors import SuiteError
from vibenb.providers.base import File
from vibenb.providers.choose import choose
from vibenb.spec.extras import EXTRAS
from vibenb.spec.resolved import Case
from vibenb.spec.tables.sources import split_sheet
from vibenb.spec.user_code.digests import code_digest
from vibenb.store.case_records import digest_of_examples
from vibenb.store.records import CaseInfo, CheckInfo, SuiteInfo, Target
from vibenb.values import Json, digest, to_json

if TYPE_CHECKING:
    from vibenb.engine.planning.plan import Plan


def describe_suite(plan: "Plan", variant: str, used: list[str] | None, *, filtered: bool) -> SuiteInfo:
    resolved, definition, store = plan.resolved, plan.definition, plan.store
    return SuiteInfo(
        part=0,
        id=definition.id,
        variant=plan.scrubber.text(variant),
        file=store.relative(definition.file) if definition.file else "",
        cell=definition.cell,
        table=store.relative(split_sheet(definition.folder / table)[0])
        if (table := definition.spec.cases_file)
        else "",
        written_out=definition.spec.cases_file is None and definition.spec.cases_from is None,
        target=_target(plan),
        variables=_stored(plan, resolved.variables, "a variable"),
        settings=_settings(plan),
        used=used,
        runs=resolved.runs,
        max_runs=definition.spec.max_runs,
        threshold=resolved.threshold,
        regression_threshold=plan.limits.regression_threshold,
        checks=[_describe_check(plan, *each) for each in zip(plan.checks, plan.specs, strict=True)],
        filtered=filtered,
        gate=definition.spec.gate,
        sources=sources_of(plan),
    )


def _stored(plan: "Plan", value: object, what: str) -> Json:
    try:
        return plan.scrubber.value(to_json(value))
    except ValueError as error:
        raise SuiteError(f"{plan.definition.where()}: in {what}, {error}.") from None


def describe_case(plan: "Plan", case: Case, numbers: tuple[int, ...], lost_golden: bool) -> CaseInfo:
    own, filled = case.own, {}
    for key, value in (("input", case.input), ("turns", case.turns)):
        if (
            isinstance(value, str | list)
            and value is not own.get(key)
            and not (case.files and case.holds_bytes)
        ):
            stored = _stored(plan, value, f"case {case.id}")
            if stored != own.get(key):
                filled[key] = stored
    info = CaseInfo(
        part=0, id=case.id, own=plan.scrubber.value(own), filled=filled, tags=case.tags, checks=numbers
    )
    if case.files:
        info.files = tuple(
            File(
                each.digest,
                each.media_type,
                plan.scrubber.text(to_json(plan.store.relative(each.path) if each.path else each.name)),
            )
            for each in case.files
            if each.media_type
        )
    info.made, info.lost_golden, info.model_keys = case.made, lost_golden, case.model_keys
    info.must_pass, info.xfail = case.must_pass, case.xfail and plan.scrubber.text(case.xfail)
    if case.model and case.model != plan.resolved.model and not plan.resolved.function:
        endpoint, model = choose(case.model)
        info.model = f"{endpoint.provider}:{model}"
    info.listed = not own and case.id in plan.listed
    info.in_golden = bool(own) and not plan.resolved.lists_cases
    label = case.label
    if isinstance(case.input, Path) and case.input.is_absolute() and label == str(case.input):
        label = plan.store.relative(case.input)
    if label != info.label:
        info.title = plan.scrubber.text(to_json(label))
    if (judge := case.judge or plan.judge or case.model) and any(spec.criterion for spec in case.checks):
        info.judge = choose(judge)[1]
    return info


def _description(check: Check) -> str:
    reply, path = f"reply {check.reply}: " * bool(check.reply), check.path or ""
    if check.name and not (reply and check.name.startswith(reply)):
        return check.name
    path = re.sub(r"^\$trace\.replies\[\d+\]\.(text\.?|tool_calls$)", "", path) if reply else path
    return reply + (path and f"{path}: ") + check.describe()


def _describe_check(plan: "Plan", check: Check, spec: Check) -> CheckInfo:
    return CheckInfo(
        type=check.type,
        name=plan.scrubber.text(check.name or ""),
        description=plan.scrubber.text(_description(check)),
        options=_stored(plan, check.options(), f"the {check.type} check"),
        needs_golden=check.needs_golden,
        reads_golden=check.reads_golden,
        criterion=spec.criterion,
        reply=check.reply,
        examples=digest_of_examples(plan.examples_for(spec)),
        diff_schema=check.diff_schema,
    )


def _settings(plan: "Plan") -> dict[str, str]:
    """Of the suite as it is written, so that a run of some of its cases gives the same."""
    resolved, spec = plan.resolved, plan.definition.spec
    cases = spec.cases or ()
    written = {
        id(check): check for each in (spec.expect, *(case.checks for case in cases)) for check in each
    }.values()
    references = (check.code for check in written)
    functions = {id(function): function for function in map(resolved.lookup, filter(None, references))}
    addresses = {
        each.base_url for each in (*cases, *(check.asks for check in written)) if each and each.base_url
    }
    found = {
        "env": plan.scrubber.value(spec.env),
        "timeout": plan.limits.timeout_per_run,
        "inputs loader": resolved.inputs and code_digest(resolved.inputs),
        "code of checks": sorted(set(map(code_digest, functions.values()))),
        "base_url of a case or judge": sorted(addresses),
        "gate": spec.gate,
        **{
            key: plan.scrubber.value([value for each in (spec, *cases) if (value := getattr(each, key))])
            for key in EXTRAS
        },
        "tool_results": {tool: remembered(result) for tool, result in spec.tool_results.items()},
        "code of tools": sorted(map(code_digest, resolved.tool_functions)),
        "included templates": sorted(resolved.included.values()),
    }
    return {name: digest(value) for name, value in found.items() if value}


def _target(plan: "Plan") -> Target:
    resolved, written = plan.resolved, plan.definition.spec.input
    template = "" if written is None else digest(remembered(written))
    if resolved.function is not None:
        code = code_digest(resolved.function)
        return Target(function=resolved.function_name or "function", code=code, template=template)
    choice = resolved.model or plan.cases[0].model
    assert choice is not None
    endpoint, model = choose(choice)
    try:
        origin = plan.written_origin(endpoint)
    except SuiteError as error:
        raise SuiteError(f"{plan.definition.where('model')}: {plan.scrubber.text(str(error))}") from None
    return Target(
        origin=origin,
        provider=endpoint.provider,
        model=model,
        prompt=_stored(plan, resolved.prompt or "", "the prompt"),
        template=template,
        parameters=_stored(plan, resolved.parameters, "a parameter"),
    )
