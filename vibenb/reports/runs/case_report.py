"""One case: its verdict, what differs, and the command that comes next. Its JSON is vibecheck's, with more keys."""

from collections.abc import Iterator

from msgspec import structs

from vibenb.actions.goldens.changes import input_of
from vibenb.actions.runs.one_case import CaseView, blessed_at
from vibenb.actions.runs.run_lookup import newer_experiment
from vibenb.diffing import tree
from vibenb.marks import untyped
from vibenb.reports import hints, phrases
from vibenb.reports.blocks import Block, Heading, Lines, Quote, Table, Text
from vibenb.reports.diff_lines import tree_lines
from vibenb.reports.phrases import MARKS
from vibenb.reports.runs import trace_report
from vibenb.reports.runs.json_report import milliseconds, present
from vibenb.reports.runs.run_report import problems
from vibenb.reports.text import command
from vibenb.store.changes import Altered, Section, StoredDiff
from vibenb.store.ids import iso_time
from vibenb.values import ABSENT, Json, as_text, laid_out

_SECTIONS = 30
"""Past this many, only those that differ are listed."""
_OUTPUT_LINES, _OUTPUT_WIDTH = 400, 4000
_THINKING_LINES = 40


def judged(view: CaseView, *, verbose: bool = False) -> Iterator[Block]:
    head = phrases.verdict(view.case.status, view.name)
    yield Heading(head.text, head.colour)
    yield Text(_facts(view))
    yield from _files(view)
    yield from _checks(view)
    yield from _thinking(view)
    yield from differences(view) if view.diff else _output(view)
    yield from _trace(view, verbose)
    yield from problems(view.run)


def unjudged(view: CaseView) -> Iterator[Block]:
    """The answer alone."""
    if not view.answered:
        yield from judged(view)
        return
    yield from (Heading(view.name), Text(_facts(view)))
    yield from (*_files(view), *_thinking(view), *_output(view), *problems(view.run))


def against(view: CaseView, other: CaseView) -> Iterator[Block]:
    """`other` is `view.against`. Neither run is right, so there is no verdict."""
    yield Heading(view.name)
    yield Text(f"From {_facts(other)}", "red")
    yield Text(f"To {_facts(view)}", "green")
    yield from differences(view, ("From", "To"))


def differences(view: CaseView, sides: tuple[str, str] = ("Golden", "Output")) -> Iterator[Block]:
    if view.diff is None or view.comparison is None:
        return
    rows, summary = tree(view.diff, display=view.check.diff_schema), view.diff.summary()
    if view.diff.differences:
        yield from section_table(view.comparison, sides)
        yield Lines(list(tree_lines(rows)))
        if hidden := len(view.diff.differences) - sum(row.difference is not None for row in rows):
            yield Text(f"{hidden:,} more are folded away. -o json lists every difference.")
        yield Text(summary)
    elif any(row.status == "tolerated" for row in rows):
        yield from (Lines(list(tree_lines(rows))), Text(f"No difference but what the rules allow: {summary}"))
    else:
        yield Text(f"No difference: {summary}")


def section_table(comparison: StoredDiff, sides: tuple[str, str] = ("Golden", "Output")) -> Iterator[Block]:
    sections = comparison.sections
    if len(sections) > _SECTIONS:
        sections = [each for each in sections if each.differences][:_SECTIONS]
    if any(each.path != "$" for each in sections):
        rows = [[s.label, f"{s.golden_count:,}", f"{s.output_count:,}", _found(s)] for s in sections]
        yield Table(["Section", *sides, "Differences"], rows, right=(1, 2))


def _found(section: Section) -> str:
    kinds = [each.kind for each in section.differences]
    return ", ".join(f"{kinds.count(kind):,} {kind}" for kind in dict.fromkeys(kinds)) or "="


def with_next_steps(view: CaseView, *, latest: bool, alone: bool, verbose: bool = False) -> Iterator[Block]:
    """The commands name no more than they must: `latest` spares the run, and `alone` the suite."""
    yield from judged(view, verbose=verbose)
    case, run = view.case, view.run
    if not view.answered or not any(check.info.reads_golden for check in case.checks):
        return
    if view.sample and view.sample.answer.secrets:
        return
    words = hints.answers(run, view.suite, name_suite=not alone, name_run=not latest)
    words += ["--sample", str(view.sample.repeat + 1)] if view.sample and len(case.samples) > 1 else []
    words += hints.case(case.id)
    if case.golden == "none":
        name = f"{view.suite.id}/{case.id}"
        yield Text(f"{name} has no golden yet. Keep this output with:", command=command("bless", *words))
    elif case.golden == "outdated" or (view.diff and view.diff.differences):
        yield Text("If the change is right, keep it with:", command=command("bless", *words))
        if view.diff and len(view.diff.differences) > 1:
            yield Text("Or take a part of it with:", command=command("merge", *words))


def value_lines(value: Json) -> Quote:
    return Quote(laid_out(value), _OUTPUT_LINES, _OUTPUT_WIDTH)


def _facts(view: CaseView) -> str:
    header, cost, samples = view.run.header, view.suite.cost_of(view.case), view.case.samples
    facts = [f"Run {header.id}", iso_time(header.started), phrases.duration(view.case.seconds)]
    if cost.known or cost.unknown or not view.suite.info.target.function:
        facts.append(f"cost {phrases.cost(cost)}")
    if view.sample and len(samples) > 1:
        facts.append(f"sample {view.sample.repeat + 1} of {len(samples)}")
    if view.sample and view.sample.line.reused:
        facts.append("answer reused")
    if header.experiment:
        facts.append("an experiment")
    return " · ".join(facts)


def _files(view: CaseView) -> Iterator[Block]:
    if files := view.case.info.files:
        yield Text(f"Files: {phrases.file_names(files)}")


def _checks(view: CaseView) -> Iterator[Block]:
    case = view.case
    if not view.answered:
        why, _, rest = (phrases.unanswered(view.sample.answer) if view.sample else "Not run.").partition("\n")
        yield Text(why, "magenta")
        if rest:
            yield Quote(rest)
        if view.body.traceback:
            yield Quote(view.body.traceback)
        return
    for position, check in enumerate(case.checks):
        sign, colour = MARKS[check.status]
        counts = phrases.pass_counts(check)
        outcome = view.sample.outcomes[position] if view.sample and view.sample.outcomes else None
        held_secret = view.sample is not None and bool(view.sample.answer.secrets)
        diffed = check.info.needs_golden and not held_secret
        why = "" if diffed and check.status == "failed" else phrases.reason(case, position)
        why = why or (outcome.reasoning if outcome else "")
        if len(case.checks) > 1 or counts or not diffed or case.golden == "outdated":
            yield Text(f"{sign} {phrases.check_line(check, why)}", colour)
    if case.needs_rerun:
        yield Text("Its judge saw an earlier golden, so it is in need of a rerun.", "yellow")


def _thinking(view: CaseView) -> Iterator[Block]:
    if view.body.thinking:
        yield Text("Thinking, which no check sees:")
        yield Quote(view.body.thinking, _THINKING_LINES, _OUTPUT_WIDTH)
        if view.answered:
            yield Text("Answer:")


def _trace(view: CaseView, verbose: bool) -> Iterator[Block]:
    """A prompt's single call is shown only on request."""
    if view.body.trace is None and not verbose:
        return
    yield from trace_report.divergence(view.diverged, verbose=verbose)
    if view.timeline:
        yield from trace_report.table(view.timeline, view.diverged, verbose=verbose)
        yield from trace_report.messages(view.timeline) if verbose else ()


def _output(view: CaseView) -> Iterator[Block]:
    if view.body.output is not ABSENT:
        yield value_lines(view.check.value(untyped(view.body.output)))


def newer_run(view: CaseView) -> str:
    """For a user who named no run, and may have meant an experiment."""
    newer = newer_experiment([view.suite.store], view.run.id, view.suite.id, view.case.id)
    return f"An experiment came after this run. To take that, add: --from-run {newer}" if newer else ""


def evaluation_json(view: CaseView, *, judged: bool = True) -> dict[str, Json]:
    verdict = _verdict(view) if judged or not view.answered else None
    return {"run": _run(view), "verdict": verdict, "golden": _golden(view)} | _standing(view)


def as_json(view: CaseView) -> dict[str, Json]:
    shown = {"run": _run(view), "diff": diff_json(view.comparison)}
    if view.against:
        return shown | {"against": _run(view.against)}
    shown |= {"golden": _golden(view), "verdict": _verdict(view)} | _standing(view)
    return shown | trace_report.as_json(view.timeline, view.diverged)


def _standing(view: CaseView) -> dict[str, Json]:
    return {"status": view.case.status, "errors": [problem.message for problem in view.run.problems]}


def _run(view: CaseView) -> dict[str, Json]:
    header, body = view.run.header, view.body
    return present(
        runId=header.id,
        timestamp=iso_time(header.started),
        datasetId=view.case.id,
        worker=view.suite.id,
        durationMs=milliseconds(view.case.seconds),
        cost={"total": view.suite.cost_of(view.case).total},
        metadata=body.meta or ABSENT,
        vars=header.variables or ABSENT,
        inputs=input_of(view.case, body.input),
        output=untyped(body.output),
        error=phrases.unanswered(view.sample.answer) if view.sample and not view.answered else ABSENT,
    )


def _golden(view: CaseView) -> dict[str, Json] | None:
    if view.case.golden == "none":
        return None
    time = blessed_at(view.answers.references.goldens, view.case.id)
    return {"blessedAt": time and iso_time(time), "state": view.case.golden}


def _verdict(view: CaseView) -> dict[str, Json] | None:
    """None for a case with no golden. `pass` is null, never true or false, for one that errored."""
    case = view.case
    if case.status == "unreviewed":
        return None
    outcomes = view.sample.outcomes if view.sample else []
    reasons = [phrases.reason(case, position) for position in range(len(case.checks))]
    checks = [
        {"type": check.info.type, "status": check.status, "passCount": check.passes, "totalRuns": check.total}
        | present(detail=reason or ABSENT)
        for check, reason in zip(case.checks, reasons, strict=True)
    ]
    size = view.diff.summary() if view.diff else ""
    words = [
        size if size and c.info.needs_golden else why for c, why in zip(case.checks, reasons, strict=True)
    ]
    words = [*filter(None, words)] or [outcome.reasoning for outcome in outcomes]
    metadata: dict[str, Json] = {}
    for outcome in outcomes:
        metadata |= (outcome.metadata or {}) | present(rawResponse=outcome.raw or ABSENT)
    return present(
        **{"pass": None if case.status == "error" else case.status == "passed"},
        summary="; ".join(dict.fromkeys(filter(None, words))) or phrases.WORDS[case.status],
        diff=diff_json(view.comparison),
        checks=checks,
        metadata=metadata or ABSENT,
    )


def diff_json(comparison: StoredDiff | None) -> dict[str, Json] | None:
    if comparison is None:
        return None
    return {"sections": [*map(_section, comparison.sections)], "summary": structs.asdict(comparison.counts)}


def _section(section: Section) -> dict[str, Json]:
    growth = section.output_count - section.golden_count
    return {
        "label": section.label,
        "path": section.path,
        "goldenCount": section.golden_count,
        "evalCount": section.output_count,
        "delta": f"{growth:+}" if growth else "~" if section.differences else "=",
        "rows": [*map(_row, section.differences)],
    }


def _row(row: Altered) -> dict[str, Json]:
    """`golden` and `eval` are text to show, as vibecheck's are. The values themselves follow."""
    golden, output = ("" if side is ABSENT else as_text(side) for side in (row.golden, row.output))
    shown = {"status": row.kind, "key": row.path, "golden": golden, "eval": output}
    return shown | present(goldenValue=row.golden, evalValue=row.output)
