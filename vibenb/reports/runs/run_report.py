"""A whole run: its verdict, what needs attention and why, and the command that comes next."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from vibenb.diffing.parts import in_output
from vibenb.engine import served
from vibenb.engine.results import STATUSES, CaseResult, RunResult, SampleResult, SuiteResult
from vibenb.engine.traces import shown_for
from vibenb.marks import untyped
from vibenb.outcome import Outcome
from vibenb.reports import blocks, hints, phrases
from vibenb.reports.blocks import Block, Differences, Quote, Section, Series, Summary, Table, Text
from vibenb.reports.phrases import MARKS
from vibenb.reports.runs import metrics
from vibenb.reports.text import command
from vibenb.values import ABSENT, as_text
from vibenb.wording import listed, more

if TYPE_CHECKING:
    from vibenb.actions.goldens.answers import Answers

_SUITES, _CASES, _NAMES, _DIFFERENCES = 50, 25, 200, 10
"""How much is shown without --verbose."""


def compose(run: RunResult, *, verbose: bool = False) -> Iterator[Block]:
    suites = sorted(run.suites, key=_worst_first)
    yield summary(
        run,
        *(block for suite in suites[:_SUITES] for block in metrics.lead(suite, verbose=verbose)),
        *(_suite_table(suites) if len(suites) > 1 else ()),
        Text(phrases.headline(run), "red" if run.exit_code else "green", style="bold"),
        Text(f"Run {run.id}" + (" (an experiment)" if run.header.experiment else ""), style="dim"),
    )
    for suite in suites:
        yield Section(suite.name, _SuiteReport(run, suite, verbose).body, note=suite.info.target.name)


def _worst_first(suite: SuiteResult) -> tuple[bool, bool, list[int]]:
    counts = suite.counts
    return suite.status == "passed", not suite.regressed, [-counts[each] for each in STATUSES[:-1]]


def plain(run: RunResult) -> str:
    return blocks.plain(compose(run))


def one_case(run: RunResult, suite: SuiteResult, case: CaseResult, bless: list[str]) -> Iterator[Block]:
    """Why it did not pass. `bless` are the words that keep the run's answers, up to those that say which."""
    report = _SuiteReport(run, suite, verbose=False)
    report._bless_words, report._listed = bless, [case]
    yield from report._case(case)
    yield from report._next_step()


def summary(run: RunResult, *closing: Block) -> Summary:
    title = phrases.RUN_VERDICTS[run.exit_code].text + (
        f" at {run.header.commit}" if run.header.commit else ""
    )
    return Summary(title, [*problems(run, phrases.unfinished(run) if run.unfinished else ""), *closing])


def problems(
    run: RunResult, unfinished: str = "The run did not finish. Its answers so far are kept."
) -> Iterator[Block]:
    """What holds for the run, and for none of its cases."""
    yield from blocks.problems(problem.message for problem in run.problems)
    if note := phrases.replay_note(run):
        yield Text(note)
    if run.unfinished:
        yield Text(unfinished, "magenta")


def _suite_table(suites: list[SuiteResult]) -> Iterator[Block]:
    rows = []
    for suite in suites[:_SUITES]:
        cases = phrases.case_tally([suite]) + ("; dropped as a whole" if suite.regressed else "")
        cases += phrases.as_a_whole(suite.status if suite.has_excuses else None)
        rows.append([suite.name, " · ".join([cases, *phrases.facts([suite])])])
    yield Table(["Suite", "Cases"], rows)
    yield from map(Text, more(len(suites) - _SUITES, "and {} more suites"))


class _SuiteReport:
    def __init__(self, run: RunResult, suite: SuiteResult, verbose: bool) -> None:
        self._run, self._suite, self._verbose = run, suite, verbose

    def body(self) -> Iterator[Block]:
        suite = self._suite
        yield from map(Text, suite.notes)
        yield from (Text(note, "yellow") for note in served.notes(suite))
        yield from metrics.details(suite, verbose=self._verbose)
        for status in STATUSES if self._verbose else STATUSES[:-1]:
            # An outage gives a thousand cases one reason, which is said once.
            alike: dict[str, list[CaseResult]] = {}
            for case in (each for each in self._listed if each.status == status):
                by_reason = (status == "error" or case.only_measured) and not self._verbose
                alike.setdefault(_first_reason(case) if by_reason else case.id, []).append(case)
            mark = phrases.verdict(status)
            sections = [
                Section(first.id, partial(self._case, first, *rest), mark, "must pass" * first.info.must_pass)
                for first, *rest in alike.values()
            ]
            yield Series(sections, None if self._verbose else _CASES)
        yield from self._notes()
        yield from self._next_step()

    @cached_property
    def _listed(self) -> list[CaseResult]:
        """Those that must pass come first, then those that broke, as the first few are all that is shown."""
        suite = self._suite
        if self._verbose or not suite.has_excuses:
            return suite.cases
        broke = set(suite.metrics(fields=False).broke)
        cases = (
            case
            for case in suite.cases
            if not case.fails_as_known and not (case.only_measured and suite.excuses(case, case.checks[0]))
        )
        return sorted(cases, key=lambda case: (not case.info.must_pass, case.id not in broke))

    def _case(self, case: CaseResult, *alike: CaseResult) -> Iterator[Block]:
        said = set()
        for position, check in enumerate(case.checks):
            why = phrases.reason(case, position)
            if why in said and (
                check.status == "unreviewed" or (check.status == "error" and not check.judged)
            ):
                continue
            said.add(why)
            if check.status == "unreviewed" and check.measured:
                yield Text(why)
            elif check.status == "unreviewed" and case.info.xfail:
                yield Text(
                    f"{why} A known failure needs the right output to fail against. Give it an `expected`."
                )
            elif check.status == "unreviewed" and case.samples:
                yield Text(f"{why} Keep this output with:", command=self._bless(case))
            elif check.status == "unreviewed":
                yield Text(f"{why} It was not sampled.")
            elif check.status == "error" and not any(sample.outcomes for sample in case.samples):
                first, _, rest = why.partition("\n")
                yield from (Text(first), *([Quote(rest, 12, 300)] if rest else ()))
            elif check.status != "passed" or self._verbose:
                yield Text(f"{MARKS[check.status][0]} {phrases.check_line(check, why)}")
        for sample in case.samples if self._verbose else filter(None, [case.telling]):
            yield from self._sample(case, sample, set() if self._verbose and len(case.samples) > 1 else said)
        if alike:
            yield Text(f"The same in {len(alike):,} more: {listed((each.id for each in alike), _NAMES)}")
        yield Section("Input and output", partial(self._aside, case), shown="aside")

    def _sample(self, case: CaseResult, sample: SampleResult, said: set[str]) -> Iterator[Block]:
        body, verbose = self._suite.body(sample), self._verbose
        if verbose and len(case.samples) > 1:
            yield Text(f"sample {sample.repeat + 1}", style="dim")
        if body.traceback:
            yield Quote(body.traceback, width=None if verbose else 1000)
        failed = [case.checks[n].info for n, outcome in enumerate(sample.outcomes) if outcome.passed is False]
        diffed = any(info.needs_golden for info in failed) or case.golden == "outdated"
        if diffed and (diff := self._answers.diff(case, sample)) and diff.differences:
            told = any(each.counts and not each.passed and each.detail in said for each in sample.outcomes)
            lone = len(diff.differences) == 1
            yield Differences(diff.differences, None if verbose else _DIFFERENCES, said=lone and told)
        if body.output is not ABSENT and (verbose or not diffed or not all(i.needs_golden for i in failed)):
            texts = [shown_for(info, body) for info in failed]
            for text in dict.fromkeys(texts + [as_text(untyped(body.output))] * (verbose or not failed)):
                yield Quote(text, *(() if verbose else (4, 200)))
        paths = (check.info.options.get("path") for check in case.checks if check.status == "unreviewed")
        for path in dict.fromkeys(each for each in paths if each and sample.outcomes and not in_output(each)):
            if (part := self._answers.subject(case, sample).read(path)) is not ABSENT:
                yield Quote(f"{path}: {as_text(untyped(part))}", *(() if verbose else (4, 200)))
        for outcome in sample.outcomes:
            yield from self._judge(outcome)
        if body.trace:
            from vibenb.reports.runs import trace_report

            yield from trace_report.short_line(self._suite, case, sample, body.trace)

    def _judge(self, outcome: Outcome) -> Iterator[Block]:
        if outcome.scores and (self._verbose or not outcome.passed):
            yield Text(", ".join(f"{each.dimension} {each.score:g}" for each in outcome.scores))
        if self._verbose and outcome.reasoning:
            yield Text(f"Judge: {outcome.reasoning}")
        if outcome.passed is None and outcome.raw:
            yield from (Text("From the judge:"), Quote(outcome.raw, None if self._verbose else 12, 200))

    def _aside(self, case: CaseResult) -> Iterator[Block]:
        yield from (Text("Input:"), Quote(case.info.label, 15, 300))
        if case.telling and (output := self._suite.body(case.telling).output) is not ABSENT:
            yield from (Text("Output:"), Quote(as_text(untyped(output)), 15, 300))
            if _differs(case):
                words = [*hints.bless(self._run, self._suite, name_suite=True), *hints.case(case.id)]
                yield Text("If this output is right, keep it with:", command=command(*words))

    def _notes(self) -> Iterator[Block]:
        suite = self._suite
        for note, cases in phrases.remarks(suite).items():
            yield Text(f"{note} ({len(cases):,}): {self._names([case.id for case in cases])}")
        yield from map(Text, filter(None, [phrases.unused_columns(suite), phrases.removed(suite)]))
        if suite.gone:
            gone = f"Goldens whose case is gone ({len(suite.gone):,}): {self._names(suite.gone)}."
            yield Text(f"{gone} Remove them with:", command=command("prune", *hints.place(suite.store)))

    def _next_step(self) -> Iterator[Block]:
        cases = [case for case in self._listed if not case.only_measured]
        # A bulk bless skips a case with an `expected` value, since the suite says what is right.
        changed = [case for case in cases if _differs(case) and "expected" not in case.info.own]
        if sum(bool(case.samples) for case in cases if case.status == "unreviewed") + len(changed) > 1:
            yield Text("Keep all new and changed outputs with:", command=self._bless(None))
        elif changed:
            yield Text("If the change is right, keep it with:", command=self._bless(changed[0]))

    def _bless(self, case: CaseResult | None) -> str:
        return command(*self._bless_words, *(hints.case(case.id) if case else ["--all"]))

    @cached_property
    def _bless_words(self) -> list[str]:
        return hints.bless(self._run, self._suite)

    def _names(self, names: Sequence[str]) -> str:
        return listed(names, len(names) if self._verbose else 8)

    @cached_property
    def _answers(self) -> "Answers":
        from vibenb.actions.goldens.answers import Answers

        return Answers(self._suite)


def _first_reason(case: CaseResult) -> str:
    return phrases.reason(case, 0) if case.only_measured else phrases.first_error(case)


def _differs(case: CaseResult) -> bool:
    return case.status == "failed" and any(c.status == "failed" and c.info.needs_golden for c in case.checks)
