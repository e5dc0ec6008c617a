"""What a check is written with, and the built-in checks. `spec.checks` finds each by its `type`."""

from collections.abc import Mapping
from typing import Any, TypeVar

from vibenb.checks.base import CallingCheck, GoldenCheck, LocalCheck, Services, Subject
from vibenb.checks.model_check import ModelCheck
from vibenb.errors import SuiteError
from vibenb.options import Text
from vibenb.outcome import Outcome
from vibenb.spec.checks import Check, Lookup, find
from vibenb.values import Json

__all__ = [
    "CallingCheck",
    "Check",
    "GoldenCheck",
    "LocalCheck",
    "ModelCheck",
    "Outcome",
    "Services",
    "Subject",
    "Text",
]

_Kind = TypeVar("_Kind", bound=Check)


def build(written: _Kind, lookup: Lookup, diff_schema: Any = None) -> _Kind:
    """A copy that is ready to judge. Raises SuiteError for anything wrong with the options."""
    if written.least_score is not None and not written.scored:
        raise SuiteError(f"{written.type} gives no score, so its `min` has no effect. Remove it")
    check = written.model_copy()
    check.prepare(lookup, diff_schema)
    return check


def restore(options: Mapping[str, Json], diff_schema: Json = None) -> LocalCheck | None:
    """The check whose `options()` these are; None if it needs a model, the user's code or a missing plugin.

    Options do not hold the dialect of another tool's check, so that comes back as our own.
    """
    try:
        kind = find(options["type"])
    except SuiteError:
        return None
    return kind.restored(options, diff_schema) if issubclass(kind, LocalCheck) else None
