"""Answers that need not be paid for again: from an unfinished run, a recording or the cache."""

import functools
from collections.abc import Sequence
from pathlib import Path

from vibenb.engine.plan import Ask, Plan
from vibenb.engine.results import RunResult
from vibenb.store import runs
from vibenb.store.cache import Cache
from vibenb.store.recordings import Recording
from vibenb.store.records import Answer, Source
from vibenb.store.shelf import Shelf
from vibenb.values import Json, digest, to_json


class Earlier:
    def __init__(
        self, plan: Plan, *, reuse: bool, replay: bool, unfinished: Sequence[RunResult] = ()
    ) -> None:
        self.replay = replay
        self.cache = Cache(plan.store)
        self._plan, self._reuse = plan, reuse
        self._origins: dict[object, str] = {}
        self._recording = functools.lru_cache(plan.resolved.concurrency)(
            Shelf(plan.store, Recording, plan.info.id).read
        )
        self._unfinished: dict[tuple[str, str, str], tuple[Path, int]] = {
            (suite.cases[call.case].id, call.key, call.origin): (suite.path, call.at)
            for run in unfinished
            for suite in run.suites
            if (suite.id, suite.info.variant) == (plan.info.id, plan.info.variant)
            for call in suite.calls()
            if call.answer.state != "error"
        }

    def name_ask(self, ask: Ask, repeat: int, attempt: int = 0) -> tuple[str, str]:
        """The key and origin of a model call. A replay has no server, and so no origin."""
        if ask.endpoint not in self._origins:
            self._origins[ask.endpoint] = "" if self.replay else digest(self._plan.pool.address(ask.endpoint))
        return digest([ask.endpoint.provider, ask.request, repeat, attempt]), self._origins[ask.endpoint]

    def name_function_call(self, index: int, repeat: int) -> tuple[str, str]:
        case, info, target = self._plan.cases[index], self._plan.infos[index], self._plan.info.target
        variables: Json = self._plan.scrubber.value(to_json(case.variables)) if case.variables else None
        return digest([target.function, case.id, info.input, info.turns, variables, repeat]), target.code

    def may_have(self, *, model: bool) -> bool:
        return self.replay or bool(self._unfinished) or (model and self._reuse)

    def has(self, case_id: str, key: str, origin: str, *, model: bool) -> bool:
        """Whether this call will be free."""
        if self.replay or (case_id, key, origin) in self._unfinished:
            return True
        return model and self._reuse and self.cache.has(key + origin)

    def find(self, case_id: str, key: str, origin: str, *, model: bool) -> tuple[Answer, Source] | None:
        if self._unfinished and (place := self._unfinished.get((case_id, key, origin))):
            call = runs.read_call(*place)
            return call.answer, call.source if call.reused else "resume"
        if self.replay:
            recording, _ = self._recording(case_id)
            answer = recording.find(key) if recording else None
            return (answer, "replay") if answer else None
        if model and self._reuse and (answer := self.cache.get(key + origin)):
            return answer, "cache"
        return None
