"""Telling how a request with no recording differs from the nearest one that has."""

import difflib
from collections.abc import Collection, Iterator, Mapping

import msgspec
from rapidfuzz import fuzz
from rapidfuzz.distance import Prefix

from vibenb.providers.base import Text
from vibenb.store.records import ModelCall, StepCall, Trace
from vibenb.values import Json, as_text
from vibenb.wording import clip

RECORD = "nbvibe run --record"
_MOST_LINES, _WIDTH, _LEAD = 10, 140, 50


def explain(
    missed: ModelCall | StepCall, what: str, known: Mapping[str, Trace], used: Collection[str]
) -> str:
    """`used` are the keys that the sample has asked for. The recordings that it has not are the likelier."""
    events = [trace.steps[0] if trace.steps else trace.calls[0] for trace in known.values()]
    alike = [each for each in events if getattr(each, "name", "") == getattr(missed, "name", "")]
    if not alike:
        return f"No recording of {what}. Make one with: {RECORD}"
    now = list(_lines(missed))
    nearest = max(
        (list(_lines(each)) for each in [each for each in alike if each.key not in used] or alike),
        key=lambda lines: fuzz.ratio("\n".join(lines).split(), "\n".join(now).split()),
    )
    if nearest == now:
        cause = (
            "Its code or the case's file was edited"
            if isinstance(missed, StepCall)
            else "It is sent in another form"
        )
        return f"No recording of {what}. {cause}, or it is made more often. Record it again with: {RECORD}"
    changes = list(_changes(nearest, now))
    return "\n".join(
        [
            f"No recording of {what}. It differs from the nearest recorded one:",
            *changes[:_MOST_LINES],
            *(["  …"] if changes[_MOST_LINES:] else []),
            f"If that is meant, record it again with: {RECORD}",
            "If it varies by itself, as today's date does, name it in `ignore_in_requests`.",
        ]
    )


def _lines(event: ModelCall | StepCall) -> Iterator[str]:
    fields: dict[str, Json]
    if isinstance(event, StepCall):
        fields = event.arguments
    else:
        fields = {"model": event.model, **dict(sorted((event.settings or {}).items()))}
    yield from (f"{name}: {as_text(value)}" for name, value in fields.items())
    for message in getattr(event, "messages", None) or ():
        for part in message.parts or [Text(message.content)]:
            text = part.text if isinstance(part, Text) else msgspec.json.encode(part).decode()
            yield from (f"{message.role}: {line}" for line in text.split("\n"))


def _changes(before: list[str], now: list[str]) -> Iterator[str]:
    """A long line is shown from shortly before the place where it changed."""
    for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, before, now).get_opcodes():
        if tag == "equal":
            continue
        gone, new = before[start:end], now[new_start:new_end]
        same = Prefix.similarity(gone[0], new[0]) if gone and new else 0
        for sign, lines in (("-", gone), ("+", new)):
            for number, line in enumerate(lines):
                cut = not number and same > 2 * _LEAD
                yield f"{sign} {clip('…' + line[same - _LEAD :] if cut else line, _WIDTH)}"
