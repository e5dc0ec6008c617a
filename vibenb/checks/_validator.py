"""A JSON Schema validator that refuses misspelt keywords, fetches nothing and cannot hang on a pattern."""

import functools
import re
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, Final
from urllib.parse import quote

import jsonschema_rs

from vibenb.checks import patterns
from vibenb.diffing.equality import preview
from vibenb.diffing.paths import Item, format_path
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
_NOTES: Final = """$schema $id id $anchor $dynamicAnchor $recursiveAnchor $comment $defs definitions title description
    default examples example deprecated readOnly writeOnly nullable discriminator then else minContains
    maxContains contentEncoding contentMediaType contentSchema"""
_ALWAYS: Final = """$ref additionalProperties allOf anyOf enum exclusiveMaximum exclusiveMinimum format items maxItems
    maxLength maxProperties maximum minItems minLength minProperties minimum multipleOf not oneOf pattern
    patternProperties properties required type uniqueItems"""
_NEWER: Final = """const contains propertyNames if dependentRequired dependentSchemas unevaluatedItems
    unevaluatedProperties"""
_DRAFT_7: Final = "http://json-schema.org/draft-07/schema"
_NEWEST: Final = "https://json-schema.org/draft/2020-12/schema"
_DRAFTS: Final = {
    "http://json-schema.org/draft-04/schema": "additionalItems dependencies",
    "http://json-schema.org/draft-06/schema": "additionalItems dependencies const contains propertyNames",
    _DRAFT_7: "additionalItems dependencies const contains propertyNames if",
    "https://json-schema.org/draft/2019-09/schema": f"{_NEWER} additionalItems $recursiveRef",
    _NEWEST: f"{_NEWER} prefixItems $dynamicRef",
}
"""The keywords that each draft adds. Any other would be passed over in silence."""
_SHOWN: Final = 3
_VALUE: Final = "\0"
"""Stands in a message for the value, which may be of any size."""
_NOTHING: Final = r"[^\s\S]"
_TYPE_HINTS: Final = re.compile(
    r"u?int\d+|float|double|decimal|byte|binary|password|base64(url)?|(file-|directory-)?path|uuid\d|color"
    r"|name-email|multi-host-uri|ipv(4|6|any)(address|interface|network)|json-string|fraction|phone|x-.*"
)
"""Formats that OpenAPI and pydantic write to describe a type. They are notes, like `description`."""


class Validator:
    def __init__(self, schema: dict[str, Json]) -> None:
        """Raises SuiteError for a schema that is not valid."""
        self._schema = own_copy(schema)
        parts = list(_subschemas(self._schema))
        draft = _draft(schema, parts)
        for part in parts:
            _prepare(part, f"{_ALWAYS} {_DRAFTS[draft]} {_NOTES}".split())
        self._schema["$schema"] = draft
        self._formats = _formats() if any("format" in part for part in parts) else {}
        self._by_pattern = [
            (part, named) for part in parts if type(named := part.get("patternProperties")) is dict
        ]
        self._too_slow = False
        try:
            jsonschema_rs.meta.validate(self._schema)
            if any("$ref" in part for part in parts):
                _check_references(self._schema, draft)
            self._compiled = self._compile(set())
        except jsonschema_rs.ValidationError as error:
            raise SuiteError(f"the JSON schema is not valid at {_problem(error)}") from None

    def problems(self, value: Json) -> str:
        """Why the value is invalid, in one line; empty if it is valid. Raises TimeoutError."""
        compiled = self._compile(set(_keys(value))) if self._by_pattern else self._compiled
        self._too_slow = False
        errors = [] if compiled.is_valid(value) else list(compiled.iter_errors(value))
        if self._too_slow:
            raise TimeoutError
        return "; ".join(map(_problem, errors[:_SHOWN])) + ("; and more" if len(errors) > _SHOWN else "")

    def _compile(self, keys: set[str]) -> Any:
        """The library takes a pattern that it gives up on for no match, so it is told which keys match each."""
        for part, named in self._by_pattern:
            part["patternProperties"] = {}
            for number, (pattern, child) in enumerate(named.items()):
                matching = "|".join(patterns.literal(key) for key in keys if patterns.found(pattern, key))
                part["patternProperties"][f"^{'()' * number}(?:{matching or _NOTHING})$"] = child
        return jsonschema_rs.validator_for(
            self._schema,
            formats=self._formats,
            validate_formats=True,
            keywords={"pattern": self._pattern},  # type: ignore[dict-item]
            offline=True,
            mask=_VALUE,
        )

    def _pattern(self, _schema: Json, pattern: str, _path: Json) -> Any:
        def validate(value: Json) -> None:
            try:
                if type(value) is str and not self._too_slow and not patterns.found(pattern, value):
                    raise ValueError(f"{_VALUE} does not match /{pattern}/")
            except TimeoutError:  # Raised from here it would be a mismatch, which `not` turns into a pass.
                self._too_slow = True

        return SimpleNamespace(validate=validate)


def _problem(error: jsonschema_rs.ValidationError) -> str:
    path = format_path(Item(step) if isinstance(step, int) else step for step in error.instance_path)
    message, about = error.message, error.kind.as_dict()
    if error.kind.name == "additionalProperties":
        message = ", ".join(f"the key {preview(name)} is not allowed" for name in about["unexpected"])
    elif error.kind.name == "enum":
        message = f"{_VALUE} is not one of {preview(about['options'], 140)}"
    return f"{clip(path, 80)}: {clip(message.replace(_VALUE, preview(error.instance, 40), 1), 140)}"


def _keys(value: Json) -> Iterator[str]:
    if type(value) is dict:
        yield from value
    for child in value.values() if type(value) is dict else value if type(value) is list else ():
        yield from _keys(child)


@functools.cache
def _formats() -> dict[str, Callable[[str], bool]]:
    """Those of `jsonschema`, which takes long to import. An IRI is a URI that may hold any letter."""
    import vibenb.light_jsonschema  # noqa: F401

    # isort: split
    from jsonschema import Draft202012Validator

    checker = Draft202012Validator.FORMAT_CHECKER

    def conforms(name: str, text: str) -> bool:
        if name.startswith("iri"):
            name, text = f"u{name[1:]}", re.sub(r"[^\x00-\x7f]+", lambda found: quote(found[0]), text)
        return bool(checker.conforms(text, name))

    return {name: functools.partial(conforms, name) for name in (*checker.checkers, "iri", "iri-reference")}


def _draft(schema: dict[str, Json], parts: list[dict[str, Json]]) -> str:
    """With no `$schema`, the newest draft, unless the schema is written in the forms that it dropped."""
    if (stated := str(schema.get("$schema")).removesuffix("#")) in _DRAFTS:
        return stated
    old = any(type(p.get("items")) is list or "dependencies" in p or "additionalItems" in p for p in parts)
    return _DRAFT_7 if old else _NEWEST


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
    if type(name) is str and name not in _formats() and not _TYPE_HINTS.fullmatch(name):
        hint = suggest(name, _formats(), "Use `pattern`, or remove it.", quote="")
        raise SuiteError(f"the JSON schema has the format {name!r}, which nothing checks. {hint}")
    by_pattern = part.get("patternProperties")
    for pattern in (part.get("pattern"), *(by_pattern if type(by_pattern) is dict else ())):
        if type(pattern) is str:
            patterns.compiled(pattern)
    for note in ("$schema", "contentEncoding", "contentMediaType"):
        part.pop(note, None)
    if "type" in part:  # In YAML, `type: null` is not the text "null".
        names = part["type"] if type(part["type"]) is list else [part["type"]]
        names = ["null" if name is None else name for name in names]
        names += ["null"] if part.get("nullable") is True and "null" not in names else []
        part["type"] = names[0] if len(names) == 1 else names


def _check_references(schema: dict[str, Json], draft: str) -> None:
    """Each `$ref` must lead to a part of the schema, and not in a circle, which any value would pass."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import specification_with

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
