"""Keeping a run's answers in git, for `--replay`."""

from collections import defaultdict
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from vibenb.engine import traces
from vibenb.engine.currency import written_part
from vibenb.engine.results import RunResult, SuiteResult
from vibenb.providers.base import Message
from vibenb.store import files, journal, runs
from vibenb.store.case_records import Recording
from vibenb.store.conversations import folded
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import Answer, Body, Call, ModelCall, Trace
from vibenb.values import Json, digest

T = TypeVar("T")
_NEW_EACH_TIME = {
    *("id", "call_id", "item_id", "toolUseId", "responseId", "system_fingerprint"),
    *("created", "created_at", "completed_at", "createTime", "latencyMs", "timings"),
}


def record(run: RunResult) -> None:
    for suite in run.suites:
        with journal.locked(suite.store):
            _record_suite(suite, complete=not run.interrupted)


def _record_suite(suite: SuiteResult, *, complete: bool) -> None:
    """A case's recording is replaced, so stale answers go; but an error never takes the place of an answer."""
    folder = RecordFolder(suite.store, Recording, suite.id)
    by_case: dict[int, list[Call]] = defaultdict(list)
    for call in suite.calls():
        by_case[call.case].append(call)
    for index, calls in by_case.items():
        case = suite.cases[index].info
        good = [call for call in calls if call.answer.state != "error"]
        if not good:
            continue
        old, _ = folder.read(case.id)
        variants, origins, traced = (old.variants, old.origins or {}, old.traces) if old else ({}, {}, {})
        variant, whole = suite.info.variant, complete and len(good) == len(calls)
        before, answers, fresh = variants.get(variant, {}), {}, defaultdict[str, Trace](Trace)
        for call in good:
            answer = runs.read_call(suite.path, call.at).answer
            body = answer.body or Body()
            if name := traces.recorded_name(call, of_function=bool(suite.info.target.function)):
                fresh[name].calls += (
                    [_without_files(each, suite) for each in body.trace.calls] if body.trace else ()
                )
                fresh[name].steps += body.trace.steps if body.trace else ()
            else:
                body.trace = body.resend = None
                answers[call.key] = _steady(before.get(call.key), answer)
                origins[call.key] = written_part(call.origin)
        earlier = traced.get(variant, {})
        kept = {name: _steady_trace(earlier.get(name), trace) for name, trace in fresh.items()}
        variants[variant] = answers if whole else before | answers
        traced[variant] = kept if whole else earlier | kept
        keys = sorted({key for each in variants.values() for key in each if origins.get(key)})
        recording = Recording(
            format=files.FORMAT,
            suite=suite.id,
            case=case.stored_id,
            variants=_in_order(variants),
            origins={key: origins[key] for key in keys},
            traces=_in_order(traced),
        )
        folder.write(recording, case.id)


def _without_files(call: ModelCall, suite: SuiteResult) -> ModelCall:
    """A request may hold a file within a text, as when a tool returns one. A replay needs only its key."""
    from vibenb.engine.capture.markers import Markers, may_hold_base64

    if not may_hold_base64(msgspec.json.encode([call.messages, call.settings])):
        return call
    sent = msgspec.to_builtins([call.messages, call.settings])
    messages, settings = Markers(suite.store, ()).marked(sent)
    return replace(call, messages=msgspec.convert(messages, list[Message] | None), settings=settings)


def _in_order(variants: dict[str, dict[str, T]]) -> dict[str, dict[str, T]]:
    return {name: dict(sorted(variants[name].items())) for name in sorted(variants) if variants[name]}


def _steady_trace(old: Trace | None, new: Trace) -> Trace:
    """A trace that says the same as the recorded one stays as it is, though its times and ids are new."""
    if old and _gist(old) == _gist(new):
        return old
    calls = [replace(call, origin="", reused=False) for call in new.calls]  # A replay has no server.
    return folded(Trace(calls, [replace(step, reused=False) for step in new.steps]))


def _gist(trace: Trace) -> list[str]:
    calls = [(call.key, _lasting(msgspec.to_builtins(call.response))) for call in trace.calls]
    steps = [
        (step.name, step.key or step.arguments, step.origin, step.error, step.result) for step in trace.steps
    ]
    return sorted(map(digest, [*calls, *steps]))


def _lasting(value: Json) -> Json:
    """A reply without the fields that the server makes up anew each time. A tool's arguments are the model's."""
    if isinstance(value, dict):
        kept = (name for name in value if name not in _NEW_EACH_TIME)
        return {name: value[name] if name in ("input", "args") else _lasting(value[name]) for name in kept}
    return list(map(_lasting, value)) if isinstance(value, list) else value


def _steady(old: Answer | None, new: Answer) -> Answer:
    """The same answer keeps its first time and cost, or two branches that record it would conflict."""
    return old if old and (old.state, digest(old.body)) == (new.state, digest(new.body)) else new
