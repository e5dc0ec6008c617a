"""A run in the terminal: what needs attention, why, and the command that comes next."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import click

from vibenb.engine.results import STATUSES, CaseResult, RunResult, SampleResult, SuiteResult
from vibenb.outcome import Outcome
from vibenb.reports import hints, phrases
from vibenb.reports.phrases import MARKS
from vibenb.reports.text import Styled, command, quoted, safe, safe_lines, styled
from vibenb.store.history import Status
from vibenb.values import ABSENT, as_text
from vibenb.wording import listed

if TYPE_CHECKING:
    from vibenb.actions.goldens.answers import Answers

_CASES, _NAMES, _DIFFERENCES, _WIDTH = 25, 200, 10, 200
"""How much is shown without --verbose."""


def render(run: RunResult, *, verbose: bool = False, colour: bool = False) -> str:
    lines = [line for suite in run.suites for line in (*_Suite(run, suite, verbose).lines(), "")]
    lines += [f"{mark('error')} {safe_lines(problem.message)}" for problem in run.problems]
    if note := phrases.replay_note(run):
        lines.append(note)
    if run.unfinished:
        lines.append(safe(phrases.unfinished(run)))
    lines.append(styled(phrases.headline(run), "red" if run.exit_code else "green", bold=True))
    lines.append(styled(f"Run {run.id}" + (" (an experiment)" if run.header.experiment else ""), dim=True))
    text = "\n".join(lines)
    return text if colour else click.unstyle(text)


def plain(run: RunResult) -> str:
    return render(run)


def mark(status: Status, word: bool = False) -> Styled:
    sign, colour = MARKS[status]
    return styled(f"{sign} {phrases.STATUS_WORDS[status]}" if word else sign, colour)


class _Suite:
    def __init__(self, run: RunResult, suite: SuiteResult, verbose: bool) -> None:
        self._run, self._suite, self._verbose = run, suite, verbose

    def lines(self) -> Iterator[str]:
        suite = self._suite
        yield f"{styled(suite.name, bold=True)} {styled(suite.info.target.name, dim=True)}"
        by_status = {status: [case for case in suite.cases if case.status == status] for status in STATUSES}
        for status, cases in by_status.items():
            if status == "error" and not self._verbose:
                yield from self._errors(cases)
            elif status != "passed" or self._verbose:
                shown = cases if self._verbose else cases[:_CASES]
                for case in shown:
                    yield from self._case(case)
                if rest := cases[len(shown) :]:
                    yield f"  {mark(status)} and {len(rest):,} more: {self._names(rest)}"
        yield from (f"  {line}" for line in self._notes(by_status))
        if len(self._run.suites) > 1:
            yield f"  {' · '.join([phrases.case_tally([suite]), *phrases.facts([suite])])}"

    def _errors(self, cases: list[CaseResult]) -> Iterator[str]:
        """An outage gives a thousand cases one reason, which is said once."""
        by_reason: dict[str, list[CaseResult]] = {}
        for case in cases:
            by_reason.setdefault(phrases.first_error(case), []).append(case)
        groups = list(by_reason.values())
        for first, *others in groups[:_CASES]:
            yield from self._case(first)
            if others:
                yield f"      The same in {len(others):,} more: {self._names(others)}"
        if rest := [case for group in groups[_CASES:] for case in group]:
            yield f"  {mark('error')} and {len(rest):,} more: {self._names(rest)}"

    def _case(self, case: CaseResult) -> Iterator[str]:
        yield f"  {mark(case.status, word=True)} {styled(case.id, bold=True)}"
        said = set()
        for position, check in enumerate(case.checks):
            why = phrases.reason(case, position)
            if check.status == "error" and not check.judged and why in said:
                continue
            said.add(why)
            if check.status == "unreviewed":
                step = (
                    f"Keep this output with: {self._bless(case)}" if case.samples else "It was not sampled."
                )
                yield f"      {why} {step}"
            elif check.status == "error" and not any(sample.outcomes for sample in case.samples):
                yield f"      {safe(why)}"
            elif check.status != "passed" or self._verbose:
                yield f"      {mark(check.status)} {safe(phrases.check_line(check, why))}"
        for sample in case.samples if self._verbose else filter(None, [case.telling]):
            yield from self._sample(case, sample, set() if self._verbose else said)

    def _sample(self, case: CaseResult, sample: SampleResult, said: set[str]) -> Iterator[str]:
        indent, body = " " * 8, self._suite.body(sample)
        if self._verbose and len(case.samples) > 1:
            yield styled(f"      sample {sample.repeat + 1}", dim=True)
        yield from quoted(body.traceback, indent) if body.traceback else ()
        failed = [case.checks[n].info for n, outcome in enumerate(sample.outcomes) if outcome.passed is False]
        diffed = any(info.needs_golden for info in failed) or case.golden == "outdated"
        if diffed and (diff := self._answers.diff(case, sample)):
            shown = diff.differences[: None if self._verbose else _DIFFERENCES]
            yield from (f"{indent}{safe(line)}" for line in map(str, shown) if line not in said)
            if len(shown) < len(diff.differences):
                yield f"{indent}and {len(diff.differences) - len(shown):,} more differences"
        if body.output is not ABSENT and (
            self._verbose or not diffed or not all(i.needs_golden for i in failed)
        ):
            yield from quoted(as_text(body.output), indent, *(() if self._verbose else (4, _WIDTH)))
        for outcome in sample.outcomes:
            yield from self._judge(outcome, indent)

    def _judge(self, outcome: Outcome, indent: str) -> Iterator[str]:
        if outcome.scores and (self._verbose or not outcome.passed):
            yield indent + safe(", ".join(f"{each.dimension} {each.score:g}" for each in outcome.scores))
        if self._verbose and outcome.reasoning:
            yield f"{indent}Judge: {safe(outcome.reasoning)}"
        if outcome.passed is None and outcome.raw:
            yield f"{indent}From the judge:"
            yield from quoted(outcome.raw, indent, None if self._verbose else 12, _WIDTH)

    def _notes(self, by_status: dict[Status, list[CaseResult]]) -> Iterator[str]:
        suite = self._suite
        yield from suite.notes
        for note, cases in phrases.remarks(suite).items():
            yield f"{note} ({len(cases):,}): {self._names(cases, 8)}"
        yield from map(safe, filter(None, [phrases.unused_columns(suite), phrases.removed(suite)]))
        if suite.gone:
            gone = safe(listed(suite.gone, len(suite.gone) if self._verbose else 8))
            prune = command("prune", *hints.place(suite.store))
            yield f"Goldens whose case is gone ({len(suite.gone):,}): {gone}. Remove them with: {prune}"
        compared = [
            case
            for case in by_status["failed"]
            if any(c.status == "failed" and c.info.needs_golden for c in case.checks)
            and "expected" not in case.info.own  # A bulk bless skips these, and the suite says what is right.
        ]
        if sum(bool(case.samples) for case in by_status["unreviewed"]) + len(compared) > 1:
            yield f"Keep all new and changed outputs with: {self._bless(None)}"
        elif compared:
            yield f"If the change is right, keep it with: {self._bless(compared[0])}"

    def _bless(self, case: CaseResult | None) -> str:
        return command(*self._bless_words, *(hints.case(case.id) if case else ["--all"]))

    @cached_property
    def _bless_words(self) -> list[str]:
        return hints.bless(self._run, self._suite)

    def _names(self, cases: list[CaseResult], most: int = _NAMES) -> str:
        return safe(listed((case.id for case in cases), len(cases) if self._verbose else most))

    @cached_property
    def _answers(self) -> "Answers":
        from vibenb.actions.goldens.answers import Answers

        return Answers(self._suite)
