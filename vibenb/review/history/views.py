"""What the History view draws. The shapes are those of `labextension/src/history/views.ts`."""

from typing import TYPE_CHECKING, Final

from vibenb.actions.history import Log, Matrix, Point, Regression, Regressions, SuiteEdit, Trend
from vibenb.actions.history.regressions import FAILING
from vibenb.diffing import words as word_diff
from vibenb.reports.history import charts
from vibenb.reports.history import phrases as words
from vibenb.reports.history.records import begins, changes
from vibenb.review.common import ORDER
from vibenb.store.ids import show_time
from vibenb.values import Json
from vibenb.wording import count, interval, percent

if TYPE_CHECKING:
    import altair as alt

HEAT_RUNS: Final = 30
_HEAT_CASES: Final = 12
_CONTEXT: Final = 120
"""Characters of a prompt kept on each side of an edit."""


def overview(trend: Trend, found: Regressions) -> dict[str, Json]:
    points, log = trend.points, trend.log
    facts = [count(len(points), "run"), "times in UTC"] if points else []
    if points:
        facts.append(count(len(found.open), "open regression") if found.lead else "no regression")
    return {
        "title": trend.suite or "All suites",
        "suites": sorted({*log.suites, *filter(None, [trend.suite])}),
        "hasExperiments": any(entry.run.experiment for entry in log.entries),
        "facts": [*facts, *filter(None, [words.left_out(trend)])],
        "latest": _latest(trend, found),
        "empty": words.NO_RUNS,
        "runs": [_run_row(trend, point, found) for point in reversed(points)],
        "regression": _regression(trend, found, found.lead) if found.lead else None,
        "charts": _charts(trend, found) if points else None,
        "notices": damage(log),
    }


def heat(trend: Trend, matrix: Matrix, cases: int, runs: int, text: str) -> dict[str, Json]:
    """A page of cases, by a page of runs counted back from the latest."""
    total, steady = len(matrix.rows), matrix.steady
    caption = f"{steady:,} of {count(total, 'case')} passed every time"
    if text:
        rows = {name: row for name, row in matrix.rows.items() if text.lower() in trend.name(*name).lower()}
        matrix, caption = (
            Matrix(matrix.points, rows),
            f"{len(rows):,} of {count(total, 'case')} match",
        )
    return {
        "spec": _spec(charts.heat_map(trend, matrix, slice(cases, cases + _HEAT_CASES))),
        "cases": {"offset": cases, "size": _HEAT_CASES, "total": len(matrix.rows)},
        "runs": {"offset": runs, "size": HEAT_RUNS, "total": len(trend.points)},
        "caption": caption,
    }


def run(trend: Trend, point: Point) -> dict[str, Json]:
    commit = point.run.commit and f"git commit {point.run.commit}"
    facts = [words.cases(point), words.notes(point), commit]
    return {"facts": list(filter(None, facts)), "edits": [_edit(trend, change) for change in point.changes]}


def damage(log: Log) -> list[Json]:
    problems = list(log.damaged.values())
    texts = [f"Left out of this history: {problem}" for problem in problems[:3]]
    if len(problems) > len(texts):
        texts.append(f"{len(problems):,} summaries cannot be read. List them with: nbvibe history")
    return [{"level": "warning", "text": text} for text in texts]


def _charts(trend: Trend, found: Regressions) -> Json:
    return {
        "rate": _spec(charts.pass_rate(trend, found)),
        "cost": _spec(charts.cost(trend)) if any(point.cost for point in trend.points) else None,
        "latency": _spec(charts.latency(trend)) if any(point.latency for point in trend.points) else None,
    }


def _spec(chart: "alt.LayerChart") -> Json:
    """Without the user's Altair theme: the view has its own."""
    spec = chart.to_dict(validate=False, context={"pre_transform": False})
    return {key: value for key, value in spec.items() if key not in ("config", "usermeta", "background")}


def _status(point: Point) -> str:
    found = {*point.cases, point.dropped and "regressed", point.run.problems and "error"}
    return next((status for status in ORDER if status in found), "error")


def _latest(trend: Trend, found: Regressions) -> Json:
    """The headline. A run of part of the project does not turn it green while the rest is red."""
    plain = [point for point in trend.points if not point.run.experiment] or trend.points
    if not plain:
        return None
    point = plain[-1]
    status, partial = _status(point), point.scope in ("filtered", "some suites")
    if found.open and status not in FAILING:
        status = "regressed"
    elif partial and status == "passed":
        status = "info"
    remarks = "; ".join(filter(None, [words.scope(point), *words.flaws(point)]))
    text = f"{words.cases(point)} in the latest run"
    return {"status": status, "text": f"{text} ({remarks})" if remarks else text}


def _run_row(trend: Trend, point: Point, found: Regressions) -> Json:
    return {
        "number": point.number,
        "id": point.run_id,
        "variant": point.variant,
        "time": show_time(point.time),
        "status": _status(point),
        "tally": words.cases(point),
        "rate": percent(point.rate),
        "interval": interval(point.interval),
        "whole": point.scope == "whole",
        "cost": words.cost(point),
        "latency": words.latency(point),
        "regression": words.mark(found, point),
        "open": any(begins(each, point) for each in found.open),
        "notes": [*filter(None, [words.notes(point)]), *changes(trend, point)],
    }


def _regression(trend: Trend, found: Regressions, regression: Regression) -> Json:
    point = next(point for point in (*trend.points, *trend.earlier) if begins(regression, point))
    return {
        "title": words.title(found, regression),
        "open": regression.open,
        "run": {"id": point.run_id, "variant": point.variant, "time": show_time(point.time)},
        "others": words.others(found),
        "broke": words.what_broke(regression),
        "since": words.since(regression),
        "edits": [_edit(trend, change) for change in regression.changes],
        "commits": words.commits(regression),
        "suite": regression.entry.suite.id,
        "case": regression.checks[0][0] if regression.checks else "",
    }


def _edit(trend: Trend, change: SuiteEdit) -> Json:
    edit: dict[str, Json] = {"text": trend.name(change.new.suite.id, change.text, ": ")}
    if prompts := change.prompts(trend.log):
        edit["words"] = [
            (status, _folded(text) if status == "same" else text) for status, text in word_diff(*prompts)
        ]
    return edit


def _folded(text: str) -> str:
    return f"{text[:_CONTEXT]} […] {text[-_CONTEXT:]}" if len(text) > 3 * _CONTEXT else text
