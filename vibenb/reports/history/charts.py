"""History as Altair charts. The colours read on both light and dark backgrounds."""

import json
from collections.abc import Sequence
from typing import Any

import vibenb.light_jsonschema  # noqa: F401

# isort: split
import altair as alt

from vibenb.actions.history import Matrix, Point, Regressions, Trend
from vibenb.actions.history.matrix import Cell
from vibenb.reports import metric_words
from vibenb.reports.history import phrases as words
from vibenb.reports.history.records import begins, changes
from vibenb.reports.phrases import WORDS
from vibenb.store.history import MetricPoint
from vibenb.store.ids import show_time
from vibenb.values import Json

BLUE, GREEN, RED, AMBER, PURPLE, GREY = "#3b82d6", "#2e9e5b", "#dc3d43", "#d98a0b", "#9467d0", "#8b929c"
OLIVE = "#8f9a27"
_WIDTH = 640
_PIXELS = f"(width || {_WIDTH})"
"""Among joined charts, Vega has no width of one's own to give."""
_CROWDED = 120
"""With more runs than this, ordinary points are left to the line."""
KINDS = {
    "whole run": (BLUE, "circle"),
    "some without a verdict": (AMBER, "triangle-up"),
    "partial, reused or experiment": (GREY, "diamond"),
}
CELLS = {
    "passed": (GREEN, "✓"),
    "passed, not on every answer": (OLIVE, "≈"),
    "failed": (RED, "✕"),
    "regressed": (PURPLE, "↓"),
    "errored": (AMBER, "!"),
    "unsettled": (BLUE, "~"),
    "unreviewed": (GREY, "?"),
}
# Lab has no renderer for the version that Altair names, and draws these specs as they are.
_LAB_TYPE = "application/vnd.vegalite.v5+json"


class _Offline:
    """Has JupyterLab draw a chart with its own Vega, so with no network and no global renderer set.

    It is mixed in ahead of Altair's classes, and carries through `|` and `&`, as Altair's methods carry it.
    """

    def _repr_mimebundle_(self: Any, *args: Any, **kwargs: Any) -> Any:
        spec = self.to_dict(context={"pre_transform": False})
        spec["$schema"] = "https://vega.github.io/schema/vega-lite/v5.json"
        return {_LAB_TYPE: spec, "text/plain": f"<Chart: {spec.get('description', 'vibenb history')}>"}

    def __or__(self: Any, other: Any) -> Any:
        return _Abreast(hconcat=[self, other]).resolve_scale(color="independent", shape="independent")

    def __and__(self: Any, other: Any) -> Any:
        return _Stacked(vconcat=[self, other]).resolve_scale(color="independent", shape="independent")


class _Layers(_Offline, alt.LayerChart):
    pass


class _Abreast(_Offline, alt.HConcatChart):
    pass


class _Stacked(_Offline, alt.VConcatChart):
    pass


def pass_rate(trend: Trend, found: Regressions) -> alt.LayerChart:
    """The line and its band join only whole runs. A run with no verdict at all is a question mark."""
    rows = [_row(trend, point, found) for point in trend.points]
    marked = [row for row in rows if row["mark"]]
    for row, following in zip(marked, [*marked[1:], None], strict=False):
        row["room"] = (following["run"] - row["run"]) / len(rows) if following else 1
    base = alt.Chart().encode(x=_runs_axis(trend.points, 6))
    y, low = (
        alt.Y(field, title="Checks passed, with 95% interval", scale={"domain": [0, 1]}).axis(
            format="%", tickCount=5
        )
        for field in ("rate:Q", "low:Q")
    )
    whole = base.transform_filter("datum.whole && isValid(datum.rate)")
    marks, broke = base.transform_filter("datum.mark"), base.transform_filter("datum.regression")
    alarm = alt.condition("datum.open", alt.value(RED), alt.value(GREY))
    crowded = len(rows) > _CROWDED
    kinds = [kind for kind in KINDS if any(row["kind"] == kind for row in rows)]
    legend = (
        alt.Legend(title=None, orient="bottom", offset=6, labelLimit=220) if kinds != ["whole run"] else None
    )
    dots = base.mark_point(filled=True, size=24 if crowded else 64, opacity=1).encode(
        color=alt.Color("kind:N", scale=_scale(kinds, [KINDS[k][0] for k in kinds]), legend=legend),
        shape=alt.Shape("kind:N", scale=_scale(kinds, [KINDS[k][1] for k in kinds]), legend=legend),
    )
    rated = "isValid(datum.rate)" + (" && datum.kind != 'whole run'" if crowded else "")
    late = f"datum.run > {rows[len(rows) // 2]['run'] if rows else 0}"
    layers = [
        whole.mark_area(color=BLUE, opacity=0.15).encode(y=low, y2="high:Q"),
        whole.mark_rule(color=BLUE, opacity=0 if crowded else 0.3).encode(y=low, y2="high:Q"),
        marks.mark_rule(
            color=GREY, strokeDash=[3, 3], opacity=0.25 if len(marked) > 25 else 0.8, yOffset=-18
        ),
        marks.mark_text(
            align="left",
            dx=4,
            y=-12,
            color=GREY,
            limit=alt.ExprRef(f"datum.room * {_PIXELS} - 6"),
            opacity=alt.ExprRef(f"datum.room * {_PIXELS} > 34 ? 1 : 0"),
        ).encode(text="mark:N"),
        broke.mark_rule(strokeWidth=1.5).encode(color=alarm),
        broke.transform_filter("datum.leads")
        .mark_text(
            fontWeight="bold",
            y="height",
            dy=-20,
            align=alt.ExprRef(f"{late} ? 'right' : 'left'"),
            dx=alt.ExprRef(f"{late} ? -6 : 6"),
        )
        .encode(text="regression:N", color=alarm),
        whole.mark_line(color=BLUE, strokeWidth=1 if crowded else 2).encode(y=y),
        base.transform_filter("datum.approved && isValid(datum.rate)")
        .mark_point(shape="square", size=220, color=GREEN, strokeWidth=1.5, opacity=1)
        .encode(y=y),
        dots.transform_filter(rated).encode(y=y),
        base.transform_filter("!isValid(datum.rate)").mark_text(
            text="?", color=AMBER, fontWeight="bold", y="height", dy=-7
        ),
        _targets(base, ["Time (UTC)", "Checks passed", "Cases", "Changed", "Note"]),
    ]
    return _chart(layers, rows, 210, "Pass rate of each run, with its 95% interval")


def cost(trend: Trend) -> alt.LayerChart:
    """A price that is not known is a question mark, never a bar of nothing."""
    rows = [_place(point) | {"cost": point.cost, "Cost": words.cost(point)} for point in trend.points]
    base = alt.Chart().encode(x=_runs_axis(trend.points, 3))
    y = alt.Y("cost:Q", title="Cost", axis=alt.Axis(format="$.3~r", tickCount=3))
    known = base.transform_filter("isValid(datum.cost)")
    layers = [
        _columns(known, min(0.65, len(rows) / 16))
        .mark_rect(color=BLUE)
        .encode(y=y, y2=alt.datum(0), opacity=alt.condition("datum.whole", alt.value(0.85), alt.value(0.35))),
        base.transform_filter("!isValid(datum.cost)").mark_text(text="?", color=GREY, y="height", dy=-7),
        _targets(base, ["Time (UTC)", "Cost", "Note"]),
    ]
    return _chart(layers, rows, 96, "Cost of each run")


def latency(trend: Trend) -> alt.LayerChart:
    rows = [
        _place(point) | {"seconds": point.latency, "Median latency": words.latency(point)}
        for point in trend.points
    ]
    base = alt.Chart().encode(x=_runs_axis(trend.points, 3))
    label = "datum.value < 1 ? format(datum.value * 1000, '~g') + ' ms' : format(datum.value, '~g') + ' s'"
    scale = alt.Scale(domain=[0, max((row["seconds"] or 0 for row in rows), default=0) or 1], nice=True)
    y = alt.Y("seconds:Q", title="Median latency", scale=scale, axis=alt.Axis(labelExpr=label, tickCount=3))
    timed = base.transform_filter("isValid(datum.seconds)").encode(y=y)
    layers = [
        timed.transform_filter("datum.whole").mark_line(color=BLUE, strokeWidth=1.5),
        timed.transform_filter(f"!datum.whole || {json.dumps(len(rows) <= _CROWDED)}")
        .mark_point(filled=True, size=28, opacity=1)
        .encode(
            color=alt.condition("datum.whole", alt.value(BLUE), alt.value(GREY)),
            shape=alt.condition("datum.whole", alt.value("circle"), alt.value("diamond")),
        ),
        _targets(base, ["Time (UTC)", "Median latency", "Note"]),
    ]
    return _chart(layers, rows, 96, "Median time to an answer in each run")


def metric(trend: Trend, name: str) -> alt.LayerChart:
    """A gated metric or a score, with its 95% interval. The floor is dashed, and a run that missed the gate is red."""
    found = [(point, trend.metrics(point).get(name)) for point in trend.points]
    rows = [_place(point) | {"name": name} | _measured(each) for point, each in found]
    rate = any(each and each.unit == "rate" for _, each in found)
    base = alt.Chart().encode(x=_runs_axis(trend.points, 3))
    axis = alt.Axis(format="~%" if rate else "~g", tickCount=3, titleLimit=110)
    y, low, floor = (
        alt.Y(f"{field}:Q", title=name, scale={"zero": False}, axis=axis)
        for field in ("value", "low", "floor")
    )
    known = base.transform_filter("isValid(datum.value)")
    layers = [
        base.transform_filter("isValid(datum.low)")
        .mark_rule(color=BLUE, opacity=0.3, strokeWidth=3)
        .encode(y=low, y2="high:Q"),
        known.transform_filter("datum.whole").mark_line(color=BLUE, strokeWidth=1.5).encode(y=y),
        known.mark_point(filled=True, size=36, opacity=1).encode(
            y=y,
            color=alt.Color("colour:N", scale=None),
            shape=alt.condition("datum.whole", alt.value("circle"), alt.value("diamond")),
        ),
        _targets(base, ["Time (UTC)", "Value", "Note"]),
    ]
    if any(each and each.floor is not None for _, each in found):
        floors = _columns(base.transform_filter("isValid(datum.floor)"), 1)
        layers.insert(0, floors.mark_rule(color=GREY, strokeDash=[4, 3]).encode(y=floor))
    return _chart(layers, rows, 96, f"{name} in each run")


def _measured(found: MetricPoint | None) -> dict[str, Json]:
    if found is None:
        return {"value": None, "Value": "–"}
    low, high = found.interval or (None, None)
    floor = f", floor {metric_words.number(found.floor, found.unit)}" * (found.floor is not None)
    return {
        "value": found.value,
        "low": low,
        "high": high,
        "floor": found.floor,
        "unit": found.unit,
        "colour": {"failed": RED, "regressed": RED, "error": AMBER}.get(found.status or "", BLUE),
        "Value": metric_words.with_spread(found) + floor,
    }


def heat_map(trend: Trend, matrix: Matrix, shown: slice) -> alt.LayerChart:
    """Each cell bears a sign as well as a colour. A run that did not have the case leaves a gap."""
    names = list(matrix.rows)[shown]
    labels = [trend.name(*name) for name in names]
    rows = [
        {
            "run": point.number,
            "suite": name[0],
            "case": name[1],
            "row": place,
            "Case": label,
            "Time (UTC)": show_time(point.time),
            "Status": _word(status),
            "sign": CELLS[_word(status)][1],
        }
        for place, (name, label) in enumerate(zip(names, labels, strict=True))
        for point, status in zip(matrix.points, matrix.rows[name], strict=True)
        if status
    ]
    present = [status for status in CELLS if any(row["Status"] == status for row in rows)]
    signs = json.dumps({status: CELLS[status][1] for status in present}, ensure_ascii=False)
    axis = alt.Axis(
        labelLimit=alt.ExprRef(f"clamp({_PIXELS} / 3, 90, 200)"), ticks=False, domain=False, labelPadding=6
    )
    base = alt.Chart().encode(
        x=_runs_axis(matrix.points, 5), y=alt.Y("Case:N", title=None, sort=alt.SortField("row"), axis=axis)
    )
    size = f"{_PIXELS} / {max(1, len(matrix.points))}"
    legend = alt.Legend(
        title=None,
        orient="bottom",
        offset=6,
        labelLimit=220,
        labelExpr=f"{signs}[datum.label] + ' ' + datum.label",
    )
    layers = [
        _columns(base, 1)
        .mark_rect(xOffset=1, x2Offset=-1, height=18, cornerRadius=2, cursor="pointer")
        .encode(
            color=alt.Color("Status:N", scale=_scale(present, [CELLS[s][0] for s in present]), legend=legend),
            opacity=alt.condition("datum.Status == 'passed'", alt.value(0.2), alt.value(1)),
            tooltip=_tooltip(["Case", "Time (UTC)", "Status"]),
        ),
        base.mark_text(
            fontSize=alt.ExprRef(f"clamp({size}, 7, 11)"), fontWeight="bold", cursor="pointer"
        ).encode(
            text="sign:N",
            color=alt.condition("datum.Status == 'passed'", alt.value(GREEN), alt.value("white")),
            tooltip=_tooltip(["Case", "Time (UTC)", "Status"]),
        ),
    ]
    return _chart(layers, rows, 20 * max(1, len(names)), "Status of each case in each run")


def _word(cell: Cell) -> str:
    return "passed, not on every answer" if cell == "lapsed" else WORDS[cell]


def _place(point: Point) -> dict[str, Json]:
    return {
        "run": point.number,
        "whole": point.scope == "whole",
        "Time (UTC)": show_time(point.time),
        "Note": words.notes(point) or "–",
    }


def _row(trend: Trend, point: Point, found: Regressions) -> dict[str, Json]:
    rate, bounds = point.rate, point.interval
    whole, gaps, aside = KINDS
    marks = [
        *dict.fromkeys(change.kind for change in point.changes),
        *(["approved"] if point.approved else []),
    ]
    return _place(point) | {
        "rate": rate,
        "low": bounds and bounds[0],
        "high": bounds and bounds[1],
        "kind": aside if point.scope != "whole" else gaps if words.gaps(point) else whole,
        "mark": ", ".join(marks),
        "approved": point.approved,
        "regression": words.mark(found, point),
        "open": any(begins(each, point) for each in found.open),
        "leads": begins(found.lead, point),
        "Checks passed": words.rate(point),
        "Cases": words.cases(point),
        "Changed": "; ".join(changes(trend, point)) or "–",
    }


def _runs_axis(points: Sequence[Point], most_labels: int) -> alt.X:
    """Runs come in bursts, so they are spaced evenly and labelled with their times."""
    first, last = (points[0].number, points[-1].number) if points else (1, 1)
    hours = (points[-1].time - points[0].time).total_seconds() / 3600 if points else 0
    form = "%b %d, %Y" if hours > 60 * 24 else "%b %d %H:%M" if hours > 0.25 else "%b %d %H:%M:%S"
    step = max(1, -(-len(points) // most_labels))
    labels = {point.number: f"{point.time:{form}}" for point in points[step // 2 :: step]}
    axis = alt.Axis(
        values=list(labels),
        labelExpr=f"{json.dumps(labels)}[datum.value]",
        labelOverlap=True,
        labelSeparation=10,
        labelFlush=False,
        grid=False,
    )
    scale = alt.Scale(domain=[first - 0.5, last + 0.5], nice=False, zero=False, padding=0)
    return alt.X("run:Q", title=None, scale=scale, axis=axis)


def _targets(base: alt.Chart, fields: list[str]) -> alt.Chart:
    """A clear column over each run, so that its tooltip and its click need no aim."""
    column = _columns(base, 1).mark_rect(color="transparent", cursor="pointer", y=-6, y2="height")
    targets: alt.Chart = column.encode(tooltip=_tooltip(fields))
    return targets


def _columns(base: alt.Chart, share: float) -> alt.Chart:
    """Marks that fill this share of the room that each run has."""
    left = base.encoding["x"].copy()
    left.shorthand = "left:Q"
    edges = base.transform_calculate(left=f"datum.run - {share / 2}", right=f"datum.run + {share / 2}")
    return edges.encode(x=left, x2="right:Q")


def _tooltip(fields: list[str]) -> list[alt.Tooltip]:
    return [alt.Tooltip(field=field, type="nominal") for field in fields]


def _scale(domain: list[str], values: list[str]) -> alt.Scale:
    return alt.Scale(domain=domain, range=values)


def _chart(layers: list[Any], rows: list[Json], height: int, description: str) -> alt.LayerChart:
    return _Layers(layer=layers, data={"values": rows}, width=_WIDTH, height=height, description=description)
