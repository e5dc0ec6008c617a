"""A run for a pull request or a job summary: the verdict, then what needs attention, worst first."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from vibenb.engine.results import STATUSES, CaseResult, RunResult, SuiteResult
from vibenb.reports import hints, md, phrases
from vibenb.reports.explanations import Explainer
from vibenb.reports.phrases import MARKS
from vibenb.reports.text import command, safe
from vibenb.values import ABSENT
from vibenb.wording import listed, more

if TYPE_CHECKING:
    from vibenb.diffing.difference import Difference

_MOST_BYTES = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""
_OPEN, _DIFFERENCES, _LINES, _WIDTH, _ROWS = 5, 10, 15, 300, 50
_VERDICTS = {0: "✓ Passed", 1: "✗ Failed", 2: "! A suite is wrong", 3: "! Incomplete", 130: "! Interrupted"}


def render(run: RunResult) -> str:
    footer = f"Run {md.code(run.id)}" + (" (an experiment)" if run.header.experiment else "")
    if run.header.commit:
        footer += f" at {md.code(run.header.commit)}"
    return f"{bounded(_blocks(run))}\n\n{footer}"


def bounded(blocks: Iterable[str]) -> str:
    """As many whole blocks as fit in a comment."""
    kept, size = [], 0
    for block in blocks:
        size += len(block.encode()) + 2
        if size > _MOST_BYTES:
            kept.append("The rest does not fit here. For everything, write the report with `-o html=FILE`.")
            break
        kept.append(block)
    return "\n\n".join(kept)


def _blocks(run: RunResult) -> Iterator[str]:
    yield f"## {_VERDICTS[run.exit_code]}"
    yield md.text(phrases.headline(run))
    if note := phrases.replay_note(run):
        yield md.text(note)
    if run.unfinished:
        yield md.text(phrases.unfinished(run))
    yield from (md.fence(problem.message, "text", 40, _WIDTH) for problem in run.problems)
    worst_first = sorted(
        run.suites, key=lambda s: (not s.regressed, [-s.counts[each] for each in STATUSES[:-1]])
    )
    if worst_first:
        yield md.table(["Suite", "Target", "Cases", "Cost"], map(_row, worst_first[:_ROWS]), right=[3])
    if len(worst_first) > _ROWS:
        yield f"and {len(worst_first) - _ROWS:,} more suites"
    yield from (_notes(suite) for suite in worst_first if suite.regressed)
    yield from _cases(run)
    yield from (notes for suite in worst_first if not suite.regressed and (notes := _notes(suite)))


def _row(suite: SuiteResult) -> list[str]:
    cases = phrases.case_tally([suite]) + ("; dropped as a whole" if suite.regressed else "")
    cost = md.text(phrases.cost(suite.cost)) if suite.cost.total != 0 or suite.info.target.model else ""
    return [md.text(suite.name, 80), md.code(suite.info.target.name, 80), cases, cost]


def _notes(suite: SuiteResult) -> str:
    notes = [*suite.notes]
    notes += [
        f"{note} ({len(cases):,}): {listed(case.id for case in cases)}"
        for note, cases in phrases.remarks(suite).items()
    ]
    notes += filter(None, [phrases.unused_columns(suite), phrases.removed(suite)])
    return (
        "\n".join([f"**{md.text(suite.name, 80)}**", *(f"- {md.text(n, 1000)}" for n in notes)])
        if notes
        else ""
    )


def _cases(run: RunResult) -> Iterator[str]:
    explainers = {suite: Explainer(suite) for suite in run.suites}
    for status in STATUSES[:-1]:
        found = [(suite, case) for suite in run.suites for case in suite.cases if case.status == status]
        if not found:
            continue
        yield f"### {MARKS[status][0]} {len(found):,} {phrases.STATUS_WORDS[status]}"
        if status == "unreviewed":
            yield "Review these, and keep the right ones with `nbvibe bless`."
        if len(found) > _OPEN:
            yield md.text(listed((safe(f"{suite.name}/{case.id}", 80) for suite, case in found), _ROWS))
        if status == "error":  # An outage gives a thousand cases one reason, which is shown once.
            found = list(
                {phrases.first_error(case): (suite, case) for suite, case in reversed(found)}.values()
            )[::-1]
        for number, (suite, case) in enumerate(found):
            name = safe(f"{suite.name}/{case.id}", 160)
            body = "\n\n".join(_case(run, explainers[suite], suite, case))
            folded = number >= _OPEN or status == "unreviewed"
            yield md.details(name, body) if folded else f"#### {md.text(name)}\n\n{body}"


def _case(run: RunResult, explainer: Explainer, suite: SuiteResult, case: CaseResult) -> Iterator[str]:
    positions = [n for n, check in enumerate(case.checks) if check.status != "passed"]
    found = {position: explainer.explain(case, position) for position in positions[:_DIFFERENCES]}
    lines = []
    for position, why in found.items():
        check = case.checks[position]
        lines.append(f"- {MARKS[check.status][0]} {md.text(phrases.check_line(check, why.reason), 600)}")
    yield "\n".join([*lines, *more(len(positions) - len(found), "- and {} more")])
    first = next((why for why in found.values() if why.differences), found[positions[0]])
    if first.differences:
        shown = [line for each in first.differences[:_DIFFERENCES] for line in _diff_lines(each)]
        rest = len(first.differences) - _DIFFERENCES
        yield md.fence("\n".join([*shown, *more(rest, "… {} more differences")]), "diff")
    texts = {"Input": case.info.label, "Output": first.output, "Traceback": first.traceback or None}
    blocks = [
        f"{name}:\n\n{md.fence(text, 'text', _LINES, _WIDTH)}"
        for name, text in texts.items()
        if text is not None
    ]
    compared = any(case.checks[position].info.needs_golden for position in positions)
    if compared and first.output is not None and not run.header.experiment:
        bless = command(*hints.bless(run, suite, name_suite=True), *hints.case(case.id))
        blocks.append(f"If this output is right, keep it with {md.code(bless)}")
    yield md.details("Input and output", "\n\n".join(blocks))


def _diff_lines(difference: "Difference") -> Iterator[str]:
    from vibenb.diffing.equality import contrast

    path = f"{difference.path}: " if difference.steps else ""
    if difference.kind == "moved":
        yield safe(f"! {path}moved", _WIDTH)
        return
    values = difference.golden, difference.output
    for sign, value, shown in zip("-+", values, contrast(*values), strict=True):
        if value is not ABSENT:
            yield safe(f"{sign} {path}{shown}", _WIDTH)
