"""Answers that need not be paid for again: from an unfinished run, a recording or the cache."""

import functools
import time
from collections.abc import Sequence
from pathlib import Path

from vibenb.engine.currency import origin_of, with_key_order, written_part
from vibenb.engine.plan import Ask, Plan
from vibenb.engine.results import RunResult
from vibenb.providers.base import Endpoint
from vibenb.store import runs
from vibenb.store.cache import Cache
from vibenb.store.case_records import Recording
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import Answer, Source
from vibenb.values import Json, digest, to_json


class AnswerCache:
    def __init__(
        self, plan: Plan, *, reuse: bool, replay: bool, unfinished: Sequence[RunResult] = ()
    ) -> None:
        self.replay = replay
        self.cache = Cache(plan.store)
        self._plan, self._reuse = plan, reuse
        self._addresses: dict[Endpoint, str] = {}
        self._series: dict[str, str] = {}
        """By key, a name for all the repeats of that request. Old repeats must not dilute fresh ones."""
        self._started = time.time()
        self._recording = functools.lru_cache(plan.resolved.concurrency)(
            RecordFolder(plan.store, Recording, plan.info.id).read
        )
        self._unfinished: dict[tuple[str, str, str], tuple[Path, int]] = {
            (suite.cases[call.case].id, call.key, call.origin): (suite.path, call.at)
            for run in unfinished
            for suite in run.suites
            if (suite.id, suite.info.variant) == (plan.info.id, plan.info.variant)
            for call in suite.calls()
            if call.answer.can_be_judged
        }

    def name_ask(self, ask: Ask, repeat: int, attempt: int = 0) -> tuple[str, str]:
        """The key and origin of a model call. A replay has no server, and so no address."""
        plan, endpoint = self._plan, ask.endpoint
        if endpoint not in self._addresses:
            self._addresses[endpoint] = "" if self.replay else digest(plan.pool.address(endpoint))
        key = digest([endpoint.provider, ask.request, repeat, attempt])
        origin = origin_of(
            with_key_order(plan.written_origin(endpoint), ask.request), self._addresses[endpoint]
        )
        if plan.info.runs != 1:
            self._series[key] = digest([endpoint.provider, ask.request, origin])
        return key, origin

    def name_function_call(self, index: int, repeat: int) -> tuple[str, str]:
        case, info, target = self._plan.cases[index], self._plan.infos[index], self._plan.info.target
        variables: Json = self._plan.scrubber.value(to_json(case.variables)) if case.variables else None
        return digest([target.function, case.id, info.input, info.turns, variables, repeat]), origin_of(
            target.code
        )

    def may_have(self, *, model: bool) -> bool:
        return self.replay or bool(self._unfinished) or (model and self._reuse)

    def has(self, case_id: str, key: str, origin: str, *, model: bool) -> bool:
        """Whether this call will be free."""
        if self.replay or (case_id, key, origin) in self._unfinished:
            return True
        return model and self._reuse and self.cache.has(key + origin, self._series.get(key, ""))

    def find(self, case_id: str, key: str, origin: str, *, model: bool) -> tuple[Answer, Source] | None:
        series = self._series.pop(key, "")
        if self._unfinished and (place := self._unfinished.get((case_id, key, origin))):
            call = runs.read_call(*place)
            return call.answer, call.source if call.reused else "resume"
        if self.replay:
            recording, _ = self._recording(case_id)
            answer = recording.find(key, written_part(origin)) if recording else None
            return (answer, "replay") if answer else None
        if model and self._reuse and (answer := self.cache.get(key + origin, series)):
            return answer, "cache"
        if series and not (self._reuse or self._unfinished):
            self.cache.start_afresh(series, self._started)
        return None
