"""The words for a past run and a regression, so that the terminal, the charts and the view say them alike."""

from vibenb.actions.history import Point, Regression, Trend
from vibenb.actions.history.trend import Scope
from vibenb.reports.phrases import duration, money
from vibenb.store.ids import show_time
from vibenb.wording import count, interval, listed, percent

NO_RUNS = "There is no history yet. Every finished run adds to it: run a %%vibecheck cell, or nbvibe run"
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
    bounds = f"; 95% interval {interval(point.interval)}" if point.interval else ""
    return f"{percent(point.rate)} ({point.passed:,} of {point.passed + point.failed:,}{bounds})"


def latency(point: Point) -> str:
    return "–" if point.latency is None else duration(point.latency)


def gaps(point: Point) -> bool:
    return bool(point.checks.get("error") or point.checks.get("unreviewed"))


def notes(point: Point) -> str:
    return "; ".join(filter(None, [scope(point), "approved as the baseline" if point.approved else ""]))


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


def what_broke(regression: Regression) -> str:
    suite, checks = regression.entry.suite.id, regression.checks
    if not checks:
        return f"{suite} as a whole dropped below its baseline."
    names = listed((f"{case} ({key})" for case, key in checks), 5)
    return f"{count(len(checks), 'check')} of {suite} stopped passing: {names}."


def since(regression: Regression) -> str:
    """Leads the list of changes, or says why there is none."""
    before = regression.before
    if before is None:
        return "It is below its baseline, and no earlier run here passed, so what changed is not known."
    passing = f"the run of {show_time(before.run.started)} UTC"
    if not (before.suite.target and regression.entry.suite.target):
        return f"What changed since {passing} is not known: an imported run names no prompt or model."
    if regression.changes:
        return f"Changed since {passing}:"
    if regression.entry.suite.code:
        return f"The function and its variables are as in {passing}. Look to what it calls, or to chance."
    return f"The prompt, model, parameters and variables are as in {passing}. Look to sampling noise or the provider."


def commits(regression: Regression) -> str:
    new, old = regression.entry.run.commit, regression.before.run.commit if regression.before else ""
    if old and new:
        return f"git commit: {new} in both runs" if old == new else f"git commit: {old} → {new}"
    return f"git commit: {new}" if new else ""
