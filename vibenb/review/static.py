"""A view as plain HTML, for where no script runs: a reopened notebook, an export, a repository's page."""

from html import escape
from typing import Final

from vibenb.values import Json

ROWS: Final = 12
SIGNS: Final = {
    "passed": "✓",
    "failed": "✗",
    "regressed": "↓",
    "error": "!",
    "unsettled": "~",
    "unreviewed": "?",
    "outdated": "↻",
    "pending": "·",
}


def static(view: Json, comparison: Json = None) -> str:
    """It reads without any style, which an untrusted notebook loses. Dollar signs are kept from MathJax."""
    summary = view["summary"] or {"tally": "", "facts": [], "notices": []}
    labels = "".join(f" ({label})" for label in view["labels"])
    tally = "" if comparison else summary["tally"]
    facts = [*([] if comparison else summary["facts"]), view["started"]]
    notices = [*view["notices"], *([] if comparison else summary["notices"])]
    blocks = [
        f"<p><b>{escape(view['title'])}</b> {escape(tally + labels)}<br><small>{escape(' · '.join(facts))}</small></p>",
        *(paragraph(notice["text"]) for notice in notices),
        *(_compared(comparison) if comparison else _cases(view)),
    ]
    return f'<div class="vn-static tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _cases(view: Json) -> list[str]:
    page = view["page"]
    parts = [[each["name"], each["tally"]] for each in view["parts"]]
    rows = [
        [row["id"], f"{SIGNS[row['status']]} {row['word']}", row["reason"] or row["label"][:80]]
        for row in page["rows"][:ROWS]
    ]
    more = page["total"] - len(rows)
    return [
        table(["Suite", "Cases"], parts),
        table(["Case", "Status", "Detail"], rows),
        f"<p><small>and {more:,} more</small></p>" * (more > 0),
    ]


def _compared(comparison: Json) -> list[str]:
    rows = [
        [each["name"], _rate(each["rate"]), each["tally"], each["cost"], each["latency"]]
        for each in comparison["columns"]
    ]
    heads = ["Variant", "Pass rate", "Cases", "Cost", "Latency"]
    return [
        table(heads, rows),
        *map(paragraph, filter(None, [*comparison["sentences"], comparison["agreement"]])),
    ]


def _rate(rate: Json) -> str:
    return f"{rate['text']} ({rate['interval']})" if rate else "not judged"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table(heads: list[str], rows: list[list[str]]) -> str:
    def line(tag: str, cells: list[str]) -> str:
        return (
            "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(c)}</{tag}>' for c in cells) + "</tr>"
        )

    body = "".join(line("td", row) for row in rows)
    return f"<table><thead>{line('th', heads)}</thead><tbody>{body}</tbody></table>" if rows else ""
