"""The stored runs, of the project or of one case, with what each concluded at the time."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from vibenb.actions.names import cases_named, pick, unknown
from vibenb.actions.runs import stored_runs
from vibenb.engine.results import Cost, worst
from vibenb.store import history, ids
from vibenb.store.history import Status
from vibenb.store.records import Header
from vibenb.store.root import Store


class ListedRun(Struct, frozen=True):
    header: Header
    suites: list[str]
    counts: Counter[Status]
    """Cases by status. Empty for a run that drew no verdicts: one that was imported, cut short or a shard."""
    seconds: float
    cost: float | None
    case: str = ""
    unsettled: int = 0
    """The errors in `counts` that only needed more samples."""
    dropped: bool = False
    problems: int = 0
    verdict: Status | None = None
    """Where a gate or a known failure sets it apart from the worst case."""

    @property
    def status(self) -> Status | None:
        """A run can be red though each of its cases passed."""
        beyond = Counter[Status]({"regressed": int(self.dropped), "error": self.problems})
        return worst((Counter([self.verdict]) if self.verdict else self.counts) + beyond)


def list_runs(stores: Sequence[Store], suite: str | None, case: str | None, limit: int) -> list[ListedRun]:
    """The latest `limit`, oldest first."""
    headers = list(stored_runs.headers(stores))
    if suite is not None and headers:
        suite = pick(suite, [each for header in headers for each in header.suites], "stored run of suite")
        headers = [header for header in headers if suite in header.suites]
    if case is None:
        return [_whole(stores, header, suite) for header in headers[:limit]][::-1]
    seen: dict[str, None] = {}
    found = list(itertools.islice(_of_case(stores, headers, suite, case, seen), limit))
    if not found and seen:
        whole_id = pick(case, list(seen), "stored run of case")
        found = list(itertools.islice(_of_case(stores, headers, suite, whole_id, seen), limit))
    if not found and headers:
        raise unknown(case, list(seen), "stored run of case")
    return found[::-1]


def _whole(stores: Sequence[Store], header: Header, suite: str | None) -> ListedRun:
    names = header.suites if suite is None else [suite]
    if summaries := [found for store in stores if (found := history.summary_of(store, header.id))]:
        parts = [part for summary in summaries for part in summary.suites if part.id in names]
        counts = sum((Counter(part.cases) for part in parts), Counter[Status]())
        verdicts = Counter(part.verdict or worst(part.cases) or "error" for part in parts)
        return ListedRun(
            header,
            names,
            counts,
            summaries[0].seconds,
            Cost.of(part.cost for part in parts).total,
            unsettled=sum(part.unsettled_cases for part in parts),
            dropped=any(part.regressed for part in parts),
            problems=summaries[0].problems,
            verdict=worst(verdicts) if any(part.verdict for part in parts) else None,
        )
    run = stored_runs.read(stores, header.id)
    run.suites = [part for part in run.suites if part.id in names]
    return ListedRun(header, names, Counter(), run.end.seconds if run.end else 0.0, run.cost.total)


def _of_case(
    stores: Sequence[Store], headers: list[Header], suite: str | None, case: str, seen: dict[str, None]
) -> Iterator[ListedRun]:
    for header in headers:
        for part in (each for each in stored_runs.read(stores, header.id).suites if suite in (None, each.id)):
            answered = [(part.id, each.id, each) for each in part.cases if each.samples]
            seen |= dict.fromkeys(name for _, name, _ in answered)
            for each in cases_named(case, answered, exact=True):
                points = [
                    (point.status, place in details.unsettled)
                    for summary, details in stored_runs.summarised(part.store, header.id)
                    if (summary.id, summary.variant) == (part.id, part.info.variant)
                    for place, point in enumerate(details.cases)
                    if ids.hidden(point.id) == ids.hidden(each.id)
                ]
                counts, unsettled = Counter(status for status, _ in points), sum(u for _, u in points)
                yield ListedRun(
                    header, [part.id], counts, each.seconds, part.cost_of(each).total, each.id, unsettled
                )
