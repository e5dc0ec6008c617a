"""Where each suite and each case stands."""

from collections.abc import Iterator, Sequence

from vibenb.actions.runs.status import CaseRow, Overview, PastRun, SuiteStatus
from vibenb.engine.results import worst
from vibenb.reports import hints, phrases
from vibenb.reports.blocks import Block, Heading, Table, Text, problems
from vibenb.reports.phrases import MARKS, verdict
from vibenb.reports.runs.json_report import present
from vibenb.reports.text import command
from vibenb.store.ids import iso_time, show_time
from vibenb.values import ABSENT, Json
from vibenb.wording import clip, count, listed, more

_BARS = "▁▂▃▄▅▆▇█"
_QUEUE = 20
_REVIEW = {
    "unreadable": Text("! golden unreadable", "magenta"),
    "failed": Text("✗ differs", "red"),
    "unreviewed": verdict("unreviewed"),
    "gone": Text("case is gone", "yellow"),
    "": Text(""),
}


def suites(overview: Overview) -> Iterator[Block]:
    if not overview.suites:
        yield Text("There is no suite yet. Start one with:", command="nbvibe init")
        return
    header = ["Suite", "Where", "Cases", "Goldens", "To review", "Last run (UTC)", "Result then", "Trend"]
    yield Table(header, [_suite(each) for each in overview.suites], right=(2, 3, 4))


def _suite(suite: SuiteStatus) -> list[str | Text]:
    where = suite.file + ("" if suite.cell is None else f", cell {suite.cell + 1}")
    last = suite.last
    colour = MARKS[(last and (last.verdict or worst(last.counts))) or "error"][1]
    return [
        suite.id,
        where or "only in the store",
        "?" if suite.cases is None else f"{suite.cases:,}",
        f"{suite.goldens:,}",
        Text(f"{len(suite.queue):,}", "yellow" if suite.queue else None),
        show_time(last.started) if last else "never",
        Text(_tally(last, suite), colour) if last else "",
        "".join(map(_bar, suite.trend)),
    ]


def _tally(run: PastRun, suite: SuiteStatus) -> str:
    tally = phrases.tally(phrases.with_known(run.counts, suite.known))
    return tally + " selected" * run.filtered + phrases.as_a_whole(run.verdict, suite.stale_baseline)


def _bar(run: PastRun) -> str:
    """Full only when every case passed."""
    return _BARS[(len(_BARS) - 1) * run.counts.get("passed", 0) // (sum(run.counts.values()) or 1)]


def queue(overview: Overview) -> Iterator[Block]:
    waiting = [each for suite in overview.suites for each in suite.queue]
    if waiting:
        yield Heading(f"{count(len(waiting), 'case')} to review")
        rows: list[list[str | Text]] = [
            [each.suite, each.case, _REVIEW[each.status], clip(each.detail, 100)] for each in waiting[:_QUEUE]
        ]
        yield Table(["Suite", "Case", "Review", "Why"], rows)
        yield from map(Text, more(len(waiting) - _QUEUE, "And {} more."))


def cases(rows: Sequence[CaseRow], limit: int, config: Sequence[str]) -> Iterator[Block]:
    cells: list[list[str | Text]] = [
        [
            row.case,
            row.suite,
            show_time(row.blessed) if row.blessed else "none" if row.review != "unreadable" else "",
            f"{row.runs:,}",
            iso_time(row.latest) if row.latest else "",
            _REVIEW[row.review],
        ]
        for row in rows[:limit]
    ]
    if cells:
        yield Table(["Case", "Suite", "Golden (UTC)", "Runs", "Latest run", "Review"], cells, right=(3,))
    if len(cells) < len(rows):
        yield Text(f"And {len(rows) - len(cells):,} more cases; see --limit.")
    if first := next((row for row in rows if row.review in ("failed", "unreviewed")), None):
        words = ["-t", first.suite] if any(row.suite != first.suite for row in rows) else []
        yield Text(
            "Look at the first to review with:",
            command=command("report", *config, *words, *hints.case(first.case)),
        )


def notes(overview: Overview, config: Sequence[str] = ()) -> Iterator[Block]:
    for suite in overview.suites:
        if outdated := suite.counts.get("outdated"):
            again = "pytest" if suite.file.endswith(".py") else command("run", *config, "-t", suite.id)
            yield Text(
                f"{suite.id} has {count(outdated, 'answer')} out of date. Run again with:", "yellow", again
            )
    for suite in (each for each in overview.suites if each.gone):
        gone = f"{count(len(suite.gone), 'golden')} whose case is gone: {listed(suite.gone)}"
        yield Text(f"{suite.id} has {gone}. Remove them with:", "yellow", command("prune", *config))
    yield from problems(overview.problems)


def as_json(overview: Overview, rows: Sequence[CaseRow]) -> dict[str, Json]:
    datasets = [
        present(
            datasetId=row.case,
            worker=row.suite,
            hasGolden=row.blessed is not None or row.review == "unreadable",
            goldenBlessedAt=iso_time(row.blessed) if row.blessed else ABSENT,
            runCount=row.runs,
            latestRunTimestamp=iso_time(row.latest) if row.latest else ABSENT,
            review=row.review or None,
        )
        for row in rows
    ]
    return {"datasets": datasets, "suites": overview.suites, "problems": overview.problems}
