"""The trace that a failed sample is held to: that of the case's last passing sample, or its recording."""

import contextlib
import weakref
from collections.abc import Iterator
from itertools import chain
from typing import Final, NamedTuple

from vibenb.actions.runs.divergence import Divergence, first_divergence
from vibenb.engine import reopen, traces
from vibenb.engine.results import CaseResult, SampleResult, SuiteResult
from vibenb.errors import StoreError
from vibenb.store import runs
from vibenb.store.records import Trace

_RUNS, _BYTES = 50, 200_000_000
"""The search through earlier runs ends at this many, or once their files come to this much."""

_Cases = dict[str, tuple[SuiteResult, CaseResult]]
_read: Final[weakref.WeakKeyDictionary[SuiteResult, dict[str, _Cases]]] = weakref.WeakKeyDictionary()
"""The earlier runs that were opened for a suite, by id. They are kept for as long as the suite is."""


class Diverged(NamedTuple):
    against: str
    """Such as `its recording`."""
    divergence: Divergence


def diverged(suite: SuiteResult, case: CaseResult, sample: SampleResult, trace: Trace) -> Diverged | None:
    """None for a sample that neither failed nor errored, and where there is nothing to hold it to."""
    if sample.passed is not False and sample.answer.can_be_judged:
        return None
    passing, recorded = _passing(suite, case), _recorded(suite, case, sample)
    # A replay follows the recording, whatever a model has said since.
    for against, good in chain(recorded, passing) if suite.header.replay else chain(passing, recorded):
        if good.calls or good.steps:
            return Diverged(against, first_divergence(good, trace))
    return None


def _recorded(suite: SuiteResult, case: CaseResult, sample: SampleResult) -> Iterator[tuple[str, Trace]]:
    with contextlib.suppress(StoreError):
        if trace := traces.recorded(suite, case, sample.repeat):
            yield "its recording", trace


def _passing(suite: SuiteResult, case: CaseResult) -> Iterator[tuple[str, Trace]]:
    """Earlier answers are held to today's golden, so the run that was blessed counts as passing."""
    for sample in case.samples:
        if sample.passed:
            yield f"sample {sample.repeat + 1}, which passed", traces.of(suite, case, sample)
    for cases in _earlier(suite):
        if case.id in cases:
            part, same = cases[case.id]
            with contextlib.suppress(StoreError):
                reopen.rejudge(part, [same])
                if good := next((each for each in same.samples if each.passed), None):
                    yield f"its last pass, in run {part.header.id}", traces.of(part, same, good)


def _earlier(suite: SuiteResult) -> Iterator[_Cases]:
    """Newest first, of the same variant or of the plain suite. A damaged run is passed over."""
    known, room = _read.setdefault(suite, {}), _BYTES
    for run_id in [each for each in runs.list_ids(suite.store) if each < suite.header.id][:_RUNS]:
        with contextlib.suppress(StoreError, OSError):
            path = runs.path_of(suite.store, run_id)
            if run_id not in known:
                wanted = suite.id in runs.read_header(path).suites
                parts = reopen.read_run(suite.store, path).suites if wanted else []
                known[run_id] = {
                    case.id: (part, case)
                    for variant in ("", suite.info.variant)
                    for part in parts
                    if (part.id, part.info.variant) == (suite.id, variant)
                    for case in part.cases
                }
            room -= path.stat().st_size if known[run_id] else 0
        yield known.get(run_id, {})
        if room < 0:
            return
