"""Running a suite's function, a custom check or a judge's `call` under capture, and putting the result on its line."""

import asyncio
import contextlib
import dataclasses
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import msgspec

from vibenb.engine import functions
from vibenb.engine.answer_cache import AnswerCache
from vibenb.engine.budget import Budget
from vibenb.engine.capture.listener import Capture, Heard
from vibenb.engine.capture.terms import Kept, Terms
from vibenb.engine.functions import Context
from vibenb.engine.planning.estimate import cannot_hold
from vibenb.errors import CallError
from vibenb.providers.base import Usage
from vibenb.providers.secrets import MASK, RunSecrets
from vibenb.store.cache import Cache
from vibenb.store.records import Call, Event, Sample, Trace
from vibenb.tracing import placeholder_keys

_GRPC_CLIENTS = ("google.ai.generativelanguage", "google.cloud.aiplatform", "xai_sdk")


class Execution:
    """One run of a piece of the user's code, for one sample."""

    def __init__(
        self, line: Call, terms: Terms, answers: AnswerCache, budget: Budget, secrets: RunSecrets
    ) -> None:
        self._line, self._answers, self._budget, self._secrets = line, answers, budget, secrets
        self._capture = Capture(terms, budget, answers.cache, self._keep)
        self._settled = True
        """Whether the run's own budget has counted the calls. It has not for those made on a worker."""
        self.context: Context | None = None
        self.uncounted = 0.0
        """What it spent that the budget has yet to count."""

    @contextlib.contextmanager
    def capturing(self) -> Iterator[None]:
        """A refused request is the error of this block, whatever the code raised or returned."""
        try:
            with self._capture.listening():
                yield
        except CallError as error:
            # What overdue code goes on to report, or a worker to send, is not seen.
            hidden = self._capture.terms.reports_cost or not self._settled
            self._capture.heard.unseen |= hidden and isinstance(error, functions.Overdue)
            if not self._capture.heard.error:
                raise
        finally:
            self._fill(heard := self._capture.heard)
            self._capture.release()
        if heard.error:
            raise CallError(heard.error, fatal=heard.fatal)
        if heard.unpriced and self._budget.cap and self._line.answer.cost is None:
            raise CallError(cannot_hold(self._budget.cap, heard.unpriced), fatal=True)

    async def on_executor(
        self, executor: Executor, function: Callable[[Context], Any], context: Context
    ) -> Any:
        """A pool of threads carries this capture along. Any other worker has its own, under what is left of the cap."""
        capture, budget, terms = self._capture, self._budget, None
        if not isinstance(executor, ThreadPoolExecutor):
            if budget.needs_consent:
                raise CallError(capture.refuse(budget.needs_consent, fatal=True).message)
            terms, self._settled = capture.terms, False
        read = getattr(context.vars, "read", None)
        sent = dataclasses.replace(context, vars=dict(dict.items(context.vars)))
        # Executors such as Dask's run equal tasks once; the salt keeps every call a call.
        orders = _Orders(sent, read is not None, terms, budget.cap, budget.spent, os.urandom(8))
        done: _Done = await asyncio.wrap_future(executor.submit(_run_elsewhere, function, orders))
        context.cost, context.reported, context.meta = done.cost, done.reported, done.meta
        if read is not None:
            read.update(done.read)
        if done.heard:
            done.heard.counted += capture.heard.counted  # The suite's `inputs` loader ran here.
            self.uncounted -= capture.heard.counted
            done.heard.trace.calls[:0] = capture.heard.trace.calls
            done.heard.trace.steps[:0] = capture.heard.trace.steps
            done.heard.error = capture.heard.error or done.heard.error
            capture.heard = done.heard
            for event, trace in done.kept:
                self._keep(event, trace)
                budget.note(getattr(event, "cost", 0.0))
        if done.error is not None:
            done.error.add_note(f"\nOn the executor:\n{done.traceback}")
            raise done.error
        return done.output

    def _keep(self, event: Event, trace: Trace) -> None:
        """What held a secret is not kept, since the code would get it back masked."""
        scrubber, found = self._secrets.scrubber(), set[str]()
        scrubber.value(
            msgspec.to_builtins(getattr(event, "response", None) or getattr(event, "result", None)), found
        )
        event.secrets = tuple(sorted(found))
        if not found:
            kept = scrubber.value(msgspec.to_builtins(Kept(trace, self._answers.run_id)))
            self._answers.cache.put(event.key + event.origin, kept)

    def _fill(self, heard: Heard) -> None:
        line, answer, context, calls = self._line, self._line.answer, self.context, heard.trace.calls
        assert answer.body is not None
        is_test = context is None and isinstance(line, Sample)
        if is_test or (context and not (context.reported or context.cost)):
            heard.unseen |= _may_have_called_elsewhere(heard)
        if not (calls or heard.trace.steps or heard.unseen):
            answer.cost = self.uncounted = context.cost if context else 0.0
            return
        answer.body.trace = heard.trace
        answer.seconds = round(answer.seconds + heard.skipped, 4)
        costs, usages = [call.cost for call in calls], [call.usage for call in calls if call.usage]
        if calls and len(usages) == len(calls):
            answer.usage = Usage(*map(sum, zip(*map(msgspec.structs.astuple, usages), strict=True)))
        known, reused = sum(filter(None, costs)), [call for call in calls if call.reused]
        answer.cost, line.saved = None if None in costs else known, sum(call.cost or 0.0 for call in reused)
        if context and (context.reported or context.cost):  # It stands in place of what was captured.
            share = line.saved / known if answer.cost else len(reused) / max(len(calls), 1)
            answer.cost, line.saved = context.cost, context.cost * share
        line.reused_calls = len(reused)
        reusable = [*calls, *(step for step in heard.trace.steps if step.key)]
        if reusable and all(event.reused for event in reusable) and (calls or not answer.cost):
            line.source = "replay" if self._capture.terms.replay else "cache"
        paid = 0.0 if heard.resumed else line.spent or 0.0
        self.uncounted += max(paid, heard.counted) - (heard.counted if self._settled else 0.0)
        if heard.unseen:
            answer.cost = None
        if heard.secrets and MASK in str(answer.body.output):
            answer.secrets = tuple(sorted(heard.secrets))


def _may_have_called_elsewhere(heard: Heard) -> bool:
    """Where its model calls were seen, the programs and services that it used are taken to be its tools."""
    if heard.trace.calls:
        return heard.forked
    return heard.handed_on or any(name in sys.modules for name in _GRPC_CLIENTS)


@dataclasses.dataclass
class _Orders:
    context: Context
    watch: bool
    terms: Terms | None
    cap: float | None
    spent: float
    salt: bytes


@dataclasses.dataclass
class _Done:
    """What the function reported travels back with its result, also when it raises."""

    output: Any = None
    error: Exception | None = None
    traceback: str = ""
    cost: float = 0.0
    reported: bool = False
    meta: dict[str, Any] = dataclasses.field(default_factory=dict)
    read: set[str] = dataclasses.field(default_factory=set)
    heard: Heard | None = None
    kept: list[tuple[Event, Trace]] = dataclasses.field(default_factory=list)


def _run_elsewhere(function: Callable[[Context], Any], orders: _Orders) -> _Done:
    done, context, terms = _Done(), orders.context, orders.terms
    if orders.watch:
        context.vars = functions.watched(context.vars, done.read)
    with contextlib.ExitStack() as stack:
        if terms:
            cache = stack.enter_context(contextlib.closing(Cache(terms.store)))
            capture = Capture(
                terms, Budget(orders.cap, orders.spent), cache, lambda *each: done.kept.append(each)
            )
            done.heard = capture.heard
            stack.enter_context(placeholder_keys() if terms.replay else contextlib.nullcontext())
            stack.enter_context(capture.listening())
        try:
            done.output = function(context)
            if inspect.iscoroutine(done.output):
                done.output = asyncio.run(done.output)
        except Exception as error:
            done.output, done.traceback = None, functions.failure(error).traceback
            done.error = _portable(error) if terms else error
    done.cost, done.reported, done.meta = context.cost, context.reported, context.meta
    return done


def _portable(error: Exception) -> Exception:
    """The errors of SDKs cannot be unpickled, which would lose the trace and break a pool of processes."""
    import pickle

    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
    return error
