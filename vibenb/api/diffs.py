"""`diff` and `merge` for any value that a function may return."""

from collections.abc import Iterable

from vibenb import diffing
from vibenb.errors import UsageError
from vibenb.marks import comparable, marked_json, unmarked
from vibenb.memory import bulk
from vibenb.values import Json


def diff(
    golden: object,
    output: object,
    schema: object = None,
    rules: diffing.Rules | None = None,
    *,
    ignore_order: bool = False,
) -> diffing.Diff:
    """Compare two values field by field. `schema` is `{"sections": [...]}` or a pydantic model.

    >>> vibenb.diff({"total": 10}, {"total": 12}).differences[0].path
    'total'
    """
    sides = comparable(marked_json(golden), marked_json(output), labels=hasattr(golden, "iloc"))
    with bulk():
        return diffing.diff(*sides, schema, rules, ignore_order=ignore_order, decided=_no_decider)


def _no_decider(golden: str, output: str) -> None:
    raise UsageError("`same_meaning` needs a model, so it works only in a suite. Use a `golden` check there.")


def merge(golden: object, differences: Iterable[diffing.Difference]) -> Json:
    """The golden with these differences taken. Any subset of one diff may be given, in any order.

    >>> golden = {"total": 10, "tax": 1}
    >>> vibenb.merge(golden, vibenb.diff(golden, {"total": 12, "tax": 2}).differences[:1])
    {'total': 12, 'tax': 1}
    """
    return unmarked(diffing.merge(marked_json(golden), differences))
