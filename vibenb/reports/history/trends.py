"""History in tables: all checks from run to run, one check, and where they broke."""

import difflib
from collections.abc import Iterator, Sequence

from vibenb.actions.history import CheckTrend, Log, Point, Regression, Regressions, Trend
from vibenb.actions.history.log import Shown
from vibenb.reports import blocks, metric_words
from vibenb.reports.blocks import Block, Heading, Lines, Section, Table, Text
from vibenb.reports.history import phrases as words
from vibenb.reports.history.records import changes
from vibenb.reports.phrases import WORDS
from vibenb.reports.text import command, styled
from vibenb.store.ids import show_time
from vibenb.wording import clip, count, interval, more, percent

_MOST_DIFF_LINES = 40
_MOST_METRICS = 3
_COLOURS = {"passed": "green", "failed": "red", "regressed": "red", "+": "green", "-": "red"}


def overall(trend: Trend, found: Regressions, config: Sequence[str] = ()) -> Iterator[Block]:
    """`config` holds the options that lead another command to this history."""
    if not trend.points:
        yield from map(Text, filter(None, [words.NO_RUNS, words.left_out(trend)]))
        return
    gaps: list[Shown] = ["error", "unreviewed"]
    if any("unsettled" in point.checks for point in trend.points):
        gaps.append("unsettled")
    header = ["Run (UTC)", "Pass rate", "", "95% interval", "Passed", "Failed"]
    header += [*(WORDS[status].capitalize() for status in gaps), "Cost", "Latency"]
    metrics = trend.metric_names[:_MOST_METRICS]
    header += metrics
    rows = [
        [
            show_time(point.time),
            _bar(point.rate) if point.scope == "whole" else "",
            percent(point.rate) if point.scope == "whole" else f"({percent(point.rate)})",
            interval(point.interval),
            *(f"{count:,}" for count in (point.passed, point.failed)),
            *(f"{point.checks.get(status, 0):,}" for status in gaps),
            words.cost(point),
            words.latency(point),
            *(metric_words.value(each) if each else "–" for each in map(trend.metrics(point).get, metrics)),
            _notes(point, changes(trend, point), found, [words.scope(point), *words.flaws(point)]),
        ]
        for point in trend.points
    ]
    yield Heading(f"{trend.suite or 'All suites'}: {count(len(rows), 'run')}, counted in checks")
    yield Table([*header, "Notes"], rows, range(2, len(header)))
    if any(point.scope != "whole" for point in trend.points):
        yield Text("A rate in brackets is not from new answers to every case, so is no part of the trend.")
    yield from map(Text, filter(None, [words.left_out(trend)]))
    if (lead := found.lead) is None:
        yield Text("Nothing broke in these runs.")
        return
    yield _break(words.title(found, lead), lead, trend.log)
    for case, key in lead.checks[:1]:
        which = f"--test={lead.entry.suite.id}", f"--case={case}", "-e", key
        yield Text("Follow it with:", command=command("history", "show", *config, *which))
    yield from map(Text, words.others(found))


def one_check(trend: CheckTrend) -> Iterator[Block]:
    found = trend.found
    rows: list[list[str | Text]] = []
    for point, check in trend.points:
        aside = words.scope(point) if point.scope == "experiment" or point.reused else ""
        status = trend.status(point, check)
        rows.append(
            [
                show_time(point.time),
                Text(WORDS[status], _COLOURS.get(status, "yellow")),
                _bar(check.passes / check.judged if check.judged else None),
                f"{check.passes} of {check.judged}" if check.judged else "–",
                _notes(point, [change.text for change in point.changes], found, [aside]),
            ]
        )
    yield Heading(f"{trend.suite}/{trend.case} ({trend.key}): {count(len(rows), 'run')}")
    yield Table(["Run (UTC)", "Status", "Pass rate", "New answers", "Notes"], rows, [3])
    if found.lead is None:
        yield Text("No break: it has never failed after passing.")
        return
    first, latest = trend.regressions[0], trend.regressions[-1]
    yield _break(words.title(found, found.lead), found.lead, trend.log)
    if latest is not first and latest.open:
        yield _break(words.title(found, first), first, trend.log)
    elif latest is not first:
        yield _break(f"Latest of {len(trend.regressions):,} breaks", latest, trend.log)


def plain(trend: Trend, found: Regressions) -> str:
    return blocks.plain(overall(trend, found))


def plain_breaks(found: Regressions, log: Log) -> str | None:
    if found.lead is None:
        return None
    lead = _break(words.title(found, found.lead), found.lead, log)
    return blocks.plain([lead, *map(Text, words.others(found))])


def _bar(rate: float | None) -> str:
    if rate is None:
        return ""
    filled = 10 if rate == 1 else min(9, round(rate * 10))
    return "█" * filled + "░" * (10 - filled)


def _notes(point: Point, changed: list[str], found: Regressions, remarks: list[str]) -> str:
    notes = [
        words.mark(found, point).upper(),
        *remarks,
        *changed,
        "approved" if point.approved else "",
    ]
    return clip("; ".join(filter(None, notes)), 120)


def _break(title: str, regression: Regression, log: Log) -> Section:
    def body() -> Iterator[Block]:
        yield from (Text(words.what_broke(regression)), Text(words.since(regression)))
        for change in regression.changes:
            yield Text(change.text)
            if prompts := change.prompts(log):
                yield _prompt_diff(*prompts)
        yield from map(Text, filter(None, [words.commits(regression)]))

    when = f"{show_time(regression.entry.run.started)} UTC, run {regression.entry.run_id}"
    return Section(when, body, Text(f"{title}:", "red" if regression.open else None, style="bold"))


def _prompt_diff(old: str, new: str) -> Lines:
    diff = list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="", n=1))[3:]
    shown = [
        f"  │ {'…' if line[0] == '@' else styled(line, _COLOURS.get(line[0]))}"
        for line in diff[:_MOST_DIFF_LINES]
    ]
    return Lines(shown + more(len(diff) - len(shown), "  │ … {} more lines"))
