"""Moved."""

from collections.abc import Mapping

from vibenb.actions.run import presets
from vibenb.actions.run.options import Selection
from vibenb.actions.runs.one_case import CaseView
from vibenb.actions.runs.one_case import only_case as view_of
from vibenb.engine.results import RunResult
from vibenb.values import Json

__all__ = ["view_of"]


def selection(case: str, variables: Mapping[str, Json], *, judges: bool = True) -> Selection:
    return Selection(variables=dict(variables), cases=(case,), preset="eval" if judges else "probe")


def exit_code(run: RunResult, *, judged: bool = True) -> int:
    return presets.of(run.header).exit_code(run)


def siblings(view: CaseView) -> int:
    return view.other_goldens
