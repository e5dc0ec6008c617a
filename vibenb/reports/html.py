"""A run as one self-contained, read-only page, drawn by the same components as the notebook's widget."""

import base64
import hashlib
from html import escape
from pathlib import Path
from typing import Final

import msgspec

from vibenb.engine.results import RunResult
from vibenb.reports.views.embedded import embedded
from vibenb.reports.views.static import static
from vibenb.reports.views.viewer import Viewer

_STATIC: Final = Path(__file__).parent.parent / "static"
_PAGE_STYLE: Final = (
    ":root{color-scheme:light dark}body{margin:0;font-family:system-ui,sans-serif}"
    "#vibenb{height:100vh;outline:0}#vibenb:empty{display:none}noscript>*{margin:16px}"
)


def render(run: RunResult, *compared: RunResult) -> str:
    data = embedded(Viewer([run, *compared]))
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
<title>{escape(", ".join(run.header.suites))} · vibenb</title>
<style>{style}{_PAGE_STYLE}</style>
</head>
<body>
<main><div id="vibenb" class="vn-fill"></div></main>
<noscript>{static(data["parts"][0]["view"])}</noscript>
<script id="vibenb-data" type="application/json">{text}</script>
<script type="module">{script}</script>
</body>
</html>
"""
