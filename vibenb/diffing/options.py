"""The options of a rule, and what is wrong with one as written."""

import math
from collections.abc import Callable, Mapping
from typing import Final, TypeAlias

from vibenb.errors import SuiteError
from vibenb.values import Json, to_json
from vibenb.wording import suggest

Rule: TypeAlias = Mapping[str, Json]
Rules: TypeAlias = Mapping[str, Rule]

KINDS: Final = ("scalar", "keyed-array", "set", "ordered-array")


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf


_FLAG = ("true or false", lambda value: type(value) is bool)
_OPTIONS: Final[dict[str, tuple[str, Callable[[Json], bool]]]] = {
    "ignore": _FLAG,
    "kind": (f"one of {', '.join(KINDS)}", lambda value: value in KINDS),
    "key": ("the name of a field", lambda value: type(value) is str),
    "numeric_tolerance": ("a number, 0 or more", _is_amount),
    "absolute_tolerance": ("a number, 0 or more", _is_amount),
    "ignore_case": _FLAG,
    "ignore_whitespace": _FLAG,
    "max_edit_distance": ("a whole number, 0 or more", lambda value: type(value) is int and value >= 0),
    "min_similarity": ("a number from 0 to 1", lambda value: _is_amount(value) and value <= 1),
    "alternatives": ("a list of values", lambda value: isinstance(value, list | tuple)),
}


def checked_rule(rule: object, place: str) -> dict[str, Json]:
    """The options that are set. Raises SuiteError, naming `place`."""
    if not isinstance(rule, Mapping) or not rule:
        raise SuiteError(f"{place} needs a mapping of options, such as {{ignore: true}}")
    for name, value in rule.items():
        if name not in _OPTIONS:
            raise SuiteError(f"{place} has no option {name!r}. {suggest(str(name), _OPTIONS, quote='')}")
        wanted, fits = _OPTIONS[name]
        if value is not None and not fits(value):
            hint = f" {suggest(str(value), KINDS, quote='')}" if name == "kind" else ""
            raise SuiteError(f"{place}: {name} must be {wanted}, not {value!r}.{hint}")
    try:
        options = {name: to_json(value) for name, value in rule.items() if value is not None}
    except ValueError as error:
        raise SuiteError(f"{place}: {error}") from None
    if "key" in options:
        options.setdefault("kind", "keyed-array")
    elif options.get("kind") == "keyed-array":
        raise SuiteError(f"{place}: a keyed-array needs the field that names its items, such as key: id")
    return options


def combine_rules(weaker: Rules, stronger: Rules) -> dict[str, Rule]:
    """Both sets of rules. For the same path and option, `stronger` wins."""
    kept = {path: rule for path, rule in weaker.items() if path not in stronger}
    return kept | {path: {**weaker.get(path, {}), **rule} for path, rule in stronger.items()}
