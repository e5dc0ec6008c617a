"""A sample's timeline, and where it first diverged."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vibenb.actions.runs.divergence import Diverged, diverged
from vibenb.actions.runs.timeline import TimelineEvent
from vibenb.engine.results import CaseResult, SampleResult, SuiteResult
from vibenb.reports import phrases
from vibenb.reports.blocks import Block, Heading, Lines, Quote, Table, Text
from vibenb.reports.diff_lines import difference_lines
from vibenb.reports.runs.json_report import present
from vibenb.store.records import ModelCall, Trace
from vibenb.values import ABSENT, Json
from vibenb.wording import clip, count, one_line

_ROWS, _DIFFERENCES, _GIST = 30, 10, 60


def tally(events: Sequence[TimelineEvent]) -> str:
    """`3 calls, 2 tools, 1 step`."""
    counts = Counter(event.kind for event in events)
    return ", ".join(count(counts[kind], kind) for kind in ("call", "tool", "step") if counts[kind])


def gist(event: TimelineEvent) -> str:
    """What came of a call or step; for a tool, its arguments too."""
    asked = ", ".join(f"{name}={text[:200]}" for name, text in event.asked) if event.kind == "tool" else ""
    return one_line(" → ".join(filter(None, [asked, *(said.text[:400] for said in event.answered)])))


def time(event: TimelineEvent) -> str:
    return "reused" if event.source.reused else phrases.duration(event.source.seconds) if event.timed else ""


def cost(event: TimelineEvent) -> str:
    return phrases.money(event.source.cost) if isinstance(event.source, ModelCall) else ""


def facts(event: TimelineEvent) -> list[str]:
    if not isinstance(call := event.source, ModelCall):
        return []
    served = f", served by {call.served_model}" if call.served_model not in ("", call.model) else ""
    usage = call.usage and f"{call.usage.input_tokens:,} tokens in, {call.usage.output_tokens:,} out"
    return [clip(call.model + served, 200), usage or "tokens unknown"]


def continued(event: TimelineEvent) -> str:
    return f"{count(event.earlier, 'earlier message')}, up to {event.continues}" if event.earlier else ""


def sentence(found: Diverged) -> str:
    said = found.divergence.sentence
    return f"Against {found.against}: {said[0].lower()}{said[1:]}"


def short_line(suite: SuiteResult, case: CaseResult, sample: SampleResult, trace: Trace) -> Iterator[Block]:
    """For the report of a whole run."""
    if found := diverged(suite, case, sample, trace):
        yield Text(sentence(found), "yellow")


def divergence(found: Diverged | None, *, verbose: bool) -> Iterator[Block]:
    if found:
        yield Text(sentence(found), "yellow")
        if differences := found.divergence.differences:
            yield Lines(difference_lines(differences, len(differences) if verbose else _DIFFERENCES))


def table(events: Sequence[TimelineEvent], found: Diverged | None, *, verbose: bool) -> Iterator[Block]:
    """Of a long trace, the stretch around the divergence."""
    at = place(events, found)
    first = 0 if verbose else max(0, min((at or 0) - _ROWS // 2, len(events) - _ROWS))
    shown = events if verbose else events[first : first + _ROWS]
    rows: list[list[str | Text]] = [
        [
            phrases.duration(event.source.started) if event.timed else "",
            Text(f"{event.label} ◀", "yellow") if number == at else event.label,
            time(event),
            cost(event),
            Text(clip(gist(event), _GIST), "red" if event.source.error else None),
        ]
        for number, event in enumerate(shown, first)
    ]
    yield Heading(f"Trace: {tally(events)}")
    yield Table(["At", "What", "Time", "Cost", "Result"], rows, right=(0, 2, 3))
    if not verbose:
        left_out = f"the other {len(events) - len(shown):,} rows and " if len(shown) < len(events) else ""
        yield Text(f"`nbvibe report CASE --verbose` shows {left_out}the messages.", style="dim")


def messages(events: Sequence[TimelineEvent]) -> Iterator[Block]:
    for event in events:
        yield Heading(" · ".join(filter(None, [event.label, *facts(event), continued(event)])))
        said = [*event.asked[event.earlier :], *event.answered]
        yield Quote("\n".join(f"{name}: {text}" for name, text in said))


def place(events: Sequence[TimelineEvent], found: Diverged | None) -> int | None:
    """Of the event at which it diverged."""
    event = found and found.divergence.event
    return next((n for n, each in enumerate(events) if event and each.source is event.source), None)


def as_json(events: Sequence[TimelineEvent], found: Diverged | None) -> dict[str, Json]:
    """A call lists only the messages that follow its `earlierMessages`."""
    return {"timeline": [*map(_event_json, events)], "divergence": found and _divergence_json(events, found)}


def _event_json(event: TimelineEvent) -> dict[str, Json]:
    source = event.source
    shown = {
        "kind": event.kind,
        "label": event.label,
        "start": source.started if event.timed else None,
        "seconds": source.seconds if event.timed else None,
        "reused": source.reused,
        "error": source.error or None,
    }
    if not isinstance(source, ModelCall):
        return shown | present(name=source.name, arguments=source.arguments, result=source.result)
    return shown | present(
        model=source.model,
        servedModel=source.served_model or None,
        tokens=source.usage and source.usage.input_tokens + source.usage.output_tokens,
        cost=source.cost,
        earlierMessages=event.earlier,
        continues=event.continues or ABSENT,
        messages=[{"role": role, "text": text} for role, text in event.asked[event.earlier :]],
        reply=dict(event.answered).get("reply"),
    )


def _divergence_json(events: Sequence[TimelineEvent], found: Diverged) -> dict[str, Json]:
    return {
        "kind": found.divergence.kind,
        "summary": found.divergence.sentence,
        "against": found.against,
        "at": place(events, found),
        "differences": [
            present(status=each.kind, key=each.path, before=each.golden, after=each.output)
            for each in found.divergence.differences
        ],
    }
