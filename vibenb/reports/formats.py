"""The formats that a run can be written in."""

import importlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vibenb.engine.results import RunResult

Rendered = str | Iterator[str]
"""Whole, or a piece at a time."""

FORMATS = {
    "terminal": "terminal",
    "json": "json_report",
    "junit": "junit",
    "markdown": "markdown",
    "html": "html",
}
"""Each is a module here with `render(run)`."""


def render(name: str, run: "RunResult", *, verbose: bool = False, colour: bool = False) -> Rendered:
    module = importlib.import_module(f"vibenb.reports.{FORMATS[name]}")
    text: Rendered = (
        module.render(run, verbose=verbose, colour=colour) if name == "terminal" else module.render(run)
    )
    return text
