"""The History view as plain HTML, for where no script runs."""

from html import escape

from vibenb.reports.views.static import ROWS, paragraph, table
from vibenb.values import Json

_TAGS = {"missing": "del", "new": "ins", "same": "span"}


def static(view: Json) -> str:
    rows = [
        [
            run["time"],
            run["tally"],
            run["rate"] if run["whole"] else f"({run['rate']})",
            run["interval"],
            run["cost"],
            run["latency"],
            "; ".join(["first regression", *run["notes"]] if run["first"] else run["notes"]),
        ]
        for run in view["runs"][:ROWS]
    ]
    heads = ["Run (UTC)", "Cases", "Checks passed", "95% interval", "Cost", "Latency", "Notes"]
    more = len(view["runs"]) - len(rows)
    blocks = [
        f"<p><b>History: {escape(view['title'])}</b><br><small>{escape(' · '.join(view['facts']))}</small></p>",
        *(paragraph(notice["text"]) for notice in view["notices"]),
        table(heads, rows) or paragraph(view["empty"]),
        f"<p><small>and {more:,} earlier</small></p>" if more > 0 else "",
        *(_regression(view) if view["regression"] else ()),
    ]
    return f'<div class="vn-static tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _regression(view: Json) -> list[str]:
    found = view["regression"]
    time = next(run["time"] for run in view["runs"] if run["first"])
    blocks = [paragraph(f"First regression, {time} UTC. {found['broke']}"), paragraph(found["since"])]
    for edit in found["edits"]:
        words = (f"<{_TAGS[kind]}>{escape(text)}</{_TAGS[kind]}>" for kind, text in edit.get("words", ()))
        blocks += [paragraph(edit["text"]), f"<pre>{''.join(words)}</pre>" if "words" in edit else ""]
    return [*blocks, paragraph(found["commits"]) if found["commits"] else ""]
