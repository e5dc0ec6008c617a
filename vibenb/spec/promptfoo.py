"""The special columns of promptfoo's test CSVs. What cannot be honoured is refused, never dropped."""

import csv
import re
from typing import Any

from vibenb.errors import SuiteError
from vibenb.spec import templates

_ASSERTION = re.compile(r"(not-)?([a-z][a-z0-9-]*)(\([\d.]+\))?(?::(.*))?", re.DOTALL)
_LACKING = {
    "javascript", "fn", "eval", "python", "ruby", "webhook", "similar", "levenshtein", "bleu", "gleu",
    "meteor", "cost", "latency", "perplexity", "factuality", "classifier", "moderation", "guardrails", "pi",
    "is-xml", "is-sql", "is-html", "is-refusal", "is-valid-openai-tools-call", "is-valid-function-call",
    "is-valid-openai-function-call", "contains-xml", "contains-sql", "contains-html", "answer-relevance",
    "context-faithfulness", "context-recall", "context-relevance", "file", "package",
}  # fmt: skip
_SUPPORTED = (
    "equals, contains, icontains, their -all, -any and not- forms, starts-with, regex, is-json, "
    "contains-json and llm-rubric"
)


def apply(column: str, cell: str, case: dict[str, Any]) -> None:
    """Add what a filled `__` column says to the case's `expect`, `tags`, `expected` or `description`."""
    kind, _, key = column.partition(":")
    if re.fullmatch(r"__expected\d*", column):
        case["expect"] = [*case.get("expect", ()), *_checks(cell, case)]
    elif column == "__description":
        case["description"] = cell
    elif kind in ("__metadata", "__metric"):
        name = key.removesuffix("[]") or kind[2:]
        values = re.split(r"(?<!\\),", cell) if key.endswith("[]") else [cell]
        tags = [f"{name}:{value.strip()}".replace("\\,", ",") for value in values if value.strip()]
        case["tags"] = [*case.get("tags", ()), *tags]
    elif column == "__threshold":
        _threshold(cell, case)
    elif column in ("__prefix", "__suffix"):
        raise SuiteError(
            f"`{column}` is not supported. Rename the column, and use it in the suite's `input` template."
        )
    else:
        raise SuiteError(
            f"the column `{column}` is not supported. Remove it, or rename it to make it a variable."
        )


def _threshold(cell: str, case: dict[str, Any]) -> None:
    """Here every check must pass. Where the row has none, its threshold decides nothing and becomes a tag."""
    count = len(case.get("expect", ()))
    if not count:
        case["tags"] = [*case.get("tags", ()), f"threshold:{cell}"]
    elif (
        not re.fullmatch(r"\d*[.,]?\d+", cell) or not (count - 1) / count < float(cell.replace(",", ".")) <= 1
    ):
        raise SuiteError(f"`__threshold` is {cell}, but here every check must pass. Clear the cell.")


def _checks(cell: str, case: dict[str, Any]) -> list[dict[str, Any]]:
    if any(name in case["variables"] for name in templates.names(cell)):
        raise SuiteError(f"`{cell}` uses a variable, but cells are never templates. Write the value out.")
    match = _ASSERTION.fullmatch(cell)
    if match is None:
        return _equals(cell, case)
    negated, kind, threshold, value = match.groups()
    checks = None if threshold else _translate(kind, bool(negated), value and value.strip(), case)
    if checks is not None:
        return checks
    is_assertion = (negated or "-" in kind or kind in ("regex", "equals")) if value is not None else False
    if threshold or is_assertion or (kind in _LACKING and (value is not None or "-" in kind)):
        raise SuiteError(
            f"the assertion `{cell[:60]}` has no equivalent here. "
            f"Use a `custom` check, or one of {_SUPPORTED}."
        )
    return _equals(cell, case)


def _translate(
    kind: str, negated: bool, value: str | None, case: dict[str, Any]
) -> list[dict[str, Any]] | None:
    if value and value.startswith("file://"):
        raise SuiteError(f"`{value}` names a file, which is not supported. Put its content in the cell.")
    if kind in ("is-json", "contains-json"):
        if negated or value:
            raise SuiteError(f"only a bare `{kind}` is supported. Use a `json_schema` check.")
        whole = [{"type": "regex", "value": r"^\s*[\[{][\s\S]*[\]}]\s*$"}] if kind == "is-json" else []
        return [{"type": "json_schema", "schema": {}}, *whole]
    if value is None:
        return None
    if contains := re.fullmatch(r"(i?)contains(-all|-any)?", kind):
        options = {"case_sensitive": not contains[1]}
        texts = [value]
        if contains[2]:
            texts = [
                text.strip() for text in next(csv.reader([value], skipinitialspace=True)) if text.strip()
            ] or [""]
        if contains[2] == "-any" and not negated:
            pattern = "|".join(re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text) for text in texts)
            return [{"type": "regex", "value": pattern, **options}]
        if contains[2] == "-all" and negated:
            return None
        return [
            {"type": "not_contains" if negated else "contains", "value": text, **options} for text in texts
        ]
    if negated:
        return None
    if kind in ("starts-with", "regex"):
        return [{"type": kind.replace("-", "_"), "value": value}]
    if kind in ("llm-rubric", "grade"):
        return [{"type": "llm_judge", "criteria": value}]
    return _equals(value, case) if kind == "equals" else None


def _equals(value: str, case: dict[str, Any]) -> list[dict[str, Any]]:
    if case.setdefault("expected", value) != value:
        raise SuiteError("the row expects two different outputs. Keep one.")
    return [{"type": "exact_match"}]
