"""Trying one case, which a function's suite need not list."""

from collections.abc import Mapping

from vibenb.actions.run.options import Selection
from vibenb.actions.runs.one_case import CaseView
from vibenb.engine.results import RunResult
from vibenb.store import files
from vibenb.values import Json


def selection(case: str, variables: Mapping[str, Json], *, judges: bool = True) -> Selection:
    return Selection(variables=dict(variables), cases=(case,), unlisted=True, skip_judges=not judges)


def view_of(run: RunResult) -> CaseView | None:
    """None if the run was stopped before it came to the case."""
    return next((CaseView(run, suite, case) for suite in run.suites for case in suite.cases), None)


def exit_code(run: RunResult, *, judged: bool = True) -> int:
    """As for any run, except that having no golden yet is how every case starts."""
    checks = run.check_counts
    if run.interrupted:
        return run.exit_code
    if judged and (checks["failed"] or checks["regressed"] or any(suite.regressed for suite in run.suites)):
        return 1
    return min((problem.exit_code for problem in run.problems), default=3 if checks["error"] else 0)


def siblings(view: CaseView) -> int:
    """How many other goldens the case's suite has."""
    own = files.file_name(view.case.id)
    return sum(name != own for name in view.answers.references.goldens.names())
