"""What blessing, merging and adding a rule share: one undoable write, then fresh verdicts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from vibenb.actions.review_queue import note_verdicts
from vibenb.engine.references import Reference
from vibenb.engine.reopen import refresh, rejudge
from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.errors import ConflictError
from vibenb.memory import bulk
from vibenb.store import files, journal
from vibenb.store.goldens import Golden
from vibenb.store.journal import Step
from vibenb.store.shelf import Shelf
from vibenb.values import Json
from vibenb.wording import count, listed


@dataclass(frozen=True)
class NewGolden:
    suite: SuiteResult
    case: CaseResult
    value: Json
    replaces: Reference


@dataclass(frozen=True)
class Skipped:
    suite: SuiteResult
    case: CaseResult
    reason: str
    """It follows the case's name: `has no majority answer`."""


@dataclass
class Edited:
    written: list[NewGolden] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    """What to undo: one for each store that changed."""

    def __repr__(self) -> str:
        """A notebook prints this, and each entry leads to the whole run."""
        skipped = listed(f"{each.case.id} {each.reason}" for each in self.skipped)
        written = f"{count(len(self.written), 'golden')} written"
        return f"<{written}; skipped: {skipped}>" if skipped else f"<{written}>"


def require_unchanged(
    suite: SuiteResult, case: CaseResult, reference: Reference, shown: str | None = None
) -> None:
    """`shown` is the stamp that a view had; by default, that of the case's verdict."""
    if reference.stamp != (case.stamp if shown is None else shown):
        rejudge(suite, [case])
        raise ConflictError(
            f"The golden of {suite.id}/{case.id} changed on disk after it was shown, so nothing was written. "
            "Look at the case again."
        )


def write_goldens(run: RunResult, description: str, goldens: Sequence[NewGolden]) -> list[Step]:
    steps: list[Step] = []
    for store in dict.fromkeys(new.suite.store for new in goldens):
        here = [new for new in goldens if new.suite.store == store]
        shelves = {suite: Shelf(store, Golden, suite) for suite in {new.suite.id for new in here}}
        edits = [shelves[new.suite.id].put(_record(run, new), new.replaces.stamp) for new in here]
        try:
            if step := journal.commit(store, description, sorted(shelves), edits, steps):
                steps.append(step)
        finally:
            touched = {(new.suite.id, new.case.id) for new in here}
            for suite in run.suites:
                if suite.id in shelves:
                    _rejudge(run, suite, [case for case in suite.cases if (suite.id, case.id) in touched])
    return steps


@bulk()
def judge_again(run: RunResult, paths: Collection[str]) -> None:
    """After these files have changed. A rule or a baseline bears on every case, a golden on one."""
    changed, left = set(paths), set(paths)
    for suite in run.suites:
        path_of = Shelf(suite.store, Golden, suite.id).path
        cases = [case for case in suite.cases if path_of(case.id) in changed]
        left.difference_update(path_of(case.id) for case in cases)
        _rejudge(run, suite, cases)
    if left:
        refresh(run)


def _rejudge(run: RunResult, suite: SuiteResult, cases: list[CaseResult]) -> None:
    rejudge(suite, cases)
    note_verdicts(run.header, suite, cases)


def _record(run: RunResult, new: NewGolden) -> Golden:
    source = None if run.header.door == "import" else new.case.info.own  # It never saw the case's data.
    return Golden(
        format=files.FORMAT,
        suite=new.suite.id,
        case=new.case.id,
        source=source,
        listed=new.case.info.listed,
        output=new.value,
    )
