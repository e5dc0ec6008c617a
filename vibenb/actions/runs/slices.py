"""Reading a stored run a slice of its cases at a time, so that one of any size fits in memory."""

import functools
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from vibenb import progress
from vibenb.engine.currency import Currency
from vibenb.engine.reopen import Foreseen, all_lines, read_cases, read_run, rejudge
from vibenb.engine.results import RunResult, SampleResult, SuiteResult
from vibenb.store import runs
from vibenb.store.records import SuiteInfo
from vibenb.store.root import Store

_SLICE: Final = 2**21
_SAMPLE: Final = 2000
"""About how many bytes of memory a slice may take, and a sample does."""
_ADAPTIVE_RUNS: Final = 20


@dataclass(eq=False)
class SlicedSuite(SuiteResult):
    """Its `cases` stay empty. It holds only where their lines are."""

    size: int = 0
    """How many cases it has."""
    firsts: list[int] = field(default_factory=list)
    """The number of each slice's first case."""
    edges: "list[array[int]]" = field(default_factory=list)
    """For each slice, where the stretches of its lines start and end, in turn."""

    @functools.cached_property
    def currency(self) -> Currency:
        return Currency(self)

    def judged_slices(self) -> Iterator[SuiteResult]:
        """Each is held to today's goldens and rules, but not to the baseline."""
        for some in self._read():
            self.judge(some)
            yield some

    def judge(self, some: SuiteResult, known: dict[str, Foreseen] | None = None) -> None:
        """A slice; with `known`, only those cases of it. Progress is the caller's to report, for the whole."""
        cases = None if known is None else [case for case in some.cases if case.id in known]
        with progress.reported_to(lambda *_: None):
            rejudge(some, cases, known, self.currency)

    def samples(self) -> Iterator[SampleResult]:
        return (sample for some in self._read() for sample in some.samples())

    def _read(self) -> Iterator[SuiteResult]:
        for first, edges in zip(self.firsts, self.edges, strict=True):
            some = SuiteResult(self.info, self.store, self.path)
            some.header = self.header
            read_cases(some, zip(edges[::2], edges[1::2], strict=True), first)
            yield some


def read_sliced(store: Store, path: Path) -> RunResult:
    """As `read_run`, but each suite is a `SlicedSuite`."""
    runs.read_header(path)  # It has the better words for a file that is missing, or of a newer format.
    suites: dict[int, SlicedSuite] = {}
    room: dict[int, int] = defaultdict(int)
    others: list[runs.Span] = []
    with all_lines(path):
        for owner, (start, end) in runs.read_owners(path):
            if owner.line == "case":
                suite = suites[owner.part]
                if room[owner.part] <= 0:
                    room[owner.part] = _SLICE
                    suite.firsts.append(suite.size)
                    suite.edges.append(array("Q"))
                room[owner.part] -= end - start + _SAMPLE * _runs(suite.info)
                suite.size += 1
                edges = suite.edges[-1]
            elif owner.case is not None:
                suite = suites[owner.part]
                edges = suite.edges[bisect_right(suite.firsts, owner.case) - 1]
            else:
                others.append((start, end))
                if owner.line == "suite":
                    suites[owner.part] = SlicedSuite(
                        read_run(store, path, others[-1:]).suites[0].info, store, path
                    )
                continue
            if edges and edges[-1] == start:
                edges[-1] = end
            else:
                edges.extend((start, end))
    run = read_run(store, path, others)
    for whole in run.suites:
        suites[whole.info.part].info = whole.info  # Later lines have added to it.
    run.suites = [*suites.values()]
    return run


def _runs(suite: SuiteInfo) -> int:
    return suite.max_runs or _ADAPTIVE_RUNS if suite.runs == "auto" else suite.runs
