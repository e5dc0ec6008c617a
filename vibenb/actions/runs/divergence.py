"""Where a failed sample's trace first left the path of the case's last passing one, or of its recording."""

import contextlib
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, product, zip_longest
from typing import Final, Literal, NamedTuple

from vibenb.actions.runs.timeline import Said, TimelineEvent, timeline
from vibenb.diffing.sequences import common_blocks, one_to_one
from vibenb.engine import reopen, traces
from vibenb.engine.results import CaseResult, SampleResult, SuiteResult
from vibenb.errors import StoreError
from vibenb.store import runs
from vibenb.store.changes import Altered
from vibenb.store.records import ModelCall, Trace
from vibenb.values import ABSENT

DivergenceKind = Literal["request", "reply", "more", "fewer", "order", "same"]

_NEAREST: Final = 12
"""How many changed events on each side are paired by their likeness. Any others are paired in order."""
_RUNS, _BYTES = 50, 200_000_000
"""The search through earlier runs ends at this many, or once their files come to this much."""

_CasesById = dict[str, tuple[SuiteResult, CaseResult]]
_read: Final[weakref.WeakKeyDictionary[SuiteResult, dict[str, _CasesById]]] = weakref.WeakKeyDictionary()
"""The earlier runs that were opened for a suite, by id. They are kept for as long as the suite is."""


class Divergence(NamedTuple):
    kind: DivergenceKind
    sentence: str
    event: TimelineEvent | None = None
    """Of the new trace. None where that has nothing to point at."""
    differences: Sequence[Altered] = ()
    """The old side stands as the golden."""


def first_divergence(before: Trace, after: Trace) -> Divergence:
    """Events are paired by what they were asked, so calls made in parallel may come in any order.

    A request counts when it is sent and a result when it arrives, so a step is not blamed for a call within it.
    """
    old, new = ([event for event in timeline(trace) if event.timed] for trace in (before, after))
    partners = _same_requests(old, new)
    changed = _nearest(_without(old, partners), [event for event in new if event not in partners])
    partners |= changed
    dropped = _without(old, partners)
    moments = sorted(
        [(event.source.started, False, event) for event in new] + [(event.end, True, event) for event in new],
        key=lambda moment: moment[:2],
    )
    for _, ended, event in moments:
        start = "Differs from the start, at" if event is new[0] else "Same until"
        if (was := partners.get(event)) is None:
            return Divergence("more", f"{start} {event.label}, which is new.", event, _lone(event, new=True))
        if dropped and dropped[0].end <= (was.end if ended else was.source.started):
            break
        if event in changed:
            what = "request" if event.kind == "call" else "arguments"
            found = [*_by_name(was.settings, event.settings), *_asked(was, event)]
            return Divergence("request", f"{start} {event.label}, whose {what} changed.", event, found)
        if ended and was.answered != event.answered:
            sentence = f"Same until {event.label}: {_other_answer(was, event)}"
            return Divergence("reply", sentence, event, list(_by_name(was.answered, event.answered)))
    if dropped:
        start = "Differs from the start, at" if dropped[0] is old[0] else "Same until"
        sentence = f"{start} what was {dropped[0].label}, which did not happen this time."
        return Divergence("fewer", sentence, None, _lone(dropped[0], new=False))
    for event, was in zip(new, old, strict=True):
        if partners[event] is not was:
            moved = f"what was {partners[event].label} now comes before what was {was.label}"
            return Divergence("order", f"The same requests and results in another order: {moved}.", event)
    return Divergence(
        "same", "The same requests and results, so look at the rest of the code, or at the checks."
    )


def _same_requests(
    old: Sequence[TimelineEvent], new: Sequence[TimelineEvent]
) -> dict[TimelineEvent, TimelineEvent]:
    """Among equal requests, those that also got equal answers are paired first."""
    requests = {event: hash((_name(event), *event.settings, *event.asked)) for event in (*old, *new)}
    partners: dict[TimelineEvent, TimelineEvent] = {}
    for key in (lambda each: (requests[each], *each.answered)), requests.get, _recorded_as:
        waiting = defaultdict(list)
        for event in _without(old, partners):
            waiting[key(event)].append(event)
        for event in new:
            if event not in partners and (alike := waiting[key(event)]):
                partners[event] = alike.pop(0)
    return partners


def _recorded_as(event: TimelineEvent) -> object:
    """A call's key leaves out what the suite says varies by itself."""
    return event.source.key if isinstance(event.source, ModelCall) and event.source.key else event


def _nearest(old: list[TimelineEvent], new: list[TimelineEvent]) -> dict[TimelineEvent, TimelineEvent]:
    from rapidfuzz.fuzz import ratio

    gists = {event: _gist(event) for event in (*old[:_NEAREST], *new[:_NEAREST])}

    def distance(places: tuple[int, int]) -> tuple[float, int]:
        a, b = old[places[0]], new[places[1]]
        return -ratio(gists[a], gists[b]) if a in gists and b in gists else 0, sum(places)

    alike = ((i, j) for i, j in product(range(len(old)), range(len(new))) if _name(old[i]) == _name(new[j]))
    return {new[j]: old[i] for i, j in one_to_one(sorted(alike, key=distance)).items()}


def _gist(event: TimelineEvent) -> str:
    asked = event.asked
    return " ".join(said.text[:1000] for said in (asked[:1] + asked[1:][-2:]))


def _name(event: TimelineEvent) -> str:
    return "" if isinstance(event.source, ModelCall) else event.source.name


def _without(
    old: Sequence[TimelineEvent], partners: dict[TimelineEvent, TimelineEvent]
) -> list[TimelineEvent]:
    taken = set(partners.values())
    return [event for event in old if event not in taken]


def _other_answer(was: TimelineEvent, event: TimelineEvent) -> str:
    a, b = was.source, event.source
    if b.error == "no recording":
        return f"same {'request' if event.kind == 'call' else 'arguments'}, but it has no recording."
    if not (isinstance(a, ModelCall) and isinstance(b, ModelCall)):
        return f"same arguments, {'but it raised' if b.error else 'different result'}."
    if b.error:
        return f"same request, but it {'was not sent' if b.error == 'not sent' else 'failed'}."
    if a.served_model and b.served_model and a.served_model != b.served_model:
        return f"same request, different reply. {b.model} is now {b.served_model}, was {a.served_model}."
    return "same request, different reply."


def _asked(was: TimelineEvent, event: TimelineEvent) -> Iterator[Altered]:
    """Messages are aligned, so that one which was put in or left out does not make all later ones differ."""
    old, new = was.asked, event.asked
    if event.kind != "call":
        yield from _by_name(old, new)
        return
    i = j = 0
    for x, y, size in [*common_blocks(old, new), (len(old), len(new), 0)]:
        for a, b in zip_longest(range(i, x), range(j, y)):
            if a is not None and b is not None and old[a].name == new[b].name:
                yield Altered("changed", f"message {b + 1} ({new[b].name})", old[a].text, new[b].text)
                continue
            if a is not None:
                yield Altered("missing", f"message {a + 1} ({old[a].name})", golden=old[a].text)
            if b is not None:
                yield Altered("new", f"message {b + 1} ({new[b].name})", output=new[b].text)
        i, j = x + size, y + size


def _by_name(before: Sequence[Said], after: Sequence[Said]) -> Iterator[Altered]:
    old, new = dict(before), dict(after)
    for name in old | new:
        if old.get(name) != new.get(name):
            a, b = old.get(name, ABSENT), new.get(name, ABSENT)
            yield Altered("new" if a is ABSENT else "missing" if b is ABSENT else "changed", name, a, b)


def _lone(event: TimelineEvent, *, new: bool) -> list[Altered]:
    """What an event with no partner was last asked, and what came of it."""
    said = [*event.asked[-1 if event.kind == "call" else 0 :], *event.answered]
    return list(_by_name([], said) if new else _by_name(said, []))


class Diverged(NamedTuple):
    against: str
    """Such as `its recording`."""
    divergence: Divergence


def diverged(suite: SuiteResult, case: CaseResult, sample: SampleResult, trace: Trace) -> Diverged | None:
    """None for a sample that neither failed nor errored, and where there is nothing to hold it to."""
    if sample.passed is not False and sample.answer.can_be_judged:
        return None
    passing, recorded = _passing(suite, case), _recorded(suite, case, sample)
    # A replay follows the recording, whatever a model has said since.
    for against, good in chain(recorded, passing) if suite.header.replay else chain(passing, recorded):
        if good.calls or good.steps:
            return Diverged(against, first_divergence(good, trace))
    return None


def _recorded(suite: SuiteResult, case: CaseResult, sample: SampleResult) -> Iterator[tuple[str, Trace]]:
    with contextlib.suppress(StoreError):
        if trace := traces.recorded(suite, case, sample.repeat):
            yield "its recording", trace


def _passing(suite: SuiteResult, case: CaseResult) -> Iterator[tuple[str, Trace]]:
    """Earlier answers are held to today's golden, so the run that was blessed counts as passing."""
    for sample in case.samples:
        if sample.passed:
            yield f"sample {sample.repeat + 1}, which passed", traces.of(suite, case, sample)
    for cases in _earlier(suite):
        if case.id in cases:
            part, same = cases[case.id]
            with contextlib.suppress(StoreError):
                reopen.rejudge(part, [same])
                if good := next((each for each in same.samples if each.passed), None):
                    yield f"its last pass, in run {part.header.id}", traces.of(part, same, good)


def _earlier(suite: SuiteResult) -> Iterator[_CasesById]:
    """Newest first, of the same variant or of the plain suite. A damaged run is passed over."""
    known, room = _read.setdefault(suite, {}), _BYTES
    for run_id in [each for each in runs.list_ids(suite.store) if each < suite.header.id][:_RUNS]:
        with contextlib.suppress(StoreError, OSError):
            path = runs.path_of(suite.store, run_id)
            if run_id not in known:
                wanted = suite.id in runs.read_header(path).suites
                parts = reopen.read_run(suite.store, path).suites if wanted else []
                known[run_id] = {
                    case.id: (part, case)
                    for variant in ("", suite.info.variant)
                    for part in parts
                    if (part.id, part.info.variant) == (suite.id, variant)
                    for case in part.cases
                }
            room -= path.stat().st_size if known[run_id] else 0
        yield known.get(run_id, {})
        if room < 0:
            return
