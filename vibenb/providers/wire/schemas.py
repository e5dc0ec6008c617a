"""Fits a response schema to the part of JSON Schema that each vendor enforces."""

from vibenb.values import Json

NO_PARAMETERS = {"type": "object", "properties": {}}

_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_LISTED_SCHEMAS = ("anyOf", "allOf", "oneOf")
_NOT_STRICT = {"allOf", "oneOf", "not", "if", "patternProperties", "dependentRequired", "uniqueItems"}
_ANTHROPIC_KEYWORDS = {"type", "enum", "const", "description", "title", "required", "$ref"}
_ANTHROPIC_FORMATS = (
    "date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid",
)  # fmt: skip


def for_openai(schema: dict[str, Json]) -> dict[str, Json]:
    """Ask for strict enforcement only where the schema allows it, since OpenAI refuses the call otherwise."""
    return {"name": "response", "schema": schema, "strict": _is_strict(schema)}


def _is_strict(schema: Json) -> bool:
    if (
        not isinstance(schema, dict)
        or not schema.keys() & {"type", "anyOf", "$ref"}
        or schema.keys() & _NOT_STRICT
    ):
        return False
    if _is_object(schema) and (
        schema.get("additionalProperties") is not False
        or set(schema.get("required", ())) != set(schema.get("properties", ()))
    ):
        return False
    inner = [each for key in _NAMED_SCHEMAS for each in schema.get(key, {}).values()]
    inner += schema.get("anyOf", [])
    inner += [schema.get("items")] if schema.get("type") == "array" else []
    return all(map(_is_strict, inner))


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
