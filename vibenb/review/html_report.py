"""A run as one self-contained, read-only page: an overview that needs no script, then the widget's components."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from html import escape
from typing import Final

import msgspec

from vibenb.diffing.word_diff import Segment
from vibenb.engine.results import CaseResult, RunResult
from vibenb.reports import phrases
from vibenb.reports.blocks import Block, Heading, Section, Table, Text, as_html
from vibenb.reports.runs.metrics import gate_sentence
from vibenb.review.common import ORDER, ReviewedSuite, Shown, asset, reason, status_of
from vibenb.review.embedded import ReportData, embedded
from vibenb.review.static import SIGNS, static
from vibenb.review.viewer import Viewer
from vibenb.review.views.cases import reason_words
from vibenb.review.views.summary import run_notices, standing
from vibenb.store.ids import show_time
from vibenb.wording import clip, count

_PAGE_STYLE: Final = """
:root{color-scheme:light dark}
body{margin:0;font:13px/1.45 system-ui,sans-serif;background:light-dark(#fff,#1c1e21);color:light-dark(#1f2328,#e6e8eb)}
main{display:flex;flex-direction:column;height:100vh}
#vibenb{flex:1 0 480px;height:auto;min-height:0;outline:0}
#vibenb:empty{display:none}
main:has(#vibenb:empty){height:auto}
noscript>*{margin:12px}
.vo{padding:10px 12px;border-bottom:1px solid #8885;background:#8881;overflow-wrap:anywhere}
.vo{--jp-success-color1:light-dark(#1a7f37,#56c96d);--jp-error-color1:light-dark(#cf222e,#ff8178)}
.vo{--jp-warn-color0:light-dark(#955f00,#e3b341)}
.vo h1{margin:0;font-size:20px}
.vo h1 small{margin-left:6px;font-size:14px;font-weight:normal}
.vo p{white-space:pre-wrap}
.vo>:last-child{display:flex;flex-wrap:wrap;align-items:start;gap:0 32px}
main:not(:has(#vibenb:empty)) .vo>div{max-height:28vh;overflow:auto}
.vo details:last-child{flex:1 1 420px}
.vo summary{font-weight:600}
.vo table{border-collapse:collapse}
.vo td{padding:1px 8px 1px 0;vertical-align:top}
.vo button{width:max-content;max-width:36vw}
.vo button{padding:0;border:0;background:none;color:inherit;font:inherit;text-align:left}
.vo button:enabled{color:light-dark(#1769c4,#64b0f6);cursor:pointer}
.vo del{margin-right:2px;background:#f554}
.vo ins{background:#3b54;text-decoration:none}
"""
_MOST_FAILURES: Final = 50
_COLOURS: Final = {"passed": "green", "failed": "red", "regressed": "red"}
_COLOURS.update(dict.fromkeys(("error", "warning", "unsettled"), "yellow"))


def render(run: RunResult, *compared: RunResult) -> str:
    viewer = Viewer([run, *compared])
    order = _worst_first(viewer)
    data = embedded(viewer, order[0] if order else 0)
    script, style = asset("report.js"), asset("review.css")
    signatures = " ".join(
        f"'sha256-{base64.b64encode(hashlib.sha256(each.encode()).digest()).decode()}'"
        for each in (script, *([data.vega.source] if data.vega else []))
    )
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src {signatures}"
    # With no `<` in it, no output can close the element that holds it.
    text = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{_verdict(viewer).text} · {escape(", ".join(run.header.suites))} · vibenb</title>
<style>{style}{_PAGE_STYLE}</style>
</head>
<body>
<main>{_overview(viewer)}<div id="vibenb" class="vn-fill"></div></main>
<noscript>{"".join(_without_scripts(data, order))}</noscript>
<script id="vibenb-data" type="application/json">{text}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def _without_scripts(data: ReportData, order: list[int]) -> Iterator[str]:
    """Each suite or comparison. What the overview has said of the whole run is not said again."""
    comparisons = dict(enumerate(data.comparisons))
    for part in (data.parts[number] for number in order):
        view = msgspec.structs.replace(part.view, parts=[], notices=[])
        if part.comparison is None:
            yield static(view)
        elif found := comparisons.pop(part.comparison, None):
            yield static(view, found.comparison)


def _verdict(viewer: Viewer) -> Text:
    codes = {run.exit_code for run in viewer.runs}
    return next(verdict for code, verdict in phrases.RUN_VERDICTS.items() if code in codes)


def _worst_first(viewer: Viewer) -> list[int]:
    """The numbers of the parts."""
    parts = viewer.parts
    return sorted(range(len(parts)), key=lambda number: _rank(standing(parts[number].suite)[0]))


def _overview(viewer: Viewer) -> str:
    verdict = _verdict(viewer)
    counts = Counter(_shown(case) for part in viewer.parts for case in part.suite.cases)
    head: list[Block] = [Heading(verdict.text, verdict.colour, level=1, note=phrases.tally(counts))]
    head += (Text(" · ".join(_facts(run))) for run in viewer.runs)
    for notice in (each for run in viewer.runs for each in run_notices(run, running=False)):
        head += (Text(line, _COLOURS.get(notice.level)) for line in notice.text.split("\n"))
    tables = as_html([*_parts(viewer), *_failures(viewer)])
    return f'<header class="vo" aria-label="The whole run">{as_html(head)}{tables}</header>'


def _shown(case: CaseResult) -> str:
    status = status_of(case)
    return "measured" if status == case.status and case.only_measured else status


def _rank(status: Shown) -> int:
    return len(ORDER) if status == "passed" else ORDER.index(status)


def _facts(run: RunResult) -> Iterator[str]:
    header = run.header
    if header.commit:
        yield f"commit {header.commit}" + (f" on {header.branch}" if header.branch else "")
    yield f"{show_time(header.started)} UTC"
    yield from phrases.facts(run.suites)
    if any(suite.info.filtered for suite in run.suites):
        yield "only some cases"
    yield f"{'experiment' if header.experiment else 'run'} {run.id}"


def _parts(viewer: Viewer) -> Iterator[Block]:
    rows = []
    for number in _worst_first(viewer):
        part = viewer.part(number)
        status, tally, _ = standing(part.suite)
        notes = part.suite.notes if status != "passed" else []
        if part.suite.gated:
            notes = [gate_sentence(part.suite)]
        elif part.suite.regressed:
            tally += "; dropped as a whole"
        said = " ".join([tally + "." * bool(notes), *notes])
        rows.append(_row(status, _name(viewer, part), Text(said), part=str(number)))
    if len(rows) > 1 or any(part.suite.regressed or part.suite.gated for part in viewer.parts):
        yield Section("Suites and variants", lambda: [Table((), rows)])


def _failures(viewer: Viewer) -> Iterator[Block]:
    """Among those of one status, the suites take turns, so that a large one cannot push out the others."""
    found = []
    for number, part in enumerate(viewer.parts):
        seen: Counter[str] = Counter()
        for case in part.suite.cases:
            if (status := status_of(case)) != "passed":
                seen[status] += 1
                found.append(((_rank(status), seen[status], number), status, part, case))
    shown = sorted(found, key=lambda each: each[0])[:_MOST_FAILURES]
    rows = []
    for (*_, number), status, part, case in sorted(shown, key=lambda each: (each[0][0], each[0][2])):
        name = f"{_name(viewer, part)}/{case.id}" if len(viewer.parts) > 1 else case.id
        word, words = phrases.WORDS[_shown(case)], reason_words(case)
        said = Text(": ".join(filter(None, [word, reason(case)])))
        if words:
            said = msgspec.structs.replace(said, words=[Segment("same", f"{word}: "), *words])
        rows.append(_row(status, name, said, part=str(number), case=case.id))
    if rows:
        cut = f", the worst {len(rows):,}" if len(rows) < len(found) else ""
        yield Section(f"{count(len(found), 'case')} did not pass{cut}", lambda: [Table((), rows)])


def _name(viewer: Viewer, part: ReviewedSuite) -> str:
    return part.suite.name if len(viewer.runs) == 1 else part.name


def _row(status: str, name: str, said: Text, **opens: str) -> list[Text]:
    return [Text(SIGNS[status], _COLOURS.get(status)), Text(clip(name, 120), opens=opens), said]
