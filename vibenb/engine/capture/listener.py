"""Hearing one execution of the user's code: each model call is answered from a stored reply, let go or refused."""

import asyncio
import contextlib
import contextvars
import heapq
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from vibenb.engine.budget import Budget, Quote
from vibenb.engine.capture.terms import Kept, Terms, blanking, inside
from vibenb.engine.functions import Overdue
from vibenb.engine.planning import estimate
from vibenb.errors import CallError
from vibenb.providers.base import Usage
from vibenb.store.cache import Cache
from vibenb.store.records import Event, ModelCall, StepCall, Trace
from vibenb.tracing import Decision, HttpRequest, Outcome, Refusal, listening
from vibenb.values import digest

if TYPE_CHECKING:
    from vibenb.engine.capture.conversations import Conversations
    from vibenb.engine.capture.steps import Step
    from vibenb.engine.planning.plan import Ask

_within: contextvars.ContextVar[tuple[str, ...]] = contextvars.ContextVar("recorded steps", default=())
_in_step = contextvars.ContextVar("in a step", default=False)
under_way: "dict[Capture, None]" = {}
"""The captures of this process that have not ended, oldest first."""
_LACKS_FILE = (
    "A recorded step ran again, since it returns an image or PDF that no recording holds, and {} was refused. "
    "Give the case that file, or have the step return only its text."
)


def offline(request: HttpRequest) -> str:
    return (
        f"A replay sends nothing off this machine, so {request} was refused. Make that request in a function "
        "marked @vibenb.step(record=True) that the suite's function calls, and record it with: nbvibe run --record"
    )


@dataclass(slots=True)
class Heard:
    """What an execution did. It can travel back from a worker."""

    trace: Trace = field(default_factory=Trace)
    counted: float = 0.0
    """Toward the cap, where a cost that is not known counts as its estimate."""
    error: str = ""
    """Why a request was refused. It decides the sample, whatever the code made of the refusal."""
    fatal: bool = False
    unpriced: str = ""
    """A model with no price that was called under a cap, in trust that the function would report its cost."""
    unseen: bool = False
    """Calls may have been made for it that are not in its trace."""
    handed_on: bool = False
    """It started a process, or posted to a service from outside its steps. Either may have asked a model."""
    forked: bool = False
    """It ran some of its own code in another process."""
    skipped: float = 0.0
    """The seconds that its reused calls and steps first took."""
    resumed: bool = False
    secrets: set[str] = field(default_factory=set)
    """The variables that were masked in what it reused."""


@dataclass(slots=True)
class _Sent:
    call: ModelCall
    name: str
    number: int
    """Among the execution's requests of that name."""
    hold: "tuple[str, Ask, Quote, float] | None" = None


class Capture:
    """Its methods are called on the user's threads and loops, several at once."""

    def __init__(
        self, terms: Terms, budget: Budget, cache: Cache, keep: Callable[[Event, Trace], None]
    ) -> None:
        """`keep` is given each fresh call or recorded step as it ends, with what is to be stored for it."""
        self.terms, self.heard = terms, Heard()
        self._budget, self._cache, self._keep = budget, cache, keep
        self._lock = threading.RLock()
        self._started, self._reused_until = time.perf_counter(), 0.0
        self._asked: dict[str, int] = {}
        self._failed: dict[str, list[tuple[int, int]]] = {}
        """By request, the number and the call's `id` of each attempt that failed. The next attempt takes its place."""
        self._sent: dict[HttpRequest, _Sent] = {}
        self._conversations: Conversations | None = None
        self._late = False

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        under_way[self] = None
        token = _within.set(())
        try:
            with listening(self) as scope:
                self._started = time.perf_counter()  # The first sample has waited for the hooks.
                try:
                    yield
                except (Overdue, asyncio.CancelledError):
                    scope.lasting = True  # The code may run on, and must send no more.
                    raise
        finally:
            _within.reset(token)
            del under_way[self]
            with self._lock:  # What still runs must not change what is judged.
                trace, self._late = self.heard.trace, True
                if trace.calls or trace.steps:
                    self.heard.trace = Trace([*map(replace, trace.calls)], [*map(replace, trace.steps)])

    def release(self) -> None:
        """Let go of the trace. A cancelled timer, or a client's response, can hold this object for long after."""
        self.heard.trace, self.terms.known, self._conversations = Trace(), {}, None

    def before(self, request: HttpRequest, *, traced: bool = True) -> Decision | Future[Decision]:
        if request.call is None:
            self.heard.handed_on |= request.method != "GET" and not _in_step.get()
            if not self.terms.replay or request.on_this_machine:
                return None
            return self.refuse(_LACKS_FILE.format(request) if _within.get() else offline(request))
        from vibenb.engine.capture import calls
        from vibenb.engine.capture.conversations import Conversations

        if self._late or self.heard.error:
            return Refusal(self.heard.error or "The sample that made this call has ended.")
        talks = self._conversations = self._conversations or Conversations(blanking(self.terms.ignored))
        call, name = talks.read(request.call)
        # The calls inside a recorded step are numbered apart, since they are not made when it is reused.
        name += "".join(_within.get())
        with self._lock:
            sent = _Sent(call, name, self._begin(call, name, digest(request.call.address)))
            if traced:
                self.heard.trace.calls.append(call)
                if found := self._find(call, name):
                    return self._answer(sent, found.calls[0])
        if self.terms.replay:
            return self._miss(call, f"call {len(self.heard.trace.calls)}, to {call.model or request}")
        if self._budget.needs_consent:
            return self._stop(call, self._budget.needs_consent)
        if self._budget.cap is None or calls.is_free(request.call):
            self._sent[request] = sent
            return None
        return self._admit(request, sent, calls.as_ask(request.call, call))

    def after(self, request: HttpRequest, outcome: Outcome) -> None:
        from vibenb.engine.capture import calls

        if outcome.ending == "exhausted":
            self.refuse(
                "The code now reads more of a stream than was recorded. Record it again with --record."
            )
            return
        sent = self._sent.pop(request)
        call = sent.call
        assert request.call is not None
        calls.complete(call, request.call, outcome, self.terms.prices)
        cost = call.cost
        if sent.hold:
            account, ask, quote, held = sent.hold
            if cost is None:
                cost = estimate.unreported(self.terms.prices, ask, len(outcome.reading.text))
            self._budget.settle(account, quote, held, cost)
        self._budget.note(call.cost)
        with self._lock:
            self.heard.counted += (cost or 0.0) if sent.hold else 0.0
            if call.error:
                heapq.heappush(self._failed.setdefault(sent.name, []), (sent.number, id(call)))
        if outcome.ending == "complete" and not call.error:
            self._keep(call, Trace([replace(call, messages=None, settings={})]))

    @contextlib.contextmanager
    def step(self, function: Callable[..., Any], args: Any, kwargs: Any, record: bool) -> Iterator["Step"]:
        from vibenb.engine.capture.calls import map_texts, without_keys
        from vibenb.engine.capture.step_code import step_digest
        from vibenb.engine.capture.steps import Step

        step = Step(function, args, kwargs, record, self.terms)
        event, blank, found = step.event, blanking(self.terms.ignored), None
        event.started, event.within = self._now(), _within.get()
        given, event.arguments = event.arguments, without_keys(event.arguments)
        with self._lock:
            if not self._late:
                self.heard.trace.steps.append(event)
            if record:
                arguments = map_texts(given, blank) if blank else given
                name = digest([event.name, arguments, event.within])
                origin = step_digest(function, step.owner)
                if files := self.terms.files:  # It may read them, by whatever name.
                    origin = digest([origin, *(file.digest for file in files)])
                self._begin(event, name, origin)
                found = self._find(event, name)
                if found and step.markers.at_hand(found.steps[0].result):
                    self._restore(event, found)
                else:  # If it was found, it runs again to make the files of its result.
                    event.reused = False
        if record and not found and self.terms.replay:
            raise CallError(self._miss(event, f"the step {event.name}").message)
        token = _within.set((*event.within, event.key) if record else event.within)
        stepping = _in_step.set(True)
        try:
            yield step
        except BaseException as error:
            event.error = f"{type(error).__name__}: {error}".removesuffix(": ")
            raise
        finally:
            _within.reset(token)
            _in_step.reset(stepping)
            event.seconds = event.seconds or round(self._now() - event.started, 4)
        if record and self.terms.replay:
            event.reused = True
        elif record and not (step.reused or self.heard.error or self._late):
            self._keep(event, inside(self.heard.trace, event.key))

    def process_started(self, *, own_code: bool) -> None:
        self.heard.handed_on = True
        self.heard.forked |= own_code

    def refuse(self, message: str, *, fatal: bool = False) -> Refusal:
        if not self.heard.error:
            self.heard.error, self.heard.fatal = message, fatal
        return Refusal(message)

    def _now(self) -> float:
        return round(time.perf_counter() - self._started + self.heard.skipped, 4)

    def _begin(self, event: Event, name: str, origin: str) -> int:
        """Equal requests are told apart by their order, so that each gets a reply of its own."""
        if failed := self._failed.get(name):
            number, attempt = heapq.heappop(failed)
            calls = self.heard.trace.calls
            calls[:] = [call for call in calls if id(call) != attempt or call.cost != 0]
        else:
            number = self._asked[name] = self._asked.get(name, -1) + 1
        event.key = digest([name, self.terms.caller, self.terms.repeat, number])
        event.started, event.origin, event.within = self._now(), origin, _within.get()
        return number

    def _find(self, event: Event, name: str) -> Trace | None:
        terms, known = self.terms, self.terms.known.get(event.key)
        first = known and (known.steps or known.calls)[0]
        if terms.replay:  # A replay has no server, so only a step's origin counts.
            return known if first and (isinstance(event, ModelCall) or first.origin == event.origin) else None
        series = digest([name, event.origin]) if terms.repeated else ""
        if first and first.origin == event.origin and _is_whole(first):
            kept: Kept | None = Kept(known or Trace(), "" if first.reused else min(terms.resumed))
        elif terms.reuse or terms.resumed:
            kept = self._cache.get(event.key + event.origin, series, kind=Kept)
            kept = kept if kept and (terms.reuse or kept.run in terms.resumed) else None
        else:
            kept = None
            if series:
                self._cache.start_afresh(series)
        if kept:
            self.heard.resumed |= kept.run in terms.resumed
            event.reused = kept.run not in terms.resumed
        return kept.trace if kept else None

    def _take_over(self, event: Event, stored: Event) -> None:
        """The clock moves on as if it had taken its time. Those that first ran side by side share that time."""
        overlap = max(self._reused_until - stored.started, 0.0)
        event.started, event.seconds = round(max(event.started - overlap, 0.0), 4), stored.seconds
        self.heard.skipped += max(stored.seconds - overlap, 0.0)
        self._reused_until = max(self._reused_until, stored.started + stored.seconds)
        event.reused, event.error, event.secrets = (
            event.reused or self.terms.replay,
            stored.error,
            stored.secrets,
        )
        self.heard.secrets.update(stored.secrets)

    def _answer(self, sent: _Sent, stored: ModelCall) -> Decision:
        call = sent.call
        self._take_over(call, stored)
        call.served_model, call.reply, call.response = stored.served_model, stored.reply, stored.response
        call.usage, call.cost = stored.usage, stored.cost
        if call.error:
            heapq.heappush(self._failed.setdefault(sent.name, []), (sent.number, id(call)))
        return stored.response

    def _restore(self, event: StepCall, stored: Trace) -> None:
        """The calls and steps inside it do not happen again, but they stay in the trace."""
        first, *steps = stored.steps
        self._take_over(event, first)
        free, event.result, event.reused = event.reused, first.result, True

        def moved(inner: Any) -> Any:
            within = (*event.within, *inner.within[inner.within.index(event.key) :])
            started = round(inner.started - first.started + event.started, 4)
            return replace(inner, started=started, within=within, reused=free)

        self.heard.trace.calls += map(moved, stored.calls)
        self.heard.trace.steps += map(moved, steps)

    def _miss(self, event: ModelCall | StepCall, what: str) -> Refusal:
        from vibenb.engine.capture.misses import explain

        event.error = "no recording"
        if isinstance(event, ModelCall):
            event.usage, event.cost = Usage(), 0.0
        used = {each.key for each in (*self.heard.trace.calls, *self.heard.trace.steps)}
        return self.refuse(explain(event, what, self.terms.known, used))

    def _stop(self, call: ModelCall, message: str) -> Refusal:
        call.error, call.usage, call.cost = "not sent", Usage(), 0.0
        return self.refuse(message, fatal=True)

    def _admit(self, request: HttpRequest, sent: _Sent, ask: "Ask") -> Decision | Future[Decision]:
        """Hold a call until it fits under the cap."""
        budget, prices, call = self._budget, self.terms.prices, sent.call
        assert budget.cap is not None
        if prices.cost(ask.endpoint, call.model, Usage()) is None:
            if not self.terms.reports_cost:
                return self._stop(call, estimate.cannot_hold(budget.cap, call.model))
            self.heard.unpriced = call.model or str(request)
        account, quote = f"{ask.endpoint} {call.model}", estimate.quote(prices, ask, captured=True)
        # Code that blocks its loop, or has a stream open, may be all that keeps the calls in flight from ending.
        streaming = any(each.call and each.call.streamed for each in list(self._sent))
        decision: Future[Decision] = Future()
        call.error, call.usage, call.cost = "not sent", Usage(), 0.0

        def decide(granted: Future[float]) -> None:
            wanted, error = decision.set_running_or_notify_cancel(), granted.exception()
            answer: Decision = None
            if error:
                answer = self._stop(call, str(error))
            elif self._late or not wanted:
                budget.settle(account, quote, granted.result(), 0.0)
                answer = Refusal("The sample that made this call has ended.")
            else:
                call.started, sent.hold = self._now(), (account, ask, quote, granted.result())
                call.error, call.usage, call.cost = "", None, None
                self._sent[request] = sent
            if wanted:
                decision.set_result(answer)

        budget.request(account, quote, can_wait=not (streaming or request.blocked_loop)).add_done_callback(
            decide
        )
        return decision.result() if decision.done() else decision


def _is_whole(event: Event) -> bool:
    partial = isinstance(event, ModelCall) and event.response is not None and event.response.partial
    return not (event.error or event.secrets or partial)
