"""A run as one self-contained, read-only page, drawn by the same components as the notebook's widget."""

import base64
import hashlib
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Final

import msgspec

from vibenb.engine.results import RunResult
from vibenb.review.embedded import embedded
from vibenb.review.overview import overview, verdict, worst_first
from vibenb.review.static import static
from vibenb.review.viewer import Viewer
from vibenb.values import Json

_STATIC: Final = Path(__file__).parent.parent / "static"
_PAGE_STYLE: Final = """
:root{color-scheme:light dark}
body{margin:0;font:13px/1.45 system-ui,sans-serif;background:light-dark(#fff,#1c1e21);color:light-dark(#1f2328,#e6e8eb)}
main{display:flex;flex-direction:column;height:100vh}
#vibenb{flex:1 0 480px;height:auto;min-height:0;outline:0}
#vibenb:empty{display:none}
main:has(#vibenb:empty){height:auto}
noscript>*{margin:12px}
.vo{padding:10px 12px;border-bottom:1px solid #8885;background:#8881;overflow-wrap:anywhere}
.vo :is(h1,p){margin:0}
.vo h1{font-size:20px}
.vo h1 small{margin-left:6px;font-size:14px;font-weight:normal}
.vo-tables{display:flex;flex-wrap:wrap;align-items:start;gap:0 32px}
main:not(:has(#vibenb:empty)) :is(.vo-tables,.vo-note){max-height:28vh;overflow:auto}
.vo table{margin-top:6px;border-collapse:collapse}
.vo table:last-child{flex:1 1 420px}
.vo caption{font-weight:600;text-align:left}
.vo td{padding:1px 8px 1px 0;vertical-align:top}
.vo td:first-child{width:12px}
.vo button{width:max-content;max-width:36vw}
.vo button{padding:0;border:0;background:none;color:inherit;font:inherit;text-align:left}
.vo td:has(button){width:1px}
.vo button:enabled{color:light-dark(#1769c4,#64b0f6);cursor:pointer}
.vo-note{white-space:pre-wrap}
.vo-muted{opacity:.75}
.vo-passed{color:light-dark(#1a7f37,#56c96d)}
.vo-failed,.vo-regressed{color:light-dark(#cf222e,#ff8178)}
.vo-error,.vo-warning,.vo-unsettled{color:light-dark(#955f00,#e3b341)}
"""


def render(run: RunResult, *compared: RunResult) -> str:
    viewer = Viewer([run, *compared])
    order = worst_first(viewer)
    data = embedded(viewer) | {"worst": order[0] if order else 0}
    script = (_STATIC / "report.js").read_text(encoding="utf-8")
    style = (_STATIC / "review.css").read_text(encoding="utf-8")
    signature = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{signature}'"
    # With no `<` in it, no output can close the element that holds it.
    text = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{verdict(viewer)[1]} · {escape(", ".join(run.header.suites))} · vibenb</title>
<style>{style}{_PAGE_STYLE}</style>
</head>
<body>
<main>{overview(viewer)}<div id="vibenb" class="vn-fill"></div></main>
<noscript>{"".join(_without_scripts(data, order))}</noscript>
<script id="vibenb-data" type="application/json">{text}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def _without_scripts(data: Json, order: list[int]) -> Iterator[str]:
    """Each suite or comparison. What the overview has said of the whole run is not said again."""
    comparisons = dict(enumerate(data["comparisons"]))
    for part in (data["parts"][number] for number in order):
        view = part["view"] | {"parts": [], "notices": []}
        if part["comparison"] is None:
            yield static(view)
        elif found := comparisons.pop(part["comparison"], None):
            yield static(view, found["comparison"])
