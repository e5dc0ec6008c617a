"""A run as one self-contained, read-only page: an overview that needs no script, then the widget's components."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from html import escape
from typing import Final

import msgspec

from vibenb.engine.results import CaseResult, RunResult
from vibenb.reports import phrases
from vibenb.reports.runs.metrics import gate_sentence
from vibenb.review.common import ORDER, WORDS, ReviewedSuite, Shown, asset, reason, status_of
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
.vo del{margin-right:2px;background:#f554}
.vo ins{background:#3b54;text-decoration:none}
.vo-note{white-space:pre-wrap}
.vo-muted{opacity:.75}
.vo-passed{color:light-dark(#1a7f37,#56c96d)}
.vo-failed,.vo-regressed{color:light-dark(#cf222e,#ff8178)}
.vo-error,.vo-warning,.vo-unsettled{color:light-dark(#955f00,#e3b341)}
"""
_MOST_FAILURES: Final = 50
_MARKED: Final = {"same": "{}", "missing": "<del>{}</del>", "new": "<ins>{}</ins>"}
_WORDS: Final = phrases.TALLY_WORDS | WORDS
_VERDICTS: Final = {
    130: ("error", "Interrupted"),
    1: ("failed", "Failed"),
    2: ("error", "A suite is wrong"),
    3: ("error", "Incomplete"),
    0: ("passed", "Passed"),
}
"""By exit code, worst first."""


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
<title>{_verdict(viewer)[1]} · {escape(", ".join(run.header.suites))} · vibenb</title>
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


def _verdict(viewer: Viewer) -> tuple[str, str]:
    """Its status, and its words."""
    codes = {run.exit_code for run in viewer.runs}
    status, words = next(_VERDICTS[code] for code in _VERDICTS if code in codes)
    return status, f"{SIGNS[status]} {words}"


def _worst_first(viewer: Viewer) -> list[int]:
    """The numbers of the parts."""
    parts = viewer.parts
    return sorted(range(len(parts)), key=lambda number: _rank(standing(parts[number].suite)[0]))


def _overview(viewer: Viewer) -> str:
    status, words = _verdict(viewer)
    counts = Counter(_shown(case) for part in viewer.parts for case in part.suite.cases)
    notices = [notice for run in viewer.runs for notice in run_notices(run, running=False)]
    tables = [*_parts(viewer), *_failures(viewer)]
    return "".join(
        [
            f'<header class="vo" aria-label="The whole run"><h1><span class="vo-{status}">{words}</span> ',
            f"<small>{phrases.tally(counts, _WORDS)}</small></h1>",
            *(f'<p class="vo-muted">{escape(" · ".join(_facts(run)))}</p>' for run in viewer.runs),
            *(f'<p class="vo-note vo-{each.level}">{escape(each.text)}</p>' for each in notices),
            f'<div class="vo-tables">{"".join(tables)}</div></header>',
        ]
    )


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


def _parts(viewer: Viewer) -> Iterator[str]:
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
        rows.append(_row(status, _name(viewer, part), escape(said), number))
    if len(rows) > 1 or any(part.suite.regressed or part.suite.gated for part in viewer.parts):
        yield _table("Suites and variants", rows)


def _failures(viewer: Viewer) -> Iterator[str]:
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
        why = reason(case)
        said = "".join(_MARKED[mark].format(escape(text)) for mark, text in reason_words(case)) or escape(why)
        rows.append(
            _row(status, name, ": ".join(filter(None, [_WORDS[_shown(case)], said])), number, case.id)
        )
    if rows:
        cut = f", the worst {len(rows):,}" if len(rows) < len(found) else ""
        yield _table(f"{count(len(found), 'case')} did not pass{cut}", rows)


def _name(viewer: Viewer, part: ReviewedSuite) -> str:
    return part.suite.name if len(viewer.runs) == 1 else part.name


def _row(status: str, name: str, said: str, part: int, case: str | None = None) -> str:
    """`said` is HTML. The page's script enables the button."""
    place = f'data-part="{part}"' + ("" if case is None else f' data-case="{escape(case)}"')
    button = f'<button type="button" disabled {place}>{escape(clip(name, 120))}</button>'
    return f'<tr><td class="vo-{status}">{SIGNS[status]}</td><td>{button}</td><td>{said}</td></tr>'


def _table(caption: str, rows: list[str]) -> str:
    return f"<table><caption>{caption}</caption><tbody>{''.join(rows)}</tbody></table>"
