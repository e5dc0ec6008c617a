"""Nothing passes vacuously: a rule, section, field or tool that matches nothing is a mistake in the suite."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from vibenb.checks import Check, GoldenCheck, restore
from vibenb.engine.planning.offered_tools import OfferedTools
from vibenb.engine.planning.plan import Plan
from vibenb.engine.references import NO_REFERENCE, Reference, References
from vibenb.engine.reopen import comparisons
from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.errors import SuiteError
from vibenb.providers.base import ToolCall
from vibenb.store.records import Trace
from vibenb.values import ABSENT, Json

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
    for number, mistake in _unknown_tools(suite, plan.specs):
        yield f"{plan.definition.where_check(plan.specs[number])}: {mistake}"
    for number, check, cases in _comparisons(plan, suite):
        if _saw_everything(suite, cases):
            yield from (
                _message(plan, number, miss)
                for miss in check.unmatched(_documents(plan.references, suite, check, cases))
            )


def after_joining(suite: SuiteResult) -> Iterator[str]:
    """No shard saw enough of the suite to say that a path or a tool matches nothing."""
    named = [
        restore(info.options) if info.type in ("tool_called", "weighted") else None
        for info in suite.info.checks
    ]
    for _, mistake in _unknown_tools(suite, named):
        yield f"{suite.info.file}, suite {suite.id}: {mistake}"
    references = References(suite.store, suite.id, suite.info.used)
    for number, check in comparisons(suite).items():
        cases = [case for case in suite.cases if number in case.info.checks]
        if _saw_everything(suite, cases):
            for miss in check.unmatched(_documents(references, suite, check, cases)):
                yield f"{suite.info.file}, suite {suite.id}: {miss}"


def _unknown_tools(suite: SuiteResult, named: Sequence[Check | None]) -> Iterator[tuple[int, str]]:
    """By the number of its check. Only a function's calls tell which tools it offers."""
    checks = {number: check for number, check in enumerate(named) if check and check.tools()}
    if not (checks and suite.info.target.function and _saw_everything(suite, suite.cases)):
        return
    offered, mistakes = OfferedTools(), dict[int, str]()
    for sample in suite.samples():
        for call in (suite.body(sample).trace or Trace()).calls:
            offered.read(call.settings)
            for part in call.reply.parts if call.reply else ():  # A vendor's own tools are not listed.
                if isinstance(part, ToolCall):
                    offered.setdefault(part.name, set())
        found = (
            (n, offered.unknown_tool(each) or offered.unknown_argument(each)) for n, each in checks.items()
        )
        mistakes = {number: mistake for number, mistake in found if mistake}
        if not mistakes and all(tool in offered for check in checks.values() for tool in check.tools()):
            return
    yield from mistakes.items()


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
