"""Regression testing for prompts and LLM pipelines, in the Jupyter notebook.

PYTEST_DONT_REWRITE: pytest would warn where this package is imported before its plugin is loaded.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vibenb.actions.goldens.approve import Approval as Approval
    from vibenb.actions.goldens.editing import Edited as Edited
    from vibenb.actions.goldens.labels import JudgeRates as JudgeRates
    from vibenb.api.diffs import diff as diff
    from vibenb.api.diffs import merge as merge
    from vibenb.api.history import History as History
    from vibenb.api.history import history as history
    from vibenb.api.run import Run as Run
    from vibenb.api.run import open_run as open_run
    from vibenb.api.suite import Suite as Suite
    from vibenb.diffing import Diff as Diff
    from vibenb.diffing import Difference as Difference
    from vibenb.diffing import Group as Group
    from vibenb.engine.functions import Context as Context
    from vibenb.errors import VibenbError as VibenbError
    from vibenb.notebook.display import Compared as Compared
    from vibenb.outcome import Counts as Counts
    from vibenb.store.case_records import Label as Label
    from vibenb.tracing.steps import step as step

_HOMES = {
    "Approval": "actions.goldens.approve",
    "Compared": "notebook.display",
    "Context": "engine.functions",
    "Counts": "outcome",
    "Diff": "diffing",
    "Difference": "diffing",
    "Edited": "actions.goldens.editing",
    "Group": "diffing",
    "History": "api.history",
    "JudgeRates": "actions.goldens.labels",
    "Label": "store.case_records",
    "Run": "api.run",
    "Suite": "api.suite",
    "VibenbError": "errors",
    "diff": "api.diffs",
    "history": "api.history",
    "merge": "api.diffs",
    "open_run": "api.run",
    "step": "tracing.steps",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Names load on first use, so that the CLI imports only what its command needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'vibenb' has no attribute {name!r}")
    return getattr(importlib.import_module(f"vibenb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext vibenb` calls."""
    from vibenb.api.run import Run
    from vibenb.notebook.magic import register

    register(shell, Run)
