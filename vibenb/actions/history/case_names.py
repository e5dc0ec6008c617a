"""Summaries hold made ids as digests. This finds the readable ids again, where this machine has them."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence

from vibenb.actions.project.project import Project
from vibenb.errors import StoreError
from vibenb.store import ids, runs
from vibenb.store.records import CaseInfo, SuiteInfo
from vibenb.store.root import Store

_DIGEST = re.compile("case-[0-9a-f]{12}")
"""What `ids.hidden` gives."""


class CaseNames(dict[str, str]):
    """One name for each case of a suite, by its stored id. A source is read only when the earlier ones fall short."""

    def __init__(self, sources: Iterator[Iterable[str]]) -> None:
        self._sources = sources

    def __missing__(self, stored: str) -> str:
        while (
            _DIGEST.fullmatch(stored)
            and stored not in self
            and (known := next(self._sources, None)) is not None
        ):
            self.update({ids.hidden(name): name for name in known if not _DIGEST.fullmatch(name)})
        return self.setdefault(stored, stored)


def in_run_files(stores: Sequence[Store], suite: str, editions: Iterable[list[str]]) -> Iterator[list[str]]:
    """Each of `editions` lists runs that had the same cases, so one file of each is enough."""
    kept = {run_id: store for store in stores for run_id in runs.list_ids(store)}
    for run_ids in editions:
        if run_id := next(filter(kept.__contains__, run_ids), None):
            with contextlib.suppress(StoreError):
                yield list(_cases_of(kept[run_id], run_id, suite))


def in_saved_suite(stores: Sequence[Store], suite: str) -> Iterator[list[str]]:
    from vibenb.spec.resolve import case_ids

    for store in stores:
        yield from (case_ids(each) or [] for each in Project(store.root).survey[0] if each.id == suite)


def _cases_of(store: Store, run_id: str, suite: str) -> Iterator[str]:
    """A part's cases follow its first line, so the answers need not be read."""
    found = False
    for line in runs.read_lines(runs.path_of(store, run_id)):
        if not found:
            found = isinstance(line, SuiteInfo) and line.id == suite
        elif isinstance(line, CaseInfo):
            yield line.id
        else:
            return
