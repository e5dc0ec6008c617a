"""The text that a case gives to each `{{name}}` in its checks. The checks fill it in when they judge."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from vibenb.errors import SuiteError
from vibenb.spec import templates
from vibenb.spec.checks import Check


def names_in(checks: Iterable[Check]) -> set[str]:
    return {name for check in checks for name in templates.variables(check.templates())}


class Placeholders:
    def __init__(self, *, strict: bool) -> None:
        """`strict` refuses a variable in single braces."""
        self._strict = strict
        self._read: dict[int, tuple[Check, list[str], dict[str, str]]] = {}
        """By a check's id: the check, the names that it fills, and the advice for those that it would not."""

    def wanted(self, checks: Iterable[Check]) -> bool:
        """Whether any of them has a name in braces. Raises SuiteError for a template that cannot be filled."""
        found = False
        for check in checks:
            _, names, slips = self._read.get(id(check)) or self._study(check)
            found = found or bool(names or slips)
        return found

    def texts(
        self, checks: Iterable[Check], values: Mapping[str, Any], text_of: Callable[[str], str]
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
                check.check_variable(name, templates.value_of(name, values))
        return texts

    def _study(self, check: Check) -> tuple[Check, list[str], dict[str, str]]:
        texts = check.templates()
        templates.refuse_foreign(texts, f"the {check.type} check")
        templates.refuse_file(texts, f"the {check.type} check", urls_too=False)
        self._read[id(check)] = check, list(templates.names(texts)), check.slips(self._strict)
        return self._read[id(check)]
