"""Refusing an experiment on a function that never looks at what the experiment changes."""

import ast
import re
import string
from collections.abc import Collection, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any

from vibenb.actions.run.options import Selection, Variant
from vibenb.engine.planning.plan import Plan
from vibenb.engine.results import RunResult, SuiteResult
from vibenb.errors import UsageError
from vibenb.providers.choose import parse_target
from vibenb.spec.user_code import named_files
from vibenb.spec.user_code.objects import definitions_of, globals_read
from vibenb.wording import suggest

_POINTLESS = "so changing that tries nothing"
_OTHER_FIELDS = ("case_id", "input", "repeat", "report_cost", "report_meta", "cost", "meta")


def overridden(plan: Plan, selection: Selection, variant: Variant) -> set[str]:
    """The variables that only the function can give an effect."""
    if plan.resolved.function is None:
        return set()
    names = {*selection.variables, *variant.variables, *(["model"] if variant.target else [])}
    if names and any(check.reads_case for check in plan.checks):
        names &= {"model"} if variant.target else set()  # Such a check may read any variable.
    return names - plan.resolved.used


def require_distinct_models(suite: str, variants: Sequence[Variant]) -> None:
    """A function is told only the model's name."""
    targets: dict[str, str] = {}
    for target in (variant.target for variant in variants if variant.target):
        model = parse_target(target).model
        if targets.setdefault(model, target) != target:
            raise UsageError(
                f"The function of `{suite}` would get the model `{model}` for both {targets[model]} and {target}, "
                "so nothing would be compared. Give it the provider as a variable: --variant NAME:provider=..."
            )


def before_running(plan: Plan, names: Collection[str]) -> None:
    """Refuse what the function's source alone shows to be unread."""
    read = _plainly_read(plan.resolved.function) if names and plan.resolved.inputs is None else None
    if read is not None and (unread := set(names) - read):
        raise UsageError(_refusal(plan, min(unread), read))


def after_running(plan: Plan, result: SuiteResult, names: Collection[str]) -> str:
    """Why the experiment was for nothing, if it was. Resumed answers and errors cannot show that."""
    lines = [sample.line for sample in result.samples()]
    ran = lines and all(line.source != "resume" and line.answer.state != "error" for line in lines)
    unread = set(names) - plan.resolved.used
    return _refusal(plan, min(unread), plan.resolved.used) if unread and ran and not plan.info.share else ""


def refuse_results(run: RunResult) -> None:
    """The answers are kept, as they are paid for, but there is no result to show."""
    if refusals := [problem.message for problem in run.problems if _POINTLESS in problem.message]:
        raise UsageError("\n".join(refusals))


def _refusal(plan: Plan, name: str, read: Collection[str]) -> str:
    advice = suggest(name, read, f"Have it use ctx.vars[{name!r}].")
    return f"The function of `{plan.definition.id}` never reads the variable `{name}`, {_POINTLESS}. {advice}"


def _plainly_read(function: object) -> set[str] | None:
    """The variables that it names; None if its context may reach other code, or a name is computed."""
    nodes = definitions_of(function.__code__) if type(function) is FunctionType else []
    if len(nodes) != 1 or not (parameters := [*nodes[0].args.posonlyargs, *nodes[0].args.args]):
        return None
    parents = {child: node for node in ast.walk(nodes[0]) for child in ast.iter_child_nodes(node)}
    read = set()
    for node in (each for each in parents if type(each) is ast.Name):
        if node.id in ("locals", "vars", "eval", "exec"):
            return None
        field = parents[node]
        if node.id != parameters[0].arg or getattr(field, "attr", "") in _OTHER_FIELDS:
            continue
        if getattr(field, "attr", "") != "vars":
            return None
        match parents[field], parents.get(parents[field]):
            case ast.Subscript(slice=ast.Constant(value=str(name))), _:
                read.add(name)
            case ast.Attribute(attr="get"), ast.Call(args=[ast.Constant(value=str(name)), *_]):
                read.add(name)
            case ast.keyword(arg=None), ast.Call(
                func=ast.Attribute(value=template, attr="format" | "substitute")
            ):
                if (texts := _templates(template, function)) is None:
                    return None
                read.update(name for text in texts for name in re.findall(r"[{$](\w+)", text))
            case _:
                return None
    return read


def _templates(node: ast.expr, function: Any) -> list[str] | None:
    """The text of a template that is written out, a constant, or read from a named file; else None."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.Name(id=name) if name in globals_read(function.__code__):
            value = function.__globals__.get(name)
            text = value.template if type(value) is string.Template else value
            return [text] if type(text) is str else None
        case ast.Call(
            func=ast.Attribute(
                value=ast.Call(args=[ast.Constant(value=str(file))]), attr="read" | "read_text"
            )
        ):
            return list(named_files.read([Path(file)])) or None
    return None
