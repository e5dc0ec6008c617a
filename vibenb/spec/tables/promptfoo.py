"""promptfoo's tests: the special columns of its CSVs, and `assert`. What cannot be honoured is refused."""

import csv
import re
from collections.abc import Collection
from typing import Any

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.options import expected_output, typed
from vibenb.spec import templates
from vibenb.spec.checks import built_in
from vibenb.values import as_text, to_json

DIALECT = "__dialect"
"""In a check that is made here, the key of the dialect that it is given once it is validated."""
FIND = {"is-json": "whole", "contains-json": "objects"}
"""For each assertion about JSON, the `find` of the `json_schema` check that means the same."""

_ASSERTION = lazy(r"(not-)?([a-z][a-z0-9-]*)(\([\d.]+\))?(?::(.*))?", re.DOTALL)
_TYPES = (
    r"equals|i?contains(-all|-any)?|starts-with|regex|llm-rubric|(is|contains)-(json|xml|sql|html)|is-refusal"
    r"|is-valid-(openai-)?(function|tools)-call|javascript|python|ruby|webhook|similar|levenshtein|bleu|gleu"
    r"|meteor|rouge-[nls]|cost|latency|perplexity(-score)?|factuality|classifier|moderation|guardrails|pi"
    r"|g-eval|model-graded-(closedqa|factuality)|(answer|conversation)-relevance|finish-reason|word-count"
    r"|context-(faithfulness|recall|relevance)|tool-call-f1|skill-used|search-rubric|select-best|max-score"
    r"|trace-(error-spans|span-count|span-duration)|trajectory"
)
_PREFIXES = ("fn:", "eval:", "grade:", "file://")
_SUPPORTED = (
    "equals, contains, icontains, their -all, -any and not- forms, starts-with, regex, is-json, "
    "contains-json and llm-rubric"
)
_CHANGE_THE_TEST = ("options", "provider", "providers", "prompts", "providerOutput", "assertScoringFunction")


def is_assertion(kind: str) -> bool:
    return re.fullmatch(_TYPES, kind.removeprefix("not-")) is not None


def apply_test(case: dict[str, Any], used: Collection[str]) -> None:
    """For a row with `assert` among its variables: move what promptfoo's keys say to where it belongs.

    A key that the suite uses as a variable stays one.
    """
    variables = case["variables"]
    assertions = variables.pop("assert")
    own = {name for name in variables if name not in used}
    keys = {name: variables.pop(name) for name in ("description", "threshold") if name in own}
    for name in _CHANGE_THE_TEST:
        if name in own and to_json(variables[name]):
            raise SuiteError(f"promptfoo's `{name}` is not supported. Remove it, or rename it.")
    if "vars" in own and isinstance(variables["vars"], dict):
        variables |= variables.pop("vars")
    for assertion in assertions if isinstance(assertions, list) else [assertions]:
        case["expect"] = [*case.get("expect", ()), *_written_out(assertion, case)]
    for name, value in keys.items():
        apply(f"__{name}", as_text(to_json(value)), case)


def _written_out(assertion: Any, case: dict[str, Any]) -> list[dict[str, Any]]:
    if isinstance(assertion, str) and (match := _ASSERTION.fullmatch(assertion)) and is_assertion(match[2]):
        return _checks(assertion, case)
    if not isinstance(assertion, dict) or not isinstance(kind := assertion.get("type"), str):
        raise SuiteError("`assert` should be a list of assertions, each with a `type`. Or rename the column.")
    if not is_assertion(kind) and ("_" in kind or kind in built_in()):
        return [assertion]  # One of our own.
    for key, value in assertion.items():
        if key == "metric":
            apply("__metric", str(value), case)
        elif key not in ("type", "value") and value is not None and not (key == "weight" and typed(value)):
            raise SuiteError(f"`{key}` in the assertion `{kind}` is not supported. Remove it.")
    checks = translate(kind.removeprefix("not-"), kind.startswith("not-"), assertion.get("value"), case)
    if checks is None:
        raise _no_equivalent(kind)
    return checks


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


def in_cell(cell: str) -> tuple[str, bool, str | None, str | None] | None:
    """The type of a cell's assertion, whether it is negated, its threshold and its value.

    As in promptfoo, a cell that does not start with the name of an assertion is the expected text: None.
    """
    match = _ASSERTION.fullmatch(cell)
    if match is None or not (is_assertion(match[2]) or cell.startswith(_PREFIXES)):
        return None
    negated, kind, threshold, value = match.groups()
    return kind, bool(negated), threshold and threshold[1:-1], value and value.strip()


def _checks(cell: str, case: dict[str, Any]) -> list[dict[str, Any]]:
    if (found := in_cell(cell)) is None:
        return _equals(cell, case)
    kind, negated, threshold, value = found
    checks = None if threshold else translate(kind, negated, value, case)
    if checks is None:
        raise _no_equivalent(cell, " If it is the expected text, put `equals:` before it.")
    return checks


def _no_equivalent(assertion: str, advice: str = "") -> SuiteError:
    return SuiteError(
        f"the assertion `{assertion[:60]}` has no equivalent here. "
        f"Use a `custom` check, or one of {_SUPPORTED}.{advice}"
    )


def translate(kind: str, negated: bool, value: Any, case: dict[str, Any]) -> list[dict[str, Any]] | None:
    templates.refuse_file(value, f"the value of `{kind}`")
    if kind in FIND:
        if negated or (value and not isinstance(value, dict)):
            raise SuiteError(f"this form of `{kind}` is not supported. Use a `json_schema` check.")
        return [{"type": "json_schema", "schema": value or {}, DIALECT: kind}]
    if value is None:
        return None
    if contains := re.fullmatch(r"(i?)contains(-all|-any)?", kind):
        options = {"case_sensitive": not contains[1]}
        texts = several(value) if contains[2] else [value]
        if contains[2] == "-any" and not negated:
            pattern = "|".join(templates.around_names(text, escaped) for text in texts)
            return [{"type": "regex", "value": pattern, **options, DIALECT: "promptfoo"}]
        if contains[2] == "-all" and negated:
            return None
        return [
            {"type": "not_contains" if negated else "contains", "value": text, **options} for text in texts
        ]
    if negated:
        return None
    if kind == "regex":
        if name := next(templates.names(value), None):
            raise SuiteError(
                f"in promptfoo's `regex`, {{{{{name}}}}} would be a pattern, but here it is plain text. "
                "Write the pattern out, or use a `regex` check under `expect`."
            )
        return [{"type": "regex", "value": value, DIALECT: "promptfoo"}]
    if kind == "starts-with":
        return [{"type": "starts_with", "value": value}]
    if kind in ("llm-rubric", "grade"):
        return [{"type": "llm_judge", "criteria": value}]
    return _equals(value, case) if kind == "equals" else None


def several(value: Any) -> list[str]:
    if not isinstance(value, list):
        value = [text.strip() for text in next(csv.reader([as_text(to_json(value))], skipinitialspace=True))]
    texts = [text for each in value if (text := as_text(to_json(each)))]
    if len(texts) == 1 and next(templates.names(texts), None):
        raise SuiteError(f"`{texts[0]}` may stand for several texts. Write them out, or use `contains`.")
    return texts or [""]


def escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def _equals(value: Any, case: dict[str, Any]) -> list[dict[str, Any]]:
    def text_of(name: str) -> str:
        if name not in case["variables"]:
            raise SuiteError(f"{{{{{name}}}}} has no value in this row. Add a column of that name.")
        case.setdefault("read", set()).add(name)
        return as_text(to_json(case["variables"][name]))

    templates.refuse_foreign(value, "the expected output")
    value = templates.fill(value, text_of)
    if expected_output(case.setdefault("expected", value)) != expected_output(value):
        raise SuiteError("the row expects two different outputs. Keep one.")
    return [{"type": "exact_match"}]
