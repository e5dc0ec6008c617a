"""Nothing passes vacuously: a rule, section, field or tool that matches nothing is a mistake in the suite."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from vibenb.checks.base import GoldenCheck
from vibenb.engine.planning.plan import Plan
from vibenb.engine.references import NO_REFERENCE, Reference, References
from vibenb.engine.reopen import comparisons
from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.errors import SuiteError
from vibenb.values import ABSENT, Json
from vibenb.wording import closest, did_you_mean

if TYPE_CHECKING:
    from vibenb.diffing import Unmatched


def before_running(plan: Plan, suite: SuiteResult) -> None:
    """Read every golden, so that a damaged one costs no call, and refuse what is plainly a misspelling.

    A path that no golden has may still be a field that only the answers have, so that waits for them.
    """
    for case in suite.cases:
        if plan.reads_golden(case.info):
            case.compare_with(plan.references.summary(case.info), plan.references.rules_digest(case.id))
    for number, check, cases in _comparisons(plan, suite):
        if all(case.golden_digest for case in cases):
            for miss in check.unmatched(_goldens(plan.references, suite, check, cases)):
                if miss.suggestion:
                    raise SuiteError(_message(plan, number, miss))


def after_running(plan: Plan, suite: SuiteResult) -> Iterator[str]:
    if plan.resolved.function:
        yield from _misspelt_tools(plan, suite)
    for number, check, cases in _comparisons(plan, suite):
        if _saw_everything(suite, cases):
            yield from (
                _message(plan, number, miss)
                for miss in check.unmatched(_documents(plan.references, suite, check, cases))
            )


def after_joining(suite: SuiteResult) -> Iterator[str]:
    """No shard saw enough of the suite to say that a path matches nothing."""
    references = References(suite.store, suite.id, suite.info.used)
    for number, check in comparisons(suite).items():
        cases = [case for case in suite.cases if number in case.info.checks]
        if _saw_everything(suite, cases):
            for miss in check.unmatched(_documents(references, suite, check, cases)):
                yield f"{suite.info.file}, suite {suite.id}: {miss}"


def _misspelt_tools(plan: Plan, suite: SuiteResult) -> Iterator[str]:
    """`times: 0` would pass whatever the agent did. Only a function's calls tell which tools it offers.

    A name like none of them stands: the check may guard against that tool being offered.
    """
    wanted = {tool: spec for spec in plan.specs for tool in spec.tools()}
    if not (wanted and _saw_everything(suite, suite.cases)):
        return
    offered: set[str] = set()
    for sample in suite.samples():
        trace = suite.body(sample).trace
        for call in trace.calls if trace else ():
            offered.update(_tool_names(call.settings))
        if wanted.keys() <= offered:
            return
    names = sorted(offered)
    for tool in sorted(wanted.keys() - offered):
        longer = (name for name in names if f"_{tool}_" in f"_{name}_")
        if meant := closest(tool, names, cutoff=0.8) or next(longer, None):
            yield (
                f"{plan.definition.where_check(wanted[tool])}: the function offered no tool `{tool}`. "
                f"{did_you_mean(meant)} If it is never to be offered, give the check `path: $trace.tool_calls`."
            )


def _tool_names(settings: Json, *, listed: bool = False) -> Iterator[str]:
    """Each API nests a tool's name in its own way, under a key such as `tools` or `toolConfig`."""
    if isinstance(settings, list):
        for each in settings:
            yield from _tool_names(each, listed=listed)
    elif isinstance(settings, dict):
        if listed and isinstance(settings.get("name"), str):
            yield settings["name"]
            return
        for key, each in settings.items():
            yield from _tool_names(each, listed=listed or key in ("tools", "toolConfig", "functions"))


def _saw_everything(suite: SuiteResult, cases: list[CaseResult]) -> bool:
    """What part of a suite, or a run with gaps, has not seen may well exist."""
    return not suite.info.filtered and all(any(s.outcomes for s in case.samples) for case in cases)


def _comparisons(plan: Plan, suite: SuiteResult) -> Iterator[tuple[int, GoldenCheck, list[CaseResult]]]:
    cases: dict[int, list[CaseResult]] = {n: [] for n, check in enumerate(plan.checks) if check.needs_golden}
    for case in suite.cases if cases else ():
        for number in case.info.checks:
            if number in cases:
                cases[number].append(case)
    for number, held in cases.items():
        if isinstance(check := plan.checks[number], GoldenCheck):
            yield number, check, held


def _goldens(
    references: References, suite: SuiteResult, check: GoldenCheck, cases: list[CaseResult]
) -> Iterator[Json]:
    known = itertools.chain(
        (references.of(case.info) for case in cases),
        (Reference("blessed", each.output) for each in (references.goldens if suite.info.filtered else ())),
    )
    found = (each.subject().golden_at(check.path, dig=check.parses_json) for each in known)
    return (each for each in found if each is not ABSENT)


def _documents(
    references: References, suite: SuiteResult, check: GoldenCheck, cases: list[CaseResult]
) -> Iterator[Json]:
    yield from _goldens(references, suite, check, cases)
    for case in cases:
        for sample in (each for each in case.samples if each.outcomes):
            subject = references.subject(suite, case, sample, NO_REFERENCE)
            if (output := subject.at(check.path, dig=check.parses_json).output) is not ABSENT:
                yield output


def _message(plan: Plan, number: int, miss: "Unmatched") -> str:
    return f"{plan.definition.where_check(plan.specs[number])}: {miss}"
