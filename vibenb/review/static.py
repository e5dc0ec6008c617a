"""A view as plain HTML, for where no script runs: a reopened notebook, an export, a repository's page."""

from collections.abc import Iterator
from typing import Final

from vibenb.reports.blocks import Block, Heading, Table, Text, as_html
from vibenb.reports.phrases import MARKS
from vibenb.review.viewer import RunView
from vibenb.review.views.compared import ComparisonView
from vibenb.store import ids

ROWS: Final = 12
SIGNS: Final[dict[str, str]] = {status: sign for status, (sign, _) in MARKS.items()}
SIGNS.update(unsettled="~", outdated="↻", xfail="–", pending="·")


def static(view: RunView, comparison: ComparisonView | None = None, *, inputs: bool = True) -> str:
    """It reads without any style, which an untrusted notebook loses.

    Without `inputs` it shows none of a case's words, also not in an id that was made from them.
    """
    named = str if inputs else ids.hidden_within
    summary = None if comparison else view.summary
    title = f"{view.title}: {summary.tally}" if summary and summary.tally else view.title
    blocks = [
        Heading(title + "".join(f" ({label})" for label in view.labels)),
        Text(" · ".join([*(summary.facts if summary else []), view.started])),
        *(
            Text(named(line))
            for each in (*view.notices, *(summary.notices if summary else []))
            for line in each.text.split("\n")
        ),
        *(_compared(comparison) if comparison else _cases(view, inputs)),
    ]
    return f'<div class="vn-static">{as_html(blocks)}</div>'


def _cases(view: RunView, inputs: bool) -> Iterator[Block]:
    if view.parts:
        yield Table(["Suite", "Cases"], [[each.name, each.tally] for each in view.parts])
    if shown := view.page.rows[:ROWS]:
        rows = [
            [
                row.id if inputs else ids.hidden(row.id),
                f"{SIGNS[row.status]} {row.word}",
                row.reason or row.label[:80] * inputs,
            ]
            for row in shown
        ]
        yield Table(["Case", "Status", "Detail"], rows)
    if more := view.page.total - len(shown):
        yield Text(f"and {more:,} more")


def _compared(comparison: ComparisonView) -> Iterator[Block]:
    rows = []
    for each in comparison.columns:
        rate = f"{each.rate.text} ({each.rate.interval})" if each.rate else "not judged"
        rows.append([each.name, rate, *each.metrics, each.tally, each.cost, each.latency])
    yield Table(["Variant", "Pass rate", *comparison.metrics, "Cases", "Cost", "Latency"], rows)
    yield from map(Text, filter(None, [*comparison.sentences, comparison.agreement]))
