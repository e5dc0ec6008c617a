"""Answers that need not be paid for again: from an unfinished run, a recording or the cache."""

import functools
from collections.abc import Sequence
from pathlib import Path

from vibenb.engine import traces
from vibenb.engine.capture.terms import Terms, blanking, by_key
from vibenb.engine.currency import origin_of, with_key_order, written_part
from vibenb.engine.functions import remembered
from vibenb.engine.planning.plan import Ask, Plan
from vibenb.engine.results import RunResult
from vibenb.engine.sources import data_was_edited
from vibenb.errors import SuiteError
from vibenb.providers.base import Endpoint
from vibenb.providers.headers import extras_of
from vibenb.store import runs
from vibenb.store.cache import Cache
from vibenb.store.case_records import Recording
from vibenb.store.conversations import unfolded
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import Answer, Call, Sample, Source, Trace
from vibenb.values import Json, digest


class AnswerCache:
    def __init__(
        self, plan: Plan, *, reuse: bool, replay: bool, unfinished: Sequence[RunResult] = (), run_id: str = ""
    ) -> None:
        self.replay, self.run_id = replay, run_id
        self.cache = Cache(plan.store)
        self._plan, self._reuse = plan, reuse
        self._addresses: dict[Endpoint, str] = {}
        self._series: dict[str, str] = {}
        """By key, a name for all the repeats of that request. Old repeats must not dilute fresh ones."""
        self._recording = functools.lru_cache(plan.resolved.concurrency)(
            RecordFolder(plan.store, Recording, plan.info.id).read
        )
        self._resumed = frozenset(run.id for run in unfinished)
        self._unfinished: dict[tuple[str, str, str], tuple[Path, int]] = {}
        self._traced: dict[tuple[str, int], list[tuple[Path, int]]] = {}
        """By case and repeat, the lines of the unfinished runs. Their captured calls outlive an error or an edit."""
        for suite in (suite for run in reversed(unfinished) for suite in run.suites):
            if (suite.id, suite.info.variant) == (plan.info.id, plan.info.variant):
                edited = data_was_edited(plan, suite)
                for call in suite.calls():
                    case_id, place = suite.cases[call.case].id, (suite.path, call.at)
                    self._traced.setdefault((case_id, call.repeat), []).append(place)
                    by_code = isinstance(call, Sample) if plan.resolved.function else call.is_tool
                    if call.answer.can_be_judged and not (edited and by_code):
                        self._unfinished[case_id, call.key, call.origin] = place
        self.ignored = tuple(plan.definition.spec.ignore_in_requests)
        try:
            blanking(self.ignored)
        except SuiteError as error:
            raise SuiteError(f"{plan.definition.where('ignore_in_requests')}: {error}") from None

    def terms(self, line: Call, caller: str, *, fresh: bool = False) -> Terms:
        """For code whose own calls are reused. `caller` is empty for the suite's function."""
        plan, case_id = self._plan, self._plan.cases[line.case].id
        if self.ignored:  # What a rule hides may be all that tells two cases apart.
            caller += self.name_function_call(line.case, 0)[0]
        terms = Terms(plan.store, plan.prices, line.repeat, caller, self.ignored, replay=self.replay)
        terms.repeated, terms.files = plan.info.runs != 1, plan.cases[line.case].files
        if self.replay:
            recording, _ = self._recording(case_id)
            variants = recording.traces if recording else {}
            own_last = sorted(variants, key=plan.info.variant.__eq__)
            terms.known = by_key(
                [
                    unfolded(trace)
                    for variant in own_last
                    for name, trace in variants[variant].items()
                    if name.partition(",")[0] == traces.sample_name(line.repeat)
                ]
            )
        elif not fresh:
            terms.reuse, terms.resumed = self._reuse, self._resumed
            bodies = (runs.read_call(*at).answer.body for at in self._traced.get((case_id, line.repeat), ()))
            terms.known = by_key([body.trace for body in bodies if body and body.trace])
        return terms

    def name_ask(self, ask: Ask, repeat: int, attempt: int = 0) -> tuple[str, str]:
        """The key and origin of a model call. A replay has no server, and so no address."""
        plan, endpoint = self._plan, ask.endpoint
        if endpoint not in self._addresses:
            self._addresses[endpoint] = "" if self.replay else digest(plan.pool.address(endpoint))
        extras = extras_of(endpoint)
        key = digest([endpoint.provider, ask.request, repeat, attempt, *extras])
        origin = origin_of(
            with_key_order(plan.written_origin(endpoint), ask.request), self._addresses[endpoint]
        )
        if plan.info.runs != 1:
            self._series[key] = digest([endpoint.provider, ask.request, origin, *extras])
        return key, origin

    def name_function_call(self, index: int, repeat: int) -> tuple[str, str]:
        case, info, target = self._plan.cases[index], self._plan.infos[index], self._plan.info.target
        variables: Json = self._plan.scrubber.value(remembered(case.variables)) if case.variables else None
        files = [file.digest for file in case.files]
        key = digest([target.function, case.id, info.input, info.turns, variables, repeat, *files])
        return key, origin_of(target.code)

    def may_have(self, *, model: bool) -> bool:
        return self.replay or bool(self._unfinished) or (model and self._reuse)

    def has(self, case_id: str, key: str, origin: str, *, model: bool) -> bool:
        """Whether this call will be free."""
        if self.replay or (case_id, key, origin) in self._unfinished:
            return True
        return model and self._reuse and self.cache.has(key + origin, self._series.get(key, ""))

    def find(
        self, case_id: str, key: str, origin: str, *, model: bool, function: bool = False
    ) -> tuple[Answer, Source] | None:
        """A `function` runs again, on stored replies. Only a resumed answer that rests on none is taken whole."""
        series = self._series.pop(key, "")
        if self._unfinished and (place := self._unfinished.get((case_id, key, origin))):
            call = runs.read_call(*place)
            if not (function and call.answer.body and by_key([call.answer.body.trace or Trace()])):
                return call.answer, call.source if call.reused else "resume"
        if self.replay and not function:
            recording, _ = self._recording(case_id)
            answer = recording.find(key, written_part(origin)) if recording else None
            return (answer, "replay") if answer else None
        if model and self._reuse and (answer := self.cache.get(key + origin, series, kind=Answer)):
            return answer, "cache"
        if series and not (self._reuse or self._unfinished):
            self.cache.start_afresh(series)
        return None
