"""Finding the run that holds each case's latest plain answer."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Final

from vibenb.actions.runs.stored_runs import readable_headers
from vibenb.engine.reopen import read_run
from vibenb.engine.results import RunResult, SuiteResult
from vibenb.errors import StoreError
from vibenb.store import runs
from vibenb.store.records import Header
from vibenb.store.root import Store
from vibenb.values import digest

_NARROWING: Final = ("cases", "tag", "sweep", "shard")
_TRIES: Final = 3
"""Runs of one selection to look through for a case that gave no answer; it may never have given one."""

ReadRun = Callable[[str], RunResult | None]
Answered = tuple[Header, SuiteResult]
"""A run, and its part cut down to the cases whose latest plain answer it holds."""


class StoredRuns:
    """One store's run files, each read once however many suites it speaks of."""

    def __init__(self, store: Store, problems: list[str]) -> None:
        self._store, self._problems = store, problems
        self._read = functools.cache(self._read_run)
        self.headers = list(readable_headers(store, problems))
        self.plain: dict[str, list[Header]] = {}
        """By suite, newest first."""
        for header in self.headers:
            for suite in () if header.experiment else header.suites:
                self.plain.setdefault(suite, []).append(header)

    def latest_answers(self, suite: str) -> list[Answered]:
        return list(_latest_answers(suite, self.plain.get(suite, []), self._read))

    def _read_run(self, run_id: str) -> RunResult | None:
        try:
            return read_run(self._store, runs.path_of(self._store, run_id))
        except StoreError as error:
            self._problems.append(str(error))
            return None


def _latest_answers(suite: str, headers: Sequence[Header], read: ReadRun) -> Iterator[Answered]:
    """`headers` are the suite's plain runs, newest first. A run that can hold nothing newer is not read."""
    taken: set[str] = set()
    current: set[str] | None = None
    tries: dict[str, int] = {}
    for header in headers:
        selection = digest({key: value for key, value in header.selection.items() if key in _NARROWING})
        if tries.get(selection, 0) >= _TRIES or (run := read(header.id)) is None:
            continue
        for part in (each for each in run.suites if each.id == suite):
            asked = [c for c in part.cases if c.id not in taken and (current is None or c.id in current)]
            answered = [case for case in asked if any(each.answer.can_be_judged for each in case.samples)]
            taken.update(case.id for case in answered)
            yield header, dataclasses.replace(part, cases=answered)
            if header.door != "import":
                tries[selection] = _TRIES if len(answered) == len(asked) else tries.get(selection, 0) + 1
            if current is None and not part.info.filtered:
                current = {case.id for case in part.cases}
        if current is not None and current <= taken:
            return
