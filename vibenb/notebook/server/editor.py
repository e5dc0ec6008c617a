"""Help with writing suites: a notebook to start from, and the mistakes in a cell."""

from msgspec import Struct

from vibenb.actions.init import free_id
from vibenb.actions.starter import Starter, starter_notebook
from vibenb.errors import UsageError
from vibenb.notebook.server.root import Root
from vibenb.spec.definition import cell_problems
from vibenb.spec.magic_line import parse_line, split_cell
from vibenb.values import Json


class Cell(Struct):
    source: str


def starter(root: Root, path: str) -> Json:
    """A notebook for this folder. It tests a function, so that it runs with no key."""
    return starter_notebook(Starter(free_id(root.project(path)), function=True))


def problems(source: str) -> list[Json]:
    """The mistakes in a whole cell, its first line too, with lines and columns from 1."""
    magic = split_cell(source)
    if magic is None:
        return []
    found = [(line + magic.lines_above, column, text) for line, column, text in cell_problems(magic.body)]
    try:
        parse_line(magic.line)
    except UsageError as error:
        found.insert(0, (magic.lines_above, 1, str(error)))
    return [{"line": line, "column": column, "message": message} for line, column, message in found]
