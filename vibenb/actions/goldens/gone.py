"""Goldens whose case has left its suite."""

from collections.abc import Iterable

from vibenb.engine.results import RunResult
from vibenb.store import files, ids
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder
from vibenb.store.root import Store


def note_gone(run: RunResult) -> None:
    """Only a suite that ran whole can tell that a case has left it."""
    for suite in run.suites:
        if not suite.info.filtered:
            cases, function = (case.id for case in suite.cases), bool(suite.info.target.function)
            suite.gone = gone_goldens(suite.store, suite.id, cases, [], function=function)


def gone_goldens(
    store: Store, suite: str, cases: Iterable[str], problems: list[str], *, function: bool
) -> list[str]:
    """The ids of the goldens that belong to none of `cases`. Only those goldens are read."""
    folder = RecordFolder(store, Golden, suite)
    if not (names := folder.names()):
        return []
    listed = {files.file_name(name) for case in cases for name in (case, ids.hidden(case))}
    unlisted = folder.readable(problems, (name for name in names if name not in listed))
    return [golden.case for golden in unlisted if not (function and golden.stands_alone)]
