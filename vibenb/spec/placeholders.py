"""The text that a case gives to each `{{name}}` in its checks. The checks fill it in when they judge."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from vibenb.errors import SuiteError
from vibenb.spec import templates
from vibenb.spec.checks import CheckSpec, JsonSchemaSpec, templates_of


def names_in(checks: Iterable[CheckSpec]) -> set[str]:
    return {name for check in checks for name in templates.names(templates_of(check))}


class Placeholders:
    def __init__(self, *, strict: bool) -> None:
        """`strict` refuses a variable in single braces."""
        self._strict = strict
        self._read: dict[int, tuple[CheckSpec, list[str], dict[str, str]]] = {}
        """By a check's id: the check, the names that it fills, and the advice for those that it would not."""

    def wanted(self, checks: Iterable[CheckSpec]) -> bool:
        """Whether any of them has a name in braces. Raises SuiteError for a template that cannot be filled."""
        found = False
        for check in checks:
            _, names, slips = self._read.get(id(check)) or self._study(check)
            found = found or bool(names or slips)
        return found

    def texts(
        self, checks: Iterable[CheckSpec], values: Mapping[str, Any], text_of: Callable[[str], str]
    ) -> dict[str, str]:
        """For checks that `wanted` has seen. Raises SuiteError where a check would be left with nothing to check."""
        texts = {}
        for check in checks:
            _, names, slips = self._read[id(check)]
            for name in slips.keys() & values.keys():
                raise SuiteError(f"the {check.type} check has {slips[name]}")
            for name in names:
                texts[name] = text_of(name).strip()
                if not texts[name]:
                    raise SuiteError(
                        f"{{{{{name}}}}} is empty in this case, so the {check.type} check would check nothing. "
                        "Fill it in, or give the check only to the cases that have it."
                    )
                if check.type == "not_contains" and _is_several(values[name]):
                    raise SuiteError(
                        f"{{{{{name}}}}} holds several values, and not_contains looks for one text. "
                        "Write a check for each, or a `custom` check."
                    )
        return texts

    def _study(self, check: CheckSpec) -> tuple[CheckSpec, list[str], dict[str, str]]:
        texts, slips = templates_of(check), {}
        templates.refuse_foreign(texts, f"the {check.type} check")
        templates.refuse_file(texts, f"the {check.type} check", urls_too=False)
        if isinstance(check, JsonSchemaSpec):
            slips = {
                name: f"{{{{{name}}}}} in its schema, where nothing is filled. Use a `custom` check."
                for name in templates.names(check.schema_)
            }
        elif self._strict and check.type != "regex":
            slips = {
                name: f"{{{name}}}, which is no template, yet this case has a value for it. "
                f"To fill it in, write {{{{{name}}}}}; to look for it as it is, put it in a variable."
                for name in templates.in_single_braces(texts)
            }
        self._read[id(check)] = check, list(templates.names(texts)), slips
        return self._read[id(check)]


def _is_several(value: Any) -> bool:
    if isinstance(value, str):  # A table's cell holds a list as JSON.
        return value.startswith('["') and value.endswith('"]')
    return isinstance(value, Collection) and not isinstance(value, bytes)
