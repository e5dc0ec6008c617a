"""A sample's trace. Its rows are sent once it is opened, and a row's messages once that is."""

from collections.abc import Collection, Iterator, Sequence
from typing import Final

from vibenb.actions.runs.divergence import Diverged, diverged
from vibenb.actions.runs.timeline import TimelineEvent, timeline
from vibenb.diffing.rows import abridged
from vibenb.diffing.word_diff import Segment, segments
from vibenb.engine import traces
from vibenb.engine.results import CaseResult, SampleResult, SuiteResult
from vibenb.reports.runs import trace_report
from vibenb.review.common import PASSAGE, Passage, View, passage
from vibenb.store.changes import Altered
from vibenb.store.records import Body
from vibenb.wording import clip, more

EVERYTHING: Final = ("trace", "events")
"""What to expand for a page that cannot ask later."""
_DIFFERENCES = 10


class EventMessages(View):
    facts: list[str]
    earlier: str
    """Stands for the messages that are left out, since an earlier call shows them."""
    passages: list[Passage]
    settings: list[Passage]


class EventRow(View):
    kind: str
    label: str
    gist: str
    time: str
    cost: str
    failed: bool
    start: float
    width: float
    """Both are shares of the whole trace's time."""
    messages: EventMessages | None


class ChangedText(View):
    name: str
    words: list[Segment]


class DivergenceView(View):
    sentence: str
    against: str
    at: int | None
    changes: list[ChangedText]
    rest: list[str]


class TraceView(View):
    tally: str
    divergence: DivergenceView | None
    rows: list[EventRow] | None
    fixed: bool = False
    """Nothing more can be asked for."""


def trace_view(
    suite: SuiteResult,
    case: CaseResult,
    sample: SampleResult,
    body: Body,
    expanded: Collection[str],
    most: int,
) -> TraceView | None:
    """A prompt's single call is not looked into until it is opened, and a page leaves it out."""
    if body.trace is None and (suite.info.target.function or "events" in expanded):
        return None
    if body.trace is None and "trace" not in expanded:
        return TraceView("1 call", None, None)
    trace = traces.of(suite, case, sample)
    events, found = timeline(trace), diverged(suite, case, sample, trace)
    if not (events or found):
        return None
    rows = list(_rows(events, expanded, most)) if "trace" in expanded else None
    return TraceView(trace_report.tally(events), found and _divergence(events, found), rows)


def _rows(events: Sequence[TimelineEvent], expanded: Collection[str], most: int) -> Iterator[EventRow]:
    whole = max((event.end for event in events), default=0) or 1
    for number, event in enumerate(events):
        is_open = "events" in expanded or f"event {number}" in expanded
        yield EventRow(
            kind=event.kind,
            label=clip(event.label, 100),
            gist=trace_report.gist(event),
            time=trace_report.time(event),
            cost=trace_report.cost(event),
            failed=bool(event.source.error),
            start=round(event.source.started / whole, 4),
            width=round(event.source.seconds / whole, 4),
            messages=_messages(event, f"earlier {number}" in expanded, expanded, most) if is_open else None,
        )


def _messages(event: TimelineEvent, whole: bool, expanded: Collection[str], most: int) -> EventMessages:
    said = [*event.asked[0 if whole else event.earlier :], *event.answered]
    # Each turn of a conversation repeats the tools' schemas, which would be most of a page.
    settings = [] if event.earlier and "events" in expanded else event.settings[1:]
    return EventMessages(
        facts=trace_report.facts(event),
        earlier="" if whole else trace_report.continued(event),
        passages=[passage(name, text, most) for name, text in said],
        settings=[passage(name, text, most) for name, text in settings],
    )


def _divergence(events: Sequence[TimelineEvent], found: Diverged) -> DivergenceView:
    differences = found.divergence.differences
    return DivergenceView(
        sentence=found.divergence.sentence,
        against=f"Against {found.against}",
        at=trace_report.place(events, found),
        changes=[ChangedText(each.path, list(_words(each))) for each in differences[:_DIFFERENCES]],
        rest=more(len(differences) - _DIFFERENCES, "and {} more differences"),
    )


def _words(difference: Altered) -> Iterator[Segment]:
    sides = (side if isinstance(side, str) else "" for side in (difference.golden, difference.output))
    return abridged(segments(*sides), PASSAGE // 4)
