"""What the side panel shows of a project."""

import os
from typing import Final

from msgspec.structs import replace

from vibenb.actions.status import PastRun, SuiteStatus, overview
from vibenb.engine.results import STATUSES
from vibenb.memory import bulk
from vibenb.notebook.server.root import Root
from vibenb.reports.phrases import tally
from vibenb.values import Json

_QUEUED: Final = 100
"""Of each suite. The rest are counted, and the review pages through them."""


def panel(root: Root, path: str) -> Json:
    project = root.project(path)
    stores = [root.name(store.root) for store in project.stores]
    revision = root.revision(stores)  # First, so that a change made meanwhile is not missed.
    with bulk():
        found = overview(project, list_cases=False)  # Their files may be large, or lie outside the root.
    files = {each.id: root.name(each.file) for each in project.survey[0] if each.file}
    return {
        "name": project.folder.name,
        "stores": stores,
        "revision": revision,
        "suites": [
            _suite(each)
            | {"file": files.get(each.id, ""), "store": root.name(project.store_of(each.id).root)}
            for each in found.suites
        ],
        "problems": [each.replace(f"{root.folder}{os.sep}", "") for each in found.problems],
    }


def _suite(suite: SuiteStatus) -> dict[str, Json]:
    return {
        "id": suite.id,
        "last": suite.last and _run(replace(suite.last, counts=suite.counts)),
        "trend": [_run(each) for each in suite.trend],
        "goldens": suite.goldens,
        "waiting": len(suite.queue),
        "queue": suite.queue[:_QUEUED],
    }


def _run(run: PastRun) -> Json:
    worst = next((status for status in STATUSES if run.counts.get(status)), "error")
    return {
        "id": run.id,
        "started": run.started,
        "status": "regressed" if run.regressed and worst != "failed" else worst,
        "tally": tally(run.counts) + " selected" * run.filtered + ", down as a whole" * run.regressed,
        "passed": run.counts.get("passed", 0) / (sum(run.counts.values()) or 1),
    }
