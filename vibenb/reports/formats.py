"""The formats that a run can be written in."""

import importlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vibenb.engine.results import RunResult

Rendered = str | Iterator[str]
"""Whole, or a piece at a time."""

FORMATS = {
    "terminal": "reports.runs.run_report",
    "json": "reports.runs.json_report",
    "junit": "reports.runs.junit",
    "markdown": "reports.markdown",
    "html": "review.html_report",
}
"""Each is a module with `render(run)`."""


def render(name: str, run: "RunResult", *, verbose: bool = False, colour: bool = False) -> Rendered:
    module = importlib.import_module(f"vibenb.{FORMATS[name]}")
    text: Rendered = (
        module.render(run, verbose=verbose, colour=colour) if name == "terminal" else module.render(run)
    )
    return text
