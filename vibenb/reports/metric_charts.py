"""A run's metrics as Altair charts: intervals that stand beside a table's rows, and the confusion matrix."""

from collections.abc import Mapping, Sequence

import vibenb.light_jsonschema  # noqa: F401

# isort: split
import altair as alt

from vibenb.engine.metrics import Metric
from vibenb.reports.history.charts import AMBER, BLUE, GREEN, GREY, RED
from vibenb.values import Json

ROW = 26
"""The height of a table's row, and of its heading, in `metrics.css`."""
_CELL = 24
_COLOURS = {None: BLUE, "passed": GREEN, "error": AMBER}


def intervals(metrics: Sequence[Metric], picks: Sequence[Mapping[str, str]]) -> alt.LayerChart:
    """A dot on its interval for each row, with a bar at its floor and a ring at its baseline.

    Where the rows have different scales, each fills the width and there is no axis.
    """
    ranges = [_range(metric) for metric in metrics]
    rows: list[Json] = []
    for place, (metric, (least, most), pick) in enumerate(zip(metrics, ranges, picks, strict=True)):
        low, high = metric.interval or (None, None)
        values = {"value": metric.value, "low": low, "high": high, "floor": metric.floor}
        values["baseline"] = metric.change.before if metric.change else None
        rows.append(
            {
                name: min(1, max(0, (x - least) / (most - least)))
                for name, x in values.items()
                if x is not None
            }
            | {"y": (place + 0.5) * ROW, "colour": _COLOURS.get(metric.status, RED), "pick": pick or None}
        )
    (least, most), rates = ranges[0], all(metric.unit == "rate" for metric in metrics)
    label = f"format({least} + datum.value * {most - least}, '{'.0%' if rates else '~g'}')"
    axis = alt.Axis(orient="top", values=[0, 0.5, 1], labelExpr=label, labels=len(set(ranges)) == 1)
    base = alt.Chart().encode(y=alt.Y("y:Q", scale=None))
    colour = alt.Color("colour:N", scale=None)

    def at(field: str) -> alt.Chart:
        x = alt.X(f"{field}:Q", title=None, scale={"domain": [0, 1]}, axis=axis)
        return base.transform_filter(f"isValid(datum.{field})").encode(x=x)

    layers = [
        at("low").mark_rule(strokeWidth=7, strokeCap="round", opacity=0.3).encode(x2="high:Q", color=colour),
        at("floor").mark_tick(color="currentColor", thickness=2, size=18, orient="vertical", opacity=0.9),
        at("baseline").mark_point(color=GREY, size=130, opacity=1),
        at("value").mark_point(filled=True, size=70, opacity=1).encode(color=colour),
    ]
    return alt.LayerChart(
        layer=layers,
        data={"values": rows},
        height=ROW * (len(rows) + 1),
        autosize={"type": "none", "contains": "padding"},
        padding={"top": ROW, "left": 10, "right": 10, "bottom": 0},
        description="Each value with its 95% interval, as in the table",
    )


def confusion(cells: Sequence[Json], expected: Sequence[str], given: Sequence[str]) -> alt.LayerChart:
    """`cells` have a `row` and a `column` by number, `cases`, their `share` of the row, `right`, `says` and `pick`.

    Labels are data, never part of an expression.
    """

    def axis(field: str, labels: str, size: int, **options: Json) -> dict[str, Json]:
        drawn = alt.Axis(labelExpr=f"{labels}[datum.value]", ticks=False, domain=False, grid=True, **options)
        return {"shorthand": f"{field}:O", "scale": {"domain": list(range(size))}, "axis": drawn}

    names = {"expected": expected, "given": given}
    shared = {"labelLimit": 150, "labelPadding": 6, "tickBand": "extent", "gridOpacity": 0.12}
    base = alt.Chart().encode(
        x=alt.X(
            **axis("column", "given", len(given), title="Answered", orient="top", labelAngle=-40, **shared)
        ),
        y=alt.Y(**axis("row", "expected", len(expected), title="Expected", **shared)),
        tooltip="says:N",
    )
    layers = [
        base.mark_rect(cursor="pointer", cornerRadius=2).encode(
            color=alt.condition("datum.right", alt.value(GREEN), alt.value(RED)),
            fillOpacity=alt.FillOpacity(
                "share:Q", scale={"domain": [0, 1], "range": [0.2, 0.65]}, legend=None
            ),
            description="says:N",
        ),
        base.mark_text(color="currentColor", cursor="pointer", aria=False).encode(text="cases:Q"),
    ]
    return alt.LayerChart(
        layer=layers,
        data={"values": list(cells)},
        params=[alt.VariableParameter(name=name, value=list(each)) for name, each in names.items()],
        width=_CELL * len(given) * (2 if len(given) <= 10 else 1.25),
        height=_CELL * len(expected),
        autosize="pad",
        description="Confusion matrix: cases by expected and answered label",
    )


def _range(metric: Metric) -> tuple[float, float]:
    """From 0 to 1, or for a score on another scale, to the next round number."""
    known = [metric.value, metric.floor, metric.change.before if metric.change else None]
    values = [value for value in known if value is not None]
    reach = max(map(abs, values), default=1)
    most = 1 if reach <= 1 else 10 ** len(str(int(reach - 1e-9)))
    return -most if min(values, default=0) < 0 else 0, most
