"""History as text."""

import difflib
from collections.abc import Sequence

import click

from vibenb.actions.history import CheckTrend, Log, Point, Regression, Regressions, Trend
from vibenb.actions.history.log import Shown
from vibenb.reports.history import phrases as words
from vibenb.reports.history.records import changes
from vibenb.reports.text import command, safe, styled, table
from vibenb.store.ids import show_time
from vibenb.wording import count, interval, more, percent

_MOST_DIFF_LINES = 40
_COLOURS = {"passed": "green", "failed": "red", "regressed": "red", "+": "green", "-": "red"}


def render_trend(trend: Trend, found: Regressions, config: Sequence[str] = ()) -> str:
    """`config` holds the options that lead another command to this history."""
    if not trend.points:
        return f"{words.NO_RUNS}\n{words.left_out(trend)}".strip()
    gaps: list[Shown] = ["error", "unreviewed"]
    if any("unsettled" in point.checks for point in trend.points):
        gaps.append("unsettled")
    header = ["Run (UTC)", "Pass rate", "", "95% interval", "Passed", "Failed"]
    header += [*(words.WORDS[status].capitalize() for status in gaps), "Cost", "Latency"]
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
            _notes(point, changes(trend, point), found, [words.scope(point), *words.flaws(point)]),
        ]
        for point in trend.points
    ]
    title = f"{trend.suite or 'All suites'}: {count(len(rows), 'run')}, counted in checks"
    lines = [styled(title, bold=True), *table([*header, "Notes"], rows, range(2, len(header)))]
    if any(point.scope != "whole" for point in trend.points):
        lines.append("A rate in brackets is not from new answers to every case, so is no part of the trend.")
    lines += filter(None, [words.left_out(trend)])
    if (regression := found.lead) is None:
        return "\n".join([*lines, "", "No regression in these runs."])
    lines += _regression(words.title(found, regression), regression, trend.log)
    for case, key in regression.checks[:1]:
        suite = regression.entry.suite.id
        follow = command("history", "show", *config, f"--test={suite}", f"--case={case}", "-e", key)
        lines.append(f"Follow it with: {follow}")
    return "\n".join([*lines, *_others(found)])


def render_check(trend: CheckTrend) -> str:
    found = trend.found
    rows = []
    for point, check in trend.points:
        aside = words.scope(point) if point.scope == "experiment" or point.reused else ""
        status = trend.status(point, check)
        rows.append(
            [
                show_time(point.time),
                styled(words.WORDS[status], _COLOURS.get(status, "yellow")),
                _bar(check.passes / check.judged if check.judged else None),
                f"{check.passes} of {check.judged}" if check.judged else "–",
                _notes(point, [change.text for change in point.changes], found, [aside]),
            ]
        )
    lines = [
        styled(f"{trend.suite}/{trend.case} ({trend.key}): {count(len(rows), 'run')}", bold=True),
        *table(["Run (UTC)", "Status", "Pass rate", "New answers", "Notes"], rows, [3]),
    ]
    if found.lead is None:
        return "\n".join([*lines, "", "No regression: it has never failed after passing."])
    first, latest = trend.regressions[0], trend.regressions[-1]
    lines += _regression(words.title(found, found.lead), found.lead, trend.log)
    if latest is not first and latest.open:
        lines += _regression(words.title(found, first), first, trend.log)
    elif latest is not first:
        lines += _regression(f"Latest of {len(trend.regressions):,} regressions", latest, trend.log)
    return "\n".join(lines)


def render_regressions(found: Regressions, log: Log) -> str | None:
    if found.lead is None:
        return None
    lines = [*_regression(words.title(found, found.lead), found.lead, log), *_others(found)]
    return click.unstyle("\n".join(lines)).strip()


def _others(found: Regressions) -> list[str]:
    return ["", *map(safe, lines)] if (lines := words.others(found)) else []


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
    return safe("; ".join(filter(None, notes)), 120)


def _regression(title: str, regression: Regression, log: Log) -> list[str]:
    entry = regression.entry
    lines = [
        "",
        styled(
            f"{title}: {show_time(entry.run.started)} UTC, run {entry.run_id}",
            "red" if regression.open else None,
            bold=True,
        ),
        safe(words.what_broke(regression)),
        words.since(regression),
    ]
    for change in regression.changes:
        lines.append(f"  {safe(change.text)}")
        if prompts := change.prompts(log):
            lines += _prompt_diff(*prompts)
    return lines + [f"  {safe(text)}" for text in [words.commits(regression)] if text]


def _prompt_diff(old: str, new: str) -> list[str]:
    diff = list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="", n=1))[3:]
    shown = [
        f"    │ {'…' if line[0] == '@' else styled(line, _COLOURS.get(line[0]))}"
        for line in diff[:_MOST_DIFF_LINES]
    ]
    return shown + more(len(diff) - len(shown), "    │ … {} more lines")


def plain(trend: Trend, found: Regressions) -> str:
    return click.unstyle(render_trend(trend, found))


plain_breaks = render_regressions
