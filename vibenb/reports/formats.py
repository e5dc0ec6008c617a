"""The formats that a run can be written in."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vibenb.engine.results import RunResult

FORMATS = {
    "terminal": "terminal",
    "json": "json_report",
    "junit": "junit",
    "markdown": "markdown",
    "html": "html",
}
"""Each is a module here with `render(run) -> str`."""


def render(name: str, run: "RunResult", *, verbose: bool = False, colour: bool = False) -> str:
    module = importlib.import_module(f"vibenb.reports.{FORMATS[name]}")
    text: str = (
        module.render(run, verbose=verbose, colour=colour) if name == "terminal" else module.render(run)
    )
    return text
