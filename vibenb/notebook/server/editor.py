"""Help with writing suites: a notebook to start from, what may be written, and the mistakes in a cell."""

from msgspec import Struct

from vibenb.actions.project.init import Starter, free_id, starter_notebook
from vibenb.errors import UsageError
from vibenb.notebook.server.mistakes import mistakes
from vibenb.notebook.server.root import Root
from vibenb.providers import registry
from vibenb.review.common import View
from vibenb.spec.definition import json_schema
from vibenb.spec.discovery.magic_line import parse_line, split_cell
from vibenb.values import Json


class CheckCell(Struct):
    source: str


class CellProblem(View):
    line: int
    column: int
    message: str


def starter(root: Root, path: str) -> Json:
    """A notebook for this folder. It tests a function, so that it runs with no key."""
    return starter_notebook(Starter(free_id(root.project(path)), function=True))


def schema() -> Json:
    """What completion offers. Any text may name a provider, so the JSON Schema alone lists none."""
    found = json_schema("cell")
    for model in (found, *found["$defs"].values()):
        if provider := model.get("properties", {}).get("provider"):
            provider["anyOf"].append({"enum": list(registry.names())})
    return found


def problems(source: str) -> list[CellProblem]:
    """The mistakes in a whole cell, its first line too, with lines and columns from 1."""
    magic = split_cell(source)
    if magic is None:
        return []
    found, given = [], None
    try:
        given = parse_line(magic.line)
    except UsageError as error:
        found.append((magic.lines_above, 1, str(error)))
    found += [(line + magic.lines_above, column, text) for line, column, text in mistakes(magic.body, given)]
    return [CellProblem(*each) for each in found]
