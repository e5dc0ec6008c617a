"""The one runner: takes a suite's samples, a bounded number at a time, and has each judged."""

import asyncio
import itertools
import sys
from collections.abc import Callable, Iterator

from vibenb.checks.base import LocalCheck
from vibenb.engine.answer_cache import AnswerCache
from vibenb.engine.budget import Budget
from vibenb.engine.caller import Caller
from vibenb.engine.judging import judge
from vibenb.engine.planning.plan import Plan
from vibenb.engine.results import SuiteResult
from vibenb.engine.tasks import together
from vibenb.engine.verdicts import samples_wanted
from vibenb.store.runs import Writer


class Runner:
    """It does not care which loop it is on, and stops when its task is cancelled."""

    def __init__(
        self, plan: Plan, suite: SuiteResult, answers: AnswerCache, budget: Budget, writer: Writer
    ) -> None:
        self._plan, self._suite, self._writer = plan, suite, writer
        self._caller = Caller(plan, answers, budget, writer)
        suite.judge_calls = self._caller.judge_calls

    async def run(self, *, follow_up: bool, affordable: Callable[[], int] = lambda: sys.maxsize) -> None:
        """Sample in rounds. A fixed number of runs is one round; `runs: auto` follows up on suspects.

        `affordable` says how many more samples may be started. The first round was admitted as a whole.
        """
        suite = self._suite
        try:
            while True:
                wanted = samples_wanted(suite)
                rounds = [
                    range(len(case.samples), count) for case, count in zip(suite.cases, wanted, strict=True)
                ]
                size = sum(map(len, rounds))
                if size and suite.done:
                    size = min(size, affordable())
                if not size:
                    return
                suite.planned = suite.done + size
                jobs = ((index, repeat) for index, each in enumerate(rounds) for repeat in each)
                await self._take(itertools.islice(jobs, size), size)
                if not follow_up or self._caller.halted:
                    return
        finally:
            await self._plan.aclose()

    async def _take(self, jobs: Iterator[tuple[int, int]], size: int) -> None:
        ticks = 0

        def tick() -> None:
            nonlocal ticks
            ticks += 1
            if ticks == 1:
                for check in self._plan.checks:
                    if isinstance(check, LocalCheck):
                        check.warm_up()

        async def work() -> None:
            task = asyncio.current_task()
            for index, repeat in jobs:
                began = ticks
                await self._sample(index, repeat)
                if task and task.cancelling():  # The user's function may have swallowed the cancellation.
                    return
                # A reused answer awaits nothing, and would starve progress and Interrupt. After a quick call too
                # this pays, as the next requests then go out together. After a slow one it would only delay them.
                if ticks == began:
                    await asyncio.sleep(0)

        await together([work() for _ in range(min(size, self._plan.resolved.concurrency))], tick)

    async def _sample(self, index: int, repeat: int) -> None:
        case = self._suite.cases[index]
        line, output = await self._caller.sample(index, repeat)
        sample = case.add(line)
        if line.answer.can_be_judged:
            sample.judged = sample.current = await judge(self._caller, self._suite, case, sample, output)
            self._writer.add(sample.judged)
        self._suite.done += 1
