"""What was edited between the approval of a suite's baseline and a run."""

import contextlib

from vibenb.actions.history.log import SuiteRun
from vibenb.actions.history.trend import of_cases, of_target
from vibenb.engine import summary
from vibenb.engine.results import SuiteResult
from vibenb.errors import StoreError
from vibenb.memory import bulk
from vibenb.store import files, history
from vibenb.store.history import Summary


@bulk()
def since_baseline(suite: SuiteResult) -> tuple[list[str], float | None]:
    """The edits in words, and what an answer cost then. Neither is known if history has lost the approval."""
    if (old := _approval(suite)) is None:
        return [], None
    if suite.info.approving and old.run.approves == suite.header.id:
        return [], old.suite.answer_cost
    new = SuiteRun(old.run, summary.summarise(suite, suite.header.format, approval=False), 0, "")
    return [edit.text for edit in (*of_target(old, new), *of_cases(old, new))], old.suite.answer_cost


def _approval(suite: SuiteResult) -> SuiteRun | None:
    """The latest that fits the baseline, since another may have been written to a file of its own."""
    approved = {(record.target, record.prompt) for record in suite.baseline.values()}
    for path in reversed(history.paths_in(history.folders(suite.store))):
        with contextlib.suppress(StoreError):
            run = files.read_head(path, Summary)
            for place, part in enumerate(run.suites if run and run.approves else ()):
                if run and part.id == suite.id and (part.target, part.prompt) in approved:
                    return SuiteRun(run, part, place, path)
    return None
