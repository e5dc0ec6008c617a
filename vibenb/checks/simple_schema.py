"""A quick yes for the plain JSON Schemas that most suites use.

Importing `jsonschema` takes longer than a whole small run, so it is left for the schemas that this module
does not know, and for saying why a value is invalid.
"""

import operator
from collections.abc import Callable
from typing import Final

from vibenb.checks import patterns
from vibenb.diffing.equality import equal
from vibenb.diffing.tolerance import is_number
from vibenb.values import Json

Test = Callable[[Json], bool]

_NONE = type(None)
_TYPES: Final[dict[str, tuple[type, ...]]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "null": (_NONE,),
}
_BOUNDS: Final = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}
_SIZES: Final = {
    "minLength": (str, operator.ge),
    "maxLength": (str, operator.le),
    "minItems": (list, operator.ge),
    "maxItems": (list, operator.le),
}


def quick_test(schema: Json) -> Test | None:
    """True from the test means valid; False means ask `jsonschema`. None if the schema is not plain and sound."""
    if type(schema) is bool:
        return lambda value: schema
    if type(schema) is not dict:
        return None
    tests = []
    for keyword, wanted in schema.items():
        if keyword not in ("title", "description") or type(wanted) is not str:
            if (test := _keyword(keyword, wanted, schema)) is None:
                return None
            tests.append(test)
    return tests[0] if len(tests) == 1 else lambda value: all(test(value) for test in tests)


def _keyword(keyword: str, wanted: Json, schema: dict[str, Json]) -> Test | None:
    if keyword == "type":
        names = [wanted] if type(wanted) is str else wanted
        if names and _are_names(names) and _TYPES.keys() >= set(names):
            types = {kind for name in names for kind in _TYPES[name]}
            return lambda value: type(value) in types
    elif keyword == "required" and _are_names(wanted):
        required = set(wanted)
        return lambda value: type(value) is not dict or required <= value.keys()
    elif keyword == "properties" and type(wanted) is dict:
        fields = {name: test for name, child in wanted.items() if (test := quick_test(child))}
        if len(fields) == len(wanted):
            return lambda value: (
                type(value) is not dict
                or all(test(value[name]) for name, test in fields.items() if name in value)
            )
    elif keyword == "additionalProperties" and (extra := quick_test(wanted)):
        known = schema.get("properties", {})
        return lambda value: type(value) is not dict or all(extra(value[k]) for k in value if k not in known)
    elif keyword == "items" and (item := quick_test(wanted)):
        return lambda value: type(value) is not list or all(map(item, value))
    elif keyword == "enum" and type(wanted) is list and wanted:
        return lambda value: any(equal(value, choice) for choice in wanted)
    elif keyword == "pattern" and type(wanted) is str:
        patterns.compiled(wanted)
        return lambda value: type(value) is not str or patterns.found(wanted, value)
    elif keyword in _BOUNDS and is_number(wanted):
        return lambda value: not is_number(value) or _BOUNDS[keyword](value, wanted)
    elif keyword in _SIZES and type(wanted) is int and wanted >= 0:
        kind, holds = _SIZES[keyword]
        return lambda value: type(value) is not kind or holds(len(value), wanted)
    return None


def _are_names(names: Json) -> bool:
    return type(names) is list and all(type(name) is str for name in names) and len(set(names)) == len(names)
