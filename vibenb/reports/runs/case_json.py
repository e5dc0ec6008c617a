"""One case as JSON: vibecheck's shapes, with more keys."""

from msgspec import structs

from vibenb.actions.goldens.changes import input_of
from vibenb.actions.runs.one_case import CaseView, blessed_at
from vibenb.reports import phrases
from vibenb.reports.runs.json_report import milliseconds, present
from vibenb.store.changes import Altered, Section, StoredDiff
from vibenb.store.ids import iso_time
from vibenb.values import ABSENT, Json, as_text


def evaluation(view: CaseView, *, judged: bool = True) -> dict[str, Json]:
    verdict = _verdict(view) if judged or not view.answered else None
    return {"run": _run(view), "verdict": verdict, "golden": _golden(view)} | _standing(view)


def report(view: CaseView) -> dict[str, Json]:
    shown = {"run": _run(view), "diff": diff(view.comparison)}
    if view.against:
        return shown | {"against": _run(view.against)}
    return shown | {"golden": _golden(view), "verdict": _verdict(view)} | _standing(view)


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
        output=body.output,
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
        summary="; ".join(dict.fromkeys(filter(None, words))) or phrases.STATUS_WORDS[case.status],
        diff=diff(view.comparison),
        checks=checks,
        metadata=metadata or ABSENT,
    )


def diff(comparison: StoredDiff | None) -> dict[str, Json] | None:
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
