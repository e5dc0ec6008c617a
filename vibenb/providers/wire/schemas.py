"""Fits a response schema to the part of JSON Schema that each vendor enforces."""

import re
from collections.abc import Iterator

from vibenb.lazy_re import lazy
from vibenb.values import Json

NO_PARAMETERS = {"type": "object", "properties": {}}

_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_LISTED_SCHEMAS = ("anyOf", "allOf", "oneOf")
_NOT_STRICT = {
    "allOf", "oneOf", "not", "if", "patternProperties", "dependentRequired", "dependentSchemas", "uniqueItems",
    "propertyNames", "minProperties", "maxProperties", "unevaluatedProperties", "unevaluatedItems", "contains",
    "prefixItems",
}  # fmt: skip
_OPENAI_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_DEFINITION = lazy(r"#/(\$defs|definitions)/([^/]+)")
_ANTHROPIC_KEYWORDS = {"type", "enum", "const", "description", "title", "required", "$ref"}
_ANTHROPIC_FORMATS = (*_OPENAI_FORMATS, "uri")


def for_openai(schema: dict[str, Json]) -> dict[str, Json]:
    """A pydantic model's schema goes as the SDK's `parse()` sends it; any other keeps its optional keys.

    One that strict mode would refuse goes as it is, and is not enforced.
    """
    # A model that holds itself is among its definitions.
    top = _defined(schema.get("$ref"), schema) or schema
    of_model = _is_pydantics(top)
    name = re.sub(r"[^\w-]", "_", top["title"], flags=re.ASCII)[:64] if of_model else "response"
    fitted = _fitted(schema, schema, close=of_model)
    strict = fitted.get("type") == "object" and all(_is_strict(each) for _, each in _walk(fitted))
    return {"name": name, "schema": fitted if strict else schema, "strict": strict}


def _is_pydantics(schema: dict[str, Json]) -> bool:
    """pydantic gives a title to the model, and to each field that is not a model itself."""
    fields = schema.get("properties")
    titled = isinstance(fields, dict) and all(
        isinstance(field, dict) and ("title" in field or "'$ref'" in str(field)) for field in fields.values()
    )
    return titled and bool(schema.get("title")) and isinstance(schema["title"], str)


def _fitted(schema: Json, root: dict[str, Json], *, close: bool, within: tuple[str, ...] = ()) -> Json:
    """No `$ref` keeps other keys beside it. With `close`, every object requires all its keys and has no others."""
    if not isinstance(schema, dict):
        return schema
    schema = dict(schema)
    if "$ref" in schema and len(schema) > 1:
        reference = schema.pop("$ref")
        if reference in within or not (defined := _defined(reference, root)):
            schema["anyOf"] = [{"$ref": reference}]
        else:
            schema, within = defined | schema, (*within, reference)
    if close and "discriminator" in schema and "oneOf" in schema:
        schema["anyOf"] = schema.pop("oneOf")
    for key, value in schema.items():
        if key in _NAMED_SCHEMAS and isinstance(value, dict):
            schema[key] = {
                name: _fitted(each, root, close=close, within=within) for name, each in value.items()
            }
        elif key == "anyOf" and isinstance(value, list):
            schema[key] = [_fitted(each, root, close=close, within=within) for each in value]
        elif key == "items":
            schema[key] = _fitted(value, root, close=close, within=within)
    if close and "properties" in schema:
        schema = {"additionalProperties": False, **schema, "required": list(schema["properties"])}
    if schema.get("default", ...) is None:
        del schema["default"]
    return schema


def _defined(reference: Json, root: dict[str, Json]) -> dict[str, Json]:
    """What a `$ref` names among the root's definitions; empty for anything else."""
    named = _DEFINITION.fullmatch(str(reference))
    found = named and root.get(named[1], {}).get(named[2])
    return found if isinstance(found, dict) else {}


def _walk(schema: Json, place: str = "the answer") -> Iterator[tuple[str, Json]]:
    """A schema and all those inside it, each with the name of the nearest key."""
    yield place, schema
    if isinstance(schema, dict):
        for key, value in schema.items():
            if key in _NAMED_SCHEMAS and isinstance(value, dict):
                for name, each in value.items():
                    yield from _walk(each, f"`{name}`")
            elif key in (*_LISTED_SCHEMAS, "items"):
                for each in value if isinstance(value, list) else [value]:
                    yield from _walk(each, place)


def _is_strict(schema: Json) -> bool:
    if not isinstance(schema, dict) or not schema.keys() & {"type", "anyOf", "$ref"}:
        return False
    if _is_object(schema) and (
        schema.get("additionalProperties") is not False
        or set(schema.get("required", ())) != set(schema.get("properties", ()))
    ):
        return False
    reference = str(schema.get("$ref", "#"))
    return not (
        schema.keys() & _NOT_STRICT
        or schema.get("format", "date") not in _OPENAI_FORMATS
        or re.search(r"\(\?<?[=!]", str(schema.get("pattern")))
        or ("array" in str(schema.get("type")) and not isinstance(schema.get("items"), dict))
        or (reference != "#" and not _DEFINITION.fullmatch(reference))
    )


def free_keys(schema: dict[str, Json]) -> str | None:
    """Where the schema has an object like `dict[str, float]`, which closing would leave empty."""
    for place, each in _walk(schema):
        if isinstance(each, dict) and _is_object(each) and not each.get("properties"):
            joined = each.keys() & {"$ref", *_LISTED_SCHEMAS}
            closed = each.get("additionalProperties", "properties" not in each) is False
            if "patternProperties" in each or not (closed or joined):
                return place
    return None


def for_anthropic(schema: Json) -> Json:
    """Close every object, and move the bounds that the API refuses into descriptions."""
    if not isinstance(schema, dict):
        return schema
    kept: dict[str, Json] = {}
    hints = []
    for key, value in schema.items():
        if key in _NAMED_SCHEMAS:
            kept[key] = {name: for_anthropic(each) for name, each in value.items()}
        elif key in _LISTED_SCHEMAS:
            kept["anyOf" if key == "oneOf" else key] = [for_anthropic(each) for each in value]
        elif key == "items":
            kept[key] = for_anthropic(value)
        elif (
            key in _ANTHROPIC_KEYWORDS
            or (key == "format" and value in _ANTHROPIC_FORMATS)
            or (key == "minItems" and value in (0, 1))
        ):
            kept[key] = value
        elif key not in ("additionalProperties", "$schema"):
            hints.append(f"{key}: {value}")
    if _is_object(schema):
        kept = {"properties": {}, **kept, "additionalProperties": False}
    if hints:
        kept["description"] = f"{kept.get('description', '')}\n\n{{{', '.join(hints)}}}".lstrip()
    return kept


def _is_object(schema: dict[str, Json]) -> bool:
    return "properties" in schema or "object" in str(schema.get("type"))
