"""What the HTML report opens on: the verdict of the whole run, its commit and what failed. It needs no script."""

from collections import Counter
from collections.abc import Iterator
from html import escape
from typing import Final

from vibenb.engine.results import RunResult
from vibenb.reports import phrases
from vibenb.review.common import ORDER, WORDS, ReviewedSuite, Shown, reason, status_of
from vibenb.review.static import SIGNS
from vibenb.review.summary import run_notices, standing
from vibenb.review.viewer import Viewer
from vibenb.store.ids import show_time
from vibenb.wording import clip, count

_MOST_FAILURES: Final = 50
_VERDICTS: Final = {
    130: ("error", "Interrupted"),
    1: ("failed", "Failed"),
    2: ("error", "A suite is wrong"),
    3: ("error", "Incomplete"),
    0: ("passed", "Passed"),
}
"""By exit code, worst first."""


def verdict(viewer: Viewer) -> tuple[str, str]:
    """Its status, and its words."""
    codes = {run.exit_code for run in viewer.runs}
    status, words = next(_VERDICTS[code] for code in _VERDICTS if code in codes)
    return status, f"{SIGNS[status]} {words}"


def worst_first(viewer: Viewer) -> list[int]:
    """The numbers of the parts."""
    parts = viewer.parts
    return sorted(range(len(parts)), key=lambda number: _rank(standing(parts[number].suite)[0]))


def overview(viewer: Viewer) -> str:
    status, words = verdict(viewer)
    counts = Counter(status_of(case) for part in viewer.parts for case in part.suite.cases)
    notices = [notice for run in viewer.runs for notice in run_notices(run, running=False)]
    tables = [*_parts(viewer), *_failures(viewer)]
    return "".join(
        [
            f'<header class="vo" aria-label="The whole run"><h1><span class="vo-{status}">{words}</span> ',
            f"<small>{phrases.tally(counts, WORDS)}</small></h1>",
            *(f'<p class="vo-muted">{escape(" · ".join(_facts(run)))}</p>' for run in viewer.runs),
            *(f'<p class="vo-note vo-{each["level"]}">{escape(each["text"])}</p>' for each in notices),
            f'<div class="vo-tables">{"".join(tables)}</div></header>',
        ]
    )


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
    for number in worst_first(viewer):
        part = viewer.part(number)
        status, tally, _ = standing(part.suite)
        notes = part.suite.notes if status != "passed" else []
        said = " ".join([tally + "; dropped as a whole" * part.suite.regressed + "." * bool(notes), *notes])
        rows.append(_row(status, _name(viewer, part), said, number))
    if len(rows) > 1 or any(part.suite.regressed for part in viewer.parts):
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
        rows.append(
            _row(status, name, ": ".join(filter(None, [WORDS[status], reason(case)])), number, case.id)
        )
    if rows:
        cut = f", the worst {len(rows):,}" if len(rows) < len(found) else ""
        yield _table(f"{count(len(found), 'case')} did not pass{cut}", rows)


def _name(viewer: Viewer, part: ReviewedSuite) -> str:
    return part.suite.name if len(viewer.runs) == 1 else part.name


def _row(status: str, name: str, said: str, part: int, case: str | None = None) -> str:
    """The page's script enables the button."""
    place = f'data-part="{part}"' + ("" if case is None else f' data-case="{escape(case)}"')
    button = f'<button type="button" disabled {place}>{escape(clip(name, 120))}</button>'
    return f'<tr><td class="vo-{status}">{SIGNS[status]}</td><td>{button}</td><td>{escape(said)}</td></tr>'


def _table(caption: str, rows: list[str]) -> str:
    return f"<table><caption>{caption}</caption><tbody>{''.join(rows)}</tbody></table>"
