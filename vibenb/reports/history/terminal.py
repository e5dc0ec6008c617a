"""History as text."""

import difflib
from collections.abc import Sequence

import click

from vibenb.actions.history import CheckTrend, Log, Point, Regression, Trend
from vibenb.reports.history import phrases as words
from vibenb.reports.history.records import begins, changes
from vibenb.reports.phrases import STATUS_WORDS
from vibenb.reports.text import command, safe, styled, table
from vibenb.store.ids import show_time
from vibenb.wording import count, interval, more, percent

_MOST_DIFF_LINES = 40
_COLOURS = {"passed": "green", "failed": "red", "regressed": "red", "+": "green", "-": "red"}


def render_trend(trend: Trend, regression: Regression | None, config: Sequence[str] = ()) -> str:
    """`config` holds the options that lead another command to this history."""
    if not trend.points:
        return f"{words.NO_RUNS}\n{words.left_out(trend)}".strip()
    header = ["Run (UTC)", "Pass rate", "", "95% interval", "Passed", "Failed", "Errored", "Unreviewed"]
    rows = [
        [
            show_time(point.time),
            _bar(point.rate) if point.scope == "whole" else "",
            percent(point.rate) if point.scope == "whole" else f"({percent(point.rate)})",
            interval(point.interval),
            *(f"{count:,}" for count in (point.passed, point.failed)),
            *(f"{point.checks.get(status, 0):,}" for status in ("error", "unreviewed")),
            words.cost(point),
            words.latency(point),
            _notes(point, changes(trend, point), regression, words.scope(point)),
        ]
        for point in trend.points
    ]
    title = f"{trend.suite or 'All suites'}: {count(len(rows), 'run')}, counted in checks"
    lines = [styled(title, bold=True), *table([*header, "Cost", "Latency", "Notes"], rows, range(2, 10))]
    if any(point.scope != "whole" for point in trend.points):
        lines.append("A rate in brackets is not from new answers to every case, so is no part of the trend.")
    lines += filter(None, [words.left_out(trend)])
    if regression is None:
        return "\n".join([*lines, "", "No regression in these runs."])
    lines += _regression("First regression", regression, trend.log)
    for case, key in regression.checks[:1]:
        suite = regression.entry.suite.id
        follow = command("history", "show", *config, f"--test={suite}", f"--case={case}", "-e", key)
        lines.append(f"Follow it with: {follow}")
    return "\n".join(lines)


def render_check(trend: CheckTrend) -> str:
    first = next(iter(trend.regressions), None)
    rows = []
    for point, check in trend.points:
        aside = words.scope(point) if point.scope == "experiment" or point.reused else ""
        rows.append(
            [
                show_time(point.time),
                styled(STATUS_WORDS[check.status], _COLOURS.get(check.status, "yellow")),
                _bar(check.passes / check.judged if check.judged else None),
                f"{check.passes} of {check.judged}" if check.judged else "–",
                _notes(point, [change.text for change in point.changes], first, aside),
            ]
        )
    lines = [
        styled(f"{trend.suite}/{trend.case} ({trend.key}): {count(len(rows), 'run')}", bold=True),
        *table(["Run (UTC)", "Status", "Pass rate", "New answers", "Notes"], rows, [3]),
    ]
    if first is None:
        return "\n".join([*lines, "", "No regression: it has never failed after passing."])
    lines += _regression("First regression", first, trend.log)
    if len(trend.regressions) > 1:
        title = f"Latest of {len(trend.regressions):,} regressions"
        lines += _regression(title, trend.regressions[-1], trend.log)
    return "\n".join(lines)


def render_regression(regression: Regression, log: Log) -> str:
    return click.unstyle("\n".join(_regression("First regression", regression, log))).strip()


def _bar(rate: float | None) -> str:
    if rate is None:
        return ""
    filled = 10 if rate == 1 else min(9, round(rate * 10))
    return "█" * filled + "░" * (10 - filled)


def _notes(point: Point, changed: list[str], regression: Regression | None, scope: str) -> str:
    notes = [
        "FIRST REGRESSION" if begins(regression, point) else "",
        scope,
        *changed,
        "approved" if point.approved else "",
    ]
    return safe("; ".join(filter(None, notes)), 120)


def _regression(title: str, regression: Regression, log: Log) -> list[str]:
    entry = regression.entry
    lines = [
        "",
        styled(f"{title}: {show_time(entry.run.started)} UTC, run {entry.run_id}", "red", bold=True),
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
