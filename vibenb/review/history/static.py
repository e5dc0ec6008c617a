"""The History view as plain HTML, for where no script runs."""

from html import escape

from vibenb.reports.history import pictures
from vibenb.review.static import ROWS, SIGNS, paragraph, table
from vibenb.values import Json

_SMALL_CHARTS = {"cost": pictures.cost, "latency": pictures.latency}
_TAGS = {"missing": "del", "new": "ins", "same": "span"}


def static(view: Json, heat: Json) -> str:
    rows = [
        [
            run["time"],
            run["tally"],
            run["rate"] if run["whole"] else f"({run['rate']})",
            run["interval"],
            run["cost"],
            run["latency"],
            "; ".join(filter(None, [run["regression"], *run["notes"]])),
        ]
        for run in view["runs"][:ROWS]
    ]
    heads = ["Run (UTC)", "Cases", "Checks passed", "95% interval", "Cost", "Latency", "Notes"]
    more = len(view["runs"]) - len(rows)
    latest = f"{SIGNS.get(view['latest']['status'], '')} {view['latest']['text']}" if view["latest"] else ""
    charts = view["charts"] or {}
    pair = [draw(charts[name]) for name, draw in _SMALL_CHARTS.items() if charts.get(name)]
    blocks = [
        f"<p><b>History: {escape(view['title'])}</b> {escape(latest)}<br>",
        f"<small>{escape(' · '.join(view['facts']))}</small></p>",
        *(paragraph(notice["text"]) for notice in view["notices"]),
        f"<p>{pictures.pass_rate(charts['rate'])}</p>" if charts else "",
        *(_regression(view) if view["regression"] else ()),
        f"<p>{''.join(pair)}</p>" if pair else "",
        f"<p>{pictures.heat_map(heat['spec'], heat['caption'])}</p>"
        if heat and heat["cases"]["total"]
        else "",
        table(heads, rows) or paragraph(view["empty"]),
        f"<p><small>and {more:,} earlier</small></p>" if more > 0 else "",
    ]
    return f'<div class="vn-static tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _regression(view: Json) -> list[str]:
    found = view["regression"]
    blocks = [
        paragraph(f"{found['title']}: {found['run']['time']} UTC. {found['broke']}"),
        paragraph(found["since"]),
    ]
    for edit in found["edits"]:
        words = (f"<{_TAGS[kind]}>{escape(text)}</{_TAGS[kind]}>" for kind, text in edit.get("words", ()))
        blocks += [paragraph(edit["text"]), f"<pre>{''.join(words)}</pre>" if "words" in edit else ""]
    return [*blocks, *map(paragraph, filter(None, [found["commits"], *found["others"]]))]
