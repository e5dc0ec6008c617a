"""The History view as plain HTML, for where no script runs."""

from collections.abc import Iterator

from vibenb.reports.blocks import Block, Heading, Table, Text, as_html, marked_html
from vibenb.reports.history import pictures
from vibenb.review.history.views import HeatView, HistoryView, RegressionView
from vibenb.review.static import ROWS, SIGNS


def static(view: HistoryView, heat: HeatView | None) -> str:
    """Blocks, with pictures and marked words between them."""
    latest = f"{SIGNS.get(view.latest.status, '')} {view.latest.text}" if view.latest else ""
    lines = [" · ".join(view.facts), *(notice.text for notice in view.notices)]
    parts = [as_html([Heading(f"History: {view.title} {latest}"), *map(Text, lines)])]
    if charts := view.charts:
        small = ((pictures.cost, charts.cost), (pictures.latency, charts.latency))
        parts.append(f"<p>{pictures.pass_rate(charts.rate)}</p>")
        parts += _regression(view.regression) if view.regression else ()
        parts += [f"<p>{''.join(map(pictures.metric, charts.metrics))}</p>"] * bool(charts.metrics)
        parts.append(f"<p>{''.join(draw(spec) for draw, spec in small if spec)}</p>")
    if heat and heat.cases.total:
        parts.append(f"<p>{pictures.heat_map(heat.spec, heat.caption)}</p>")
    parts.append(as_html(_runs(view) if view.runs else [Text(view.empty)]))
    return f'<div class="vn-static tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _runs(view: HistoryView) -> Iterator[Block]:
    rows = []
    for run in view.runs[:ROWS]:
        rate, notes = run.rate if run.whole else f"({run.rate})", filter(None, [run.regression, *run.notes])
        rows.append([run.time, run.tally, rate, run.interval, run.cost, run.latency, "; ".join(notes)])
    yield Table(["Run (UTC)", "Cases", "Checks passed", "95% interval", "Cost", "Latency", "Notes"], rows)
    if more := len(view.runs) - len(rows):
        yield Text(f"and {more:,} earlier")


def _regression(found: RegressionView) -> Iterator[str]:
    yield as_html([Text(f"{found.title}: {found.run.time} UTC. {found.broke}"), Text(found.since)])
    for edit in found.edits:
        yield as_html([Text(edit.text)])
        if edit.words:
            yield f"<pre>{marked_html(edit.words)}</pre>"
    yield as_html(map(Text, filter(None, [found.commits, *found.others])))
