"""A `jsonschema` validator that refuses misspelt keywords, fetches nothing and cannot hang on a pattern."""

import functools
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, Final
from urllib.parse import quote

import vibenb.light_jsonschema  # noqa: F401
from vibenb.lazy_re import lazy

# isort: split
import jsonschema
from jsonschema import ValidationError
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from vibenb.checks import patterns
from vibenb.diffing.equality import preview
from vibenb.diffing.paths import Item, format_path
from vibenb.diffing.tolerance import exact, is_number
from vibenb.errors import SuiteError
from vibenb.values import Json, own_copy
from vibenb.wording import clip, suggest

_ONE: Final = (
    "items", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "propertyNames",
    "unevaluatedProperties", "not", "if", "then", "else", "allOf", "anyOf", "oneOf", "prefixItems",
)  # fmt: skip
_BY_NAME: Final = (
    "properties", "patternProperties", "dependencies", "dependentSchemas", "$defs", "definitions",
)  # fmt: skip
_IN_PLACE: Final = ("not", "if", "then", "else", "allOf", "anyOf", "oneOf")
"""Their schemas apply to the same value, not to a part of it."""
_NOTES: Final = (
    "$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$comment", "$defs",
    "definitions", "title", "description", "default", "examples", "example", "deprecated", "readOnly",
    "writeOnly", "nullable", "discriminator", "then", "else", "minContains", "maxContains",
    "exclusiveMinimum", "exclusiveMaximum", "contentEncoding", "contentMediaType", "contentSchema",
)  # fmt: skip
_ONLY_A_TYPE: Final = frozenset(("type", "title", "description", "default"))
_SHOWN: Final = 3
_TYPE_HINTS: Final = lazy(
    r"u?int\d+|float|double|decimal|byte|binary|password|base64(url)?|(file-|directory-)?path|uuid\d|color"
    r"|name-email|multi-host-uri|ipv(4|6|any)(address|interface|network)|json-string|fraction|phone|x-.*"
)
"""Formats that OpenAPI and pydantic write to describe a type. They are notes, like `description`."""
_DURATION: Final = r"[+-]?P(?=.)(#W|(#Y)?(#M)?(#D)?(T(?=.)(#H)?(#M)?(#S)?)?)".replace(
    "#", "[0-9]+([.,][0-9]+)?"
)
"""ISO 8601. jsonschema checks it only with isoduration installed, which it would then load for every schema."""


def _is_iri(uri_format: str, value: Json) -> bool:
    """An IRI is a URI that may hold any letter."""
    encoded = re.sub(r"[^\x00-\x7f]+", lambda found: quote(found[0]), value) if type(value) is str else value
    return _FORMATS.conforms(encoded, uri_format)


_FORMATS: Final = jsonschema.FormatChecker(())
_FORMATS.checkers = dict(jsonschema.Draft202012Validator.FORMAT_CHECKER.checkers)
_FORMATS.checks("duration")(lambda value: type(value) is not str or bool(re.fullmatch(_DURATION, value)))
_FORMATS.checks("iri")(functools.partial(_is_iri, "uri"))
_FORMATS.checks("iri-reference")(functools.partial(_is_iri, "uri-reference"))


class Validator:
    def __init__(self, schema: dict[str, Json]) -> None:
        """Raises SuiteError for a schema that is not valid."""
        schema = own_copy(schema)
        parts = list(_subschemas(schema))
        draft = _draft(schema, parts)
        for part in parts:
            _prepare(part, [*draft.VALIDATORS, *_NOTES])
        try:
            draft.check_schema(schema, format_checker=None)
        except jsonschema.SchemaError as error:
            raise SuiteError(f"the JSON schema is not valid at {_problem(error)}") from None
        if all(
            any(name in part for part in parts) for name in ("patternProperties", "unevaluatedProperties")
        ):
            raise SuiteError("beside patternProperties, use additionalProperties for unevaluatedProperties")
        _check_references(schema, draft.META_SCHEMA["$schema"])
        keywords = _KEYWORDS | {"properties": functools.partial(_properties, draft.VALIDATORS["properties"])}
        extended = jsonschema.validators.extend(draft, keywords)  # type: ignore[no-untyped-call]
        self._validator = extended(schema, registry=Registry(), format_checker=_FORMATS)

    def problems(self, value: Json) -> str:
        """Why the value is invalid, in one line; empty if it is valid. Raises TimeoutError."""
        errors = list(islice(self._validator.iter_errors(value), _SHOWN + 1))
        return "; ".join(map(_problem, errors[:_SHOWN])) + ("; and more" if len(errors) > _SHOWN else "")


def _problem(error: ValidationError | jsonschema.SchemaError) -> str:
    path = format_path(Item(step) if isinstance(step, int) else step for step in error.absolute_path)
    message = error.message.replace(repr(error.instance), preview(error.instance, 40), 1)
    return f"{clip(path, 80)}: {clip(message, 140)}"


def _draft(schema: dict[str, Json], parts: list[dict[str, Json]]) -> Any:
    """With no `$schema`, the newest draft, unless the schema is written in the forms that it dropped."""
    old = any(type(p.get("items")) is list or "dependencies" in p or "additionalItems" in p for p in parts)
    default = jsonschema.Draft7Validator if old else jsonschema.Draft202012Validator
    return jsonschema.validators.validator_for({"$schema": str(schema.get("$schema"))}, default)


def _subschemas(schema: Json) -> Iterator[dict[str, Json]]:
    if type(schema) is list:
        for each in schema:
            yield from _subschemas(each)
    elif type(schema) is dict:
        yield schema
        for keyword, value in schema.items():
            if keyword in _ONE:
                yield from _subschemas(value)
            elif keyword in _BY_NAME and type(value) is dict:
                yield from _subschemas(list(value.values()))


def _prepare(part: dict[str, Json], known: list[str]) -> None:
    for keyword in part:
        if keyword not in known and not keyword.startswith("x-"):
            hint = suggest(keyword, known, "A field belongs under `properties`.", quote="")
            raise SuiteError(f"the JSON schema has the unknown keyword {keyword!r}. {hint}")
    name = part.get("format")
    if type(name) is str and name not in _FORMATS.checkers and not _TYPE_HINTS.fullmatch(name):
        hint = suggest(name, _FORMATS.checkers, "Use `pattern`, or remove it.", quote="")
        raise SuiteError(f"the JSON schema has the format {name!r}, which nothing checks. {hint}")
    by_pattern = part.get("patternProperties")
    for pattern in (part.get("pattern"), *(by_pattern if type(by_pattern) is dict else ())):
        if type(pattern) is str:
            patterns.compiled(pattern)
    part.pop("$schema", None)  # It would switch a `$ref` back to the stock validator.
    if "type" in part:  # In YAML, `type: null` is not the text "null".
        names = part["type"] if type(part["type"]) is list else [part["type"]]
        names = ["null" if name is None else name for name in names]
        names += ["null"] if part.get("nullable") is True and "null" not in names else []
        part["type"] = names[0] if len(names) == 1 else names


def _check_references(schema: dict[str, Json], draft: str) -> None:
    """Each `$ref` must lead to a part of the schema, and not in a circle, which any value would pass."""

    def follow(part: Json, resolver: Any, above: tuple[int, ...]) -> None:
        if id(part) in above:
            raise SuiteError("the schema's $ref leads back to itself without end; break the loop")
        if type(part) is dict and "$ref" in part:
            target = resolver.lookup(part["$ref"])
            follow(target.contents, target.resolver, (*above, id(part)))
        children = [part.get(name) for name in _IN_PLACE] if type(part) is dict else part
        for child in children if type(children) is list else ():
            follow(child, resolver, (*above, id(part)))

    def visit(resource: Any, resolver: Any) -> None:
        try:
            follow(resource.contents, resolver, ())
        except Unresolvable as error:
            reference = resource.contents.get("$ref", error.ref)
            raise SuiteError(
                f"the JSON schema's $ref {reference} points to nothing in it, and nothing is fetched. "
                "Put that schema under $defs"
            ) from None
        for child in resource.subresources():
            visit(child, resolver.in_subresource(child))

    root = specification_with(draft).create_resource(schema)
    visit(root, Registry().resolver_with_root(root))


def _pattern(validator: Any, pattern: str, value: Json, schema: Json) -> Iterator[ValidationError]:
    if type(value) is str and not patterns.found(pattern, value):
        yield ValidationError(f"{value!r} does not match /{pattern}/")


def _properties(usual: Any, validator: Any, wanted: Json, value: Json, schema: Json) -> Any:
    """Most fields state only a type. Descending into one that has it would be most of the work."""
    if type(value) is not dict:
        return None
    rest = {
        name: child
        for name, child in wanted.items()
        if not (
            name in value
            and type(child) is dict
            and child.keys() <= _ONLY_A_TYPE
            and type(child.get("type")) is str
            and validator.is_type(value[name], child["type"])
        )
    }
    return usual(validator, rest, value, schema) if rest else None


def _pattern_properties(validator: Any, wanted: Json, value: Json, schema: Json) -> Iterator[ValidationError]:
    for name in value if type(value) is dict else ():
        for pattern, child in wanted.items():
            if patterns.found(pattern, name):
                yield from validator.descend(value[name], child, path=name)


def _additional(validator: Any, wanted: Json, value: Json, schema: Json) -> Iterator[ValidationError]:
    for name in value if type(value) is dict else ():
        by_pattern = (patterns.found(pattern, name) for pattern in schema.get("patternProperties", ()))
        if name in schema.get("properties", ()) or any(by_pattern):
            continue
        if wanted is False:
            yield ValidationError(f"the key {preview(name)} is not allowed")
        else:
            yield from validator.descend(value[name], wanted, path=name)


def _multiple_of(validator: Any, unit: float, value: Json, schema: Json) -> Iterator[ValidationError]:
    """In floats, 0.07 is not a multiple of 0.01."""
    if is_number(value) and exact(value) % exact(unit):
        yield ValidationError(f"{value!r} is not a multiple of {unit}")


_KEYWORDS: Final = {
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional,
    "multipleOf": _multiple_of,
}
