"""Schemas: the sections of a document that are compared, with their kinds and labels."""

import re
from collections.abc import Iterator, Mapping, Set
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from vibenb.diffing.align import identifier_rank
from vibenb.diffing.paths import ANY_ITEM, Steps, format_path, parse_path
from vibenb.errors import SuiteError
from vibenb.values import Json
from vibenb.wording import suggest


def read_schema(schema: object) -> tuple[list[tuple[Steps, dict[str, Json]]], bool]:
    """Each section's path and options, and whether the rest is compared too. Raises SuiteError."""
    from vibenb.diffing.options import SectionSpec, checked

    plain = schema_from_model(schema) if isinstance(schema, type) else schema
    if not isinstance(plain, Mapping):
        raise SuiteError("a schema is a mapping with `sections`, or a pydantic model class")
    for name in plain.keys() - {"sections", "compare_unlisted"}:
        raise SuiteError(f"the schema has no key {name!r}. {suggest(str(name), ['sections'], quote='')}")
    written = plain.get("sections")
    if not isinstance(written, list | tuple) or not written:
        raise SuiteError("the schema needs a list of `sections`; to compare everything, leave the schema out")
    sections = []
    for number, section in enumerate(written, 1):
        place = f"schema section {number}"
        for name in section.keys() & {"eq", "display", "identity"} if isinstance(section, Mapping) else ():
            raise SuiteError(f"{place} cannot take the function `{name}`; use `rules` or a custom check")
        options = checked(SectionSpec, section, place)
        sections.append((parse_path(options.pop("path")), options))
    return sections, plain.get("compare_unlisted") is True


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
