"""The words for a past run and a break, so that the terminal, the charts and the view say them alike.

A check breaks when it stops passing. JSON calls that a regression; words keep "regressed" for a drop from the baseline.
"""

from vibenb.actions.history import Point, Regression, Regressions, Trend
from vibenb.actions.history.trend import Scope, not_known
from vibenb.reports.phrases import duration, money, tally, with_known
from vibenb.store.history import SuiteSummary
from vibenb.store.ids import show_time
from vibenb.wording import count, interval, listed, more, percent

NO_RUNS = "There is no history yet. Every finished run adds to it: run a %%vibecheck cell, or nbvibe run"
_MOST_OTHERS = 5
_SCOPES: dict[Scope, str] = {
    "whole": "",
    "filtered": "only some cases",
    "some suites": "only some suites",
    "reused": "reused answers",
    "replay": "replay",
    "experiment": "experiment",
}


def cost(point: Point) -> str:
    """Functions that report no cost are not said to be free."""
    unreported = point.cost == 0 and all(entry.suite.code for entry in point.entries)
    return "–" if unreported else money(point.cost)


def rate(point: Point) -> str:
    """`80% (8 of 10; 95% interval 49–94%)`."""
    if point.rate is None:
        return "no verdict"
    less = ", less their wrong answers" if point.lapses else ""
    bounds = f"; 95% interval {interval(point.interval)}" if point.interval else ""
    return f"{percent(point.rate)} ({point.passed:,} of {sum(point.checks.values()):,}{less}{bounds})"


def cases(point: Point) -> str:
    return tally(with_known(point.cases, point.known))


def latency(point: Point) -> str:
    return "–" if point.latency is None else duration(point.latency)


def gaps(point: Point) -> bool:
    return bool(point.checks.keys() & {"error", "unsettled", "unreviewed"} or point.run.problems)


def flaws(point: Point) -> list[str]:
    """What there is to a run's verdict that its tally of cases does not tell."""
    wholes = {entry.suite.id: said for entry in point.entries if (said := _as_a_whole(entry.suite))}
    differ = len(set(wholes.values())) > 1
    found = [
        *dict.fromkeys(f"{suite}: {said}" if differ else said for suite, said in wholes.items()),
        f"{count(point.run.problems, 'problem')} outside the cases" if point.run.problems else "",
        f"{count(point.lapses, 'answer')} failed or errored in cases that passed" if point.lapses else "",
    ]
    return list(filter(None, found))


def _as_a_whole(suite: SuiteSummary) -> str:
    if suite.gate_missed:
        return f"gate failed on {listed(suite.gate_missed, 3)}"
    if suite.gated:
        return "gate incomplete" if suite.gate_incomplete else "gate passed"
    return "dropped as a whole" * suite.regressed


def notes(point: Point) -> str:
    approved = "approved as the baseline" if point.approved else ""
    return "; ".join(filter(None, [scope(point), *flaws(point), approved]))


def scope(point: Point) -> str:
    """Why the run is not part of the trend line; empty if it is."""
    return f"{_SCOPES[point.scope]} {point.variant}".strip()


def left_out(trend: Trend) -> str:
    parts = [
        count(len(trend.earlier), "earlier run") if trend.earlier else "",
        count(trend.experiments, "experiment") if trend.experiments else "",
        f"{count(trend.repeats, 'run')} that only repeated stored answers" if trend.repeats else "",
    ]
    return f"Not shown: {', '.join(filter(None, parts))}." if any(parts) else ""


def title(found: Regressions, regression: Regression) -> str:
    if not regression.open:
        return "First break, no longer open"
    is_first = found.first is not None and found.first.entry is regression.entry
    return "First break, still open" if is_first else "Open break"


def mark(found: Regressions, point: Point) -> str:
    """The note on a run at which one began."""
    is_open = any(each.entry in point.entries for each in found.open)
    if found.first and found.first.entry in point.entries:
        return "first break" if is_open else "first break (closed)"
    return "open break" if is_open else ""


def others(found: Regressions) -> list[str]:
    """A line for each that does not lead."""
    lines = []
    for each in found.others:
        edits = f" Changed: {'; '.join(change.text for change in each.changes)}." if each.changes else ""
        lines.append(
            f"{title(found, each)}: {show_time(each.entry.run.started)} UTC. {what_broke(each)}{edits}"
        )
    return lines[:_MOST_OTHERS] + more(len(lines) - _MOST_OTHERS)


def what_broke(regression: Regression) -> str:
    suite, checks = regression.entry.suite.id, regression.checks
    if not checks and (missed := regression.entry.suite.gate_missed):
        return f"The gate of {suite} failed on {listed(missed, 5)}."
    if not checks:
        return f"{suite} as a whole dropped below its baseline or threshold."
    names = listed((f"{case} ({key})" for case, key in checks), 5)
    return f"{count(len(checks), 'check')} of {suite} stopped passing: {names}."


def since(regression: Regression) -> str:
    """Leads the list of changes, or says why there is none."""
    before = regression.before
    if before is None:
        return "No earlier run here passed, so what changed is not known."
    passing = f"the run of {show_time(before.run.started)} UTC"
    unknown = not_known(before, regression.entry)
    if regression.changes:
        return f"Changed since {passing}{f' (there may be more: {unknown})' if unknown else ''}:"
    if unknown:
        return f"What changed since {passing} is not known: {unknown}."
    same = f"cases, checks and settings are as in {passing}."
    if regression.entry.suite.code:
        return f"The function, {same} Look to the data and services that it uses, or to chance."
    return f"The prompt, model, {same} Look to sampling noise or the provider."


def commits(regression: Regression) -> str:
    new, old = regression.entry.run.commit, regression.before.run.commit if regression.before else ""
    if old and new:
        return f"git commit: {new} in both runs" if old == new else f"git commit: {old} → {new}"
    return f"git commit: {new}" if new else ""
