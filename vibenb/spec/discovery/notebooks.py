"""The code cells of a saved notebook, read as plain JSON."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import msgspec

from vibenb.errors import SuiteError
from vibenb.spec.discovery.magic_line import split_cell
from vibenb.spec.files import read_text, shown
from vibenb.spec.yaml.source import conflict

SETUP_TAG = "vibecheck-setup"
SKIP_TAG = "skip-vibecheck"


class _Metadata(msgspec.Struct):
    tags: list[str] = []


class _SavedCell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


class _Notebook(msgspec.Struct):
    cells: list[_SavedCell]


class CodeCell(NamedTuple):
    position: int
    source: str
    tags: list[str]


def code_cells(path: Path) -> list[CodeCell]:
    text = read_text(path)
    try:
        cells = msgspec.json.decode(text, type=_Notebook).cells
    except (msgspec.DecodeError, RecursionError) as error:
        if found := conflict(text):
            raise SuiteError(f"{shown(path)}, line {found[0]}: {found[1]}") from None
        raise SuiteError(
            f"{shown(path)} is not a readable notebook ({error}). Repair or restore it."
        ) from None
    return [
        CodeCell(index, "".join(cell.source), cell.metadata.tags)
        for index, cell in enumerate(cells)
        if cell.cell_type == "code"
    ]


def cells_to_run(path: Path, selected: Collection[int]) -> list[tuple[int, str]]:
    """The index and source of each cell that CI executes for the suites in the cells `selected`."""
    cells = code_cells(path)
    has_setup = any(SETUP_TAG in cell.tags for cell in cells)
    last = max(selected)
    return [
        (index, source)
        for index, source, tags in cells
        if index in selected
        or (
            index < last
            and not split_cell(source)
            and (SETUP_TAG in tags if has_setup else SKIP_TAG not in tags)
        )
    ]
