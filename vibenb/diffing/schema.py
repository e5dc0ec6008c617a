"""Schemas: the sections of a document that are compared, with their kinds and labels."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from types import UnionType
from typing import Annotated, Any, Final, NamedTuple, Union, get_args, get_origin

from vibenb.diffing.keys import identifier_rank
from vibenb.diffing.options import checked_rule
from vibenb.diffing.paths import ANY_ITEM, Steps, format_path, parse_path
from vibenb.errors import SuiteError
from vibenb.values import Json
from vibenb.wording import suggest

_SECTION_KEYS: Final = ("path", "label", "kind", "key")
_FUNCTION_KEYS: Final = ("eq", "display", "identity")


class Schema(NamedTuple):
    sections: list[tuple[Steps, dict[str, Json]]]
    compare_unlisted: bool


def read_schema(schema: object) -> Schema:
    """Raises SuiteError for a schema that is malformed or would compare nothing."""
    plain = schema_from_model(schema) if isinstance(schema, type) else schema
    if not isinstance(plain, Mapping):
        raise SuiteError("a schema is a mapping with `sections`, or a pydantic model class")
    _refuse_unknown(plain, ("sections", "compare_unlisted"), "the schema")
    sections = plain.get("sections")
    if not isinstance(sections, list | tuple) or not sections:
        raise SuiteError("the schema needs a list of `sections`; to compare everything, leave the schema out")
    return Schema(
        [_section(section, f"schema section {number}") for number, section in enumerate(sections, 1)],
        plain.get("compare_unlisted") is True,
    )


def _section(section: object, place: str) -> tuple[Steps, dict[str, Json]]:
    if not isinstance(section, Mapping):
        raise SuiteError(f"{place} must be a mapping, such as {{path: title, kind: scalar}}")
    _refuse_unknown(section, _SECTION_KEYS, place)
    if not isinstance(section.get("path"), str):
        raise SuiteError(f"{place} needs a path, such as path: title")
    options = checked_rule({"kind": section.get("kind"), "key": section.get("key")}, place)
    if section.get("label") is not None:
        options["label"] = str(section["label"])
    return parse_path(section["path"]), options


def _refuse_unknown(given: Iterable[object], known: tuple[str, ...], place: str) -> None:
    for name in given:
        if name in _FUNCTION_KEYS:
            raise SuiteError(f"{place} cannot take the function `{name}`; use `rules` or a custom check")
        if name not in known:
            raise SuiteError(f"{place} has no key {name!r}. {suggest(str(name), known, quote='')}")


def schema_from_model(model: Any) -> dict[str, Json]:
    """The schema of a pydantic model class.

    Order is ignored only where the model says `set`, and keys that it does not declare are still compared.
    """
    if not getattr(model, "model_fields", None):
        name = getattr(model, "__name__", type(model).__name__)
        raise SuiteError(f"a schema needs a pydantic model class with fields, and {name} is not one")
    return {"sections": list(_sections(model, (), ())), "compare_unlisted": True}


def _sections(model: Any, steps: Steps, inside: tuple[Any, ...]) -> Iterator[dict[str, Json]]:
    if model in inside or not hasattr(model, "model_fields"):
        return
    for name, field in model.model_fields.items():
        annotation = _unwrap(field.annotation)
        origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
        is_set = isinstance(origin, type) and issubclass(origin, Set)
        is_list = is_set or origin is list or (origin is tuple and arguments[1:] == (...,))
        item = _unwrap(arguments[0]) if is_list and arguments else None
        shape = {"kind": "set" if is_set else "ordered-array" if is_list else "scalar"}
        key = max(getattr(item, "model_fields", ()), key=identifier_rank, default="")
        if identifier_rank(key):
            shape["key"] = key
        label = field.title or re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[_-]+", " ", name).strip().title()
        spellings = (
            [name] if model.__pydantic_root_model__ else [name, field.alias, field.serialization_alias]
        )
        for spelling in dict.fromkeys(filter(None, spellings)):
            here = steps if model.__pydantic_root_model__ else (*steps, spelling)
            yield {"path": format_path(here), "label": label, **shape}
            below = (item, (*here, ANY_ITEM)) if is_list else (annotation, here)
            yield from _sections(*below, (*inside, model))


def _unwrap(annotation: Any) -> Any:
    """Look through `Annotated` and `| None`."""
    arguments = [argument for argument in get_args(annotation) if argument is not type(None)]
    origin = get_origin(annotation)
    if origin is Annotated or (origin in (Union, UnionType) and len(arguments) == 1):
        return _unwrap(arguments[0])
    return annotation
