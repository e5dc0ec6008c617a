"""Which version of a model answered. A vendor may change it while the name that is asked for stays the same."""

import contextlib
from collections.abc import Iterator
from typing import Final

from vibenb.engine.results import SuiteResult
from vibenb.errors import StoreError
from vibenb.store import files, history
from vibenb.wording import clip, listed

Versions = dict[str, list[str]]
"""For each model that was asked for, those that the server named in its replies."""

_SAMPLES: Final = 20
"""How many answers are read, spread evenly over the suite, for each model that its cases name."""
_RUNS: Final = 50


def versions(suite: SuiteResult) -> Versions:
    by_model: dict[str, list[int]] = {}
    for index, case in enumerate(suite.cases):
        if case.samples and case.samples[-1].answer.state != "error":
            by_model.setdefault(case.info.model.partition(":")[2], []).append(index)
    found: dict[str, set[str]] = {}
    for model, indexes in by_model.items():
        for index in indexes[:: 1 + len(indexes) // _SAMPLES]:
            body = suite.body(suite.cases[index].samples[-1])
            pairs = [(call.model, call.served_model) for call in body.trace.calls] if body.trace else []
            for asked, served in pairs or [(model or suite.info.target.model, body.served_model)]:
                if asked and served:
                    found.setdefault(asked, set()).add(clip(served, 200))
    return {asked: sorted(served) for asked, served in sorted(found.items())}


def changes(old: Versions, new: Versions) -> list[str]:
    """Such as `gpt-4o is now gpt-4o-2024-11-20, was gpt-4o-2024-08-06`."""
    return [
        f"{asked} is now {listed(added)}, was {listed(old[asked])}"
        for asked in new
        if asked in old and (added := [each for each in new[asked] if each not in old[asked]])
    ]


def notes(suite: SuiteResult) -> list[str]:
    """A sentence for each model whose version is not that of the suite's last run with it."""
    found, now = [], versions(suite)
    for earlier in _earlier(suite) if now else ():
        found += changes(earlier, now)
        if not (now := {asked: now[asked] for asked in now if asked not in earlier}):
            break
    return [f"The served model changed under the same name: {each}." for each in found]


def _earlier(suite: SuiteResult) -> Iterator[Versions]:
    """Newest first. A replay says nothing of what is served today."""
    paths = [] if suite.header.replay else history.paths_in(history.folders(suite.store))
    for path in reversed(paths[-_RUNS:]):
        with contextlib.suppress(StoreError):
            run = files.read_head(path, history.Summary)
            if run and run.id < suite.header.id and not (run.replay or run.approves):
                yield from (each.served for each in run.suites if each.id == suite.id)
