"""The one runner: takes a suite's samples, a bounded number at a time, and has each judged."""

import asyncio
from collections.abc import Iterator

import msgspec

from vibenb.checks.base import CallingCheck, GoldenCheck, LocalCheck, Subject
from vibenb.engine.budget import Budget
from vibenb.engine.caller import Caller, SampleServices
from vibenb.engine.earlier import Earlier
from vibenb.engine.plan import Plan
from vibenb.engine.references import NO_REFERENCE
from vibenb.engine.results import SuiteResult
from vibenb.engine.tasks import together
from vibenb.engine.verdicts import NO_GOLDEN, samples_wanted
from vibenb.errors import CallError
from vibenb.outcome import PASSED, Outcome
from vibenb.store.records import Judged
from vibenb.store.runs import Writer
from vibenb.values import ABSENT, Json, to_json


class Runner:
    """It does not care which loop it is on, and stops when its task is cancelled."""

    def __init__(
        self,
        plan: Plan,
        suite: SuiteResult,
        earlier: Earlier,
        budget: Budget,
        writer: Writer,
    ) -> None:
        self._plan, self._suite, self._writer = plan, suite, writer
        self._caller = Caller(plan, earlier, budget, writer)
        suite.judge_calls = self._caller.judge_calls

    async def run(self, *, follow_up: bool) -> None:
        """Sample in rounds. A fixed number of runs is one round; `runs: auto` follows up on suspects."""
        suite = self._suite
        try:
            while True:
                wanted = samples_wanted(suite)
                rounds = [
                    range(len(case.samples), count) for case, count in zip(suite.cases, wanted, strict=True)
                ]
                size = sum(map(len, rounds))
                if not size:
                    return
                suite.planned = suite.done + size
                await self._take(
                    ((index, repeat) for index, each in enumerate(rounds) for repeat in each), size
                )
                if not follow_up or self._caller.halted:
                    return
        finally:
            await self._plan.aclose()

    async def _take(self, jobs: Iterator[tuple[int, int]], size: int) -> None:
        async def work() -> None:
            for index, repeat in jobs:
                await self._sample(index, repeat)
                # The user's function may have swallowed the cancellation.
                if (task := asyncio.current_task()) and task.cancelling():
                    return
                # A reused answer awaits nothing, and would starve progress and Interrupt.
                await asyncio.sleep(0)

        await together([work() for _ in range(min(size, self._plan.resolved.concurrency))])

    async def _sample(self, index: int, repeat: int) -> None:
        case = self._suite.cases[index]
        line, output, raw = await self._caller.sample(index, repeat)
        sample = case.add(line)
        if line.answer.can_be_judged:
            sample.judged = sample.current = await self._judge(index, repeat, output, raw)
            self._writer.add(sample.judged)
        self._suite.done += 1

    async def _judge(self, index: int, repeat: int, output: Json, raw: Json) -> Judged:
        plan, case = self._plan, self._suite.cases[index]
        reference = NO_REFERENCE
        if plan.reads_golden(case.info):
            reference = plan.references.of(case.info)
            case.hold_to(reference, plan.references.rules_digest(case.id))
        subject = reference.subject(output, plan.references.rules(case.id), plan.info.target)
        outcomes = []
        for number in case.info.checks:
            check = plan.checks[number]
            if check.needs_golden and reference.value is ABSENT:
                outcome = NO_GOLDEN
            elif isinstance(check, LocalCheck):
                # A check that an answer leaks no secret has to see the secret. A golden never holds one.
                unmasked = raw is not output and not isinstance(check, GoldenCheck)
                outcome = check.judge(Subject(raw, subject.golden, subject.rules) if unmasked else subject)
            else:
                assert isinstance(check, CallingCheck)
                try:
                    outcome = await check.judge(
                        subject, plan.judged_case(index), SampleServices(self._caller, index, repeat)
                    )
                except CallError as error:
                    outcome = Outcome(None, f"Judge error: {error}", raw=error.traceback)
            outcomes.append(outcome if outcome is PASSED or outcome is NO_GOLDEN else self._scrubbed(outcome))
        return Judged(
            part=plan.info.part,
            case=index,
            repeat=repeat,
            outcomes=outcomes,
            golden=reference.digest,
            rules=case.rules_digest,
        )

    def _scrubbed(self, outcome: Outcome) -> Outcome:
        texts = [outcome.detail, outcome.reasoning, outcome.raw, outcome.metadata]
        detail, reasoning, raw, metadata = self._plan.scrubber.value(to_json(texts))
        return msgspec.structs.replace(
            outcome, detail=detail, reasoning=reasoning, raw=raw, metadata=metadata
        )
