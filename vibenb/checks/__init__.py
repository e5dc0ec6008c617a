"""The twelve checks: built from a suite's options, or restored from a run file. Each loads on first use."""

import functools
import pkgutil
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from vibenb.checks.base import CallingCheck, Check, GoldenCheck, LocalCheck, Services, Subject
from vibenb.errors import SuiteError
from vibenb.values import Json

if TYPE_CHECKING:
    from vibenb.spec.checks import CheckSpec

__all__ = [
    "CallingCheck",
    "Check",
    "GoldenCheck",
    "LocalCheck",
    "Services",
    "Subject",
    "build",
    "restore",
]

_COMPARISONS = {
    "golden": "golden:Golden",
    "exact_match": "golden:ExactMatch",
    "fuzzy_match": "golden:FuzzyMatch",
}
_OTHERS = {
    "contains": "text:Contains",
    "not_contains": "text:NotContains",
    "starts_with": "text:StartsWith",
    "ends_with": "text:EndsWith",
    "max_length": "text:MaxLength",
    "regex": "text:Regex",
    "json_schema": "json_schema:JsonSchema",
}
_DIALECTS = {
    ("regex", "javascript"): "text:JavaScriptRegex",
    ("max_length", "javascript"): "text:JavaScriptLength",
    ("json_schema", "is-json"): "json_schema:IsJson",
    ("json_schema", "contains-json"): "json_schema:ContainsJson",
}
_REFERENCES = {"call", "evaluator", "diff_schema"}


def build(spec: "CheckSpec", lookup: Callable[[Any], Any], diff_schema: Any = None) -> Check:
    """Raises SuiteError for anything wrong with the options. `diff_schema` is the suite's; a check's own wins."""
    if spec.type == "custom":
        from vibenb.checks.custom import Custom

        return Custom(lookup(spec.evaluator))
    # Defaults are left out, so that spelling one out, or a new option, does not change a fingerprint.
    references = _REFERENCES | ({"schema_"} if spec.type == "golden" else set())
    options = {"type": spec.type, **spec.model_dump(exclude=references, exclude_defaults=True)}
    if spec.type == "llm_judge":
        from vibenb.checks.llm_judge import LlmJudge

        scored = isinstance(spec.rubric, list) and spec.rubric
        if "threshold" in spec.model_fields_set and not (scored or hasattr(spec, "dialect")):
            raise SuiteError(
                "this judge says pass or fail, so its `threshold` has no effect. "
                "Remove it, or list the dimensions to score under `rubric`."
            )
        return LlmJudge(options, lookup(spec.call))
    if spec.type == "golden":
        diff_schema = spec.diff_schema or diff_schema
        if spec.schema_ is not None:
            options["schema"] = _plain_schema(spec.schema_, lookup)
    if spec.type in _COMPARISONS:
        return _load(_COMPARISONS[spec.type])(options, diff_schema and _plain_schema(diff_schema, lookup))
    return _load(_DIALECTS.get((spec.type, getattr(spec, "dialect", "")), _OTHERS[spec.type]))(options)


def restore(options: Mapping[str, Json], diff_schema: Json = None) -> LocalCheck | None:
    """The check whose `options()` these are; None if it needs a model or the user's code.

    Options do not hold the dialect of another tool's check, so that comes back as our own.
    """
    if options["type"] in _COMPARISONS:
        return _load(_COMPARISONS[options["type"]])(dict(options), diff_schema)
    return _load(_OTHERS[options["type"]])(dict(options)) if options["type"] in _OTHERS else None


@functools.cache
def _load(name: str) -> Callable[..., LocalCheck]:
    check: Callable[..., LocalCheck] = pkgutil.resolve_name(f"vibenb.checks.{name}")
    return check


def _plain_schema(schema: Any, lookup: Callable[[Any], Any]) -> Json:
    from vibenb.diffing import schema_from_model

    schema = lookup(schema)
    if isinstance(schema, Mapping):
        return dict(schema)
    if isinstance(schema, type) or not hasattr(schema, "sections"):
        return schema_from_model(schema)
    return schema.model_dump(exclude_defaults=True)
