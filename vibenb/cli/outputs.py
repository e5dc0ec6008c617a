"""`-o FORMAT[=FILE]`: several reports from one run."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, NamedTuple

import click

from vibenb.actions.project.project import Project
from vibenb.cli.options import project_of
from vibenb.errors import UsageError, VibenbError
from vibenb.reports.formats import FORMATS, Rendered, render
from vibenb.reports.text import error_text
from vibenb.store.files import writing
from vibenb.store.runs import SUFFIX

if TYPE_CHECKING:
    from vibenb.engine.results import RunResult

_NEVER_REPORTS: Final = (
    ".ipynb",
    ".yaml",
    ".yml",
    ".py",
    ".csv",
    ".tsv",
    ".xlsx",
    ".xls",
    ".ods",
    ".parquet",
    SUFFIX,
)


class Output(NamedTuple):
    format: str
    file: Path | None


def _parse(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> list[Output]:
    outputs = []
    for text in texts:
        name, _, file = text.partition("=")
        name = "markdown" if name == "md" else name
        if name not in FORMATS:
            raise UsageError(f"There is no output format {name!r}. There are: {', '.join(FORMATS)}.")
        if Path(file).suffix.lower() in _NEVER_REPORTS or (file and Path(file).is_dir()):
            raise _replacing(file)
        outputs.append(Output(name, Path(file).resolve() if file else None))
    files = [output.file for output in outputs if output.file]
    if len(set(files)) < len(files):
        raise UsageError("Two reports would be written to one file. Give each its own.")
    printed = [output.format for output in outputs if output.file is None]
    if len(printed) > 1:
        raise UsageError(f"Only one format can go to stdout. Name a file for the rest: -o {printed[1]}=FILE")
    return outputs if printed else [*outputs, Output("terminal", None)]


def spare_inputs(ctx: click.Context, outputs: Sequence[Output]) -> None:
    """Refuse a report's file that this command, or another of the project, reads."""
    given = project_of(ctx)
    projects = (
        Project(given.folder, [*given.paths, *map(Path, ctx.params.get("names") or ())]),
        Project(given.folder),
    )
    named = [
        Path(name).resolve()
        for name in (ctx.params.get("baseline"), *(ctx.params.get("prompts") or ()))
        if name
    ]
    for file in (each.file for each in outputs if each.file and each.file.is_file()):
        if file in named or any(project.reads(file) for project in projects):
            raise _replacing(os.path.relpath(file))


def _replacing(file: str) -> UsageError:
    return UsageError(f"A report must not replace {file}. Name another file.")


option = click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="FORMAT[=FILE]",
    callback=_parse,
    help=f"{', '.join(FORMATS)}. May be repeated; one goes to stdout, by default terminal.",
)


def write(outputs: Sequence[Output], run: "RunResult", *, verbose: bool = False) -> None:
    write_each(
        outputs, lambda output: render(output.format, run, verbose=verbose, colour=output.file is None)
    )


def write_each(outputs: Sequence[Output], text_of: Callable[[Output], Rendered]) -> None:
    for output in sorted(outputs, key=lambda each: each.file is not None):
        text = text_of(output)
        if output.file is None:
            for piece in _as_pieces(text):
                click.echo(piece, nl=False)
        else:
            write_file(output.file, text)


def write_file(file: Path, text: Rendered) -> None:
    with writing(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("w", encoding="utf-8") as opened:
            opened.writelines(_as_pieces(text))


def _as_pieces(text: Rendered) -> Iterator[str]:
    return chain([text] if isinstance(text, str) else text, ["\n"])


class Reporting(click.Command):
    """A command with `-o`. However it ends early, CI finds red reports, and not the last run's green ones."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = [*args]
        try:
            return super().parse_args(ctx, args)
        except (click.UsageError, VibenbError) as error:
            lenient = click.Context(self, ctx.parent, resilient_parsing=True, ignore_unknown_options=True)
            super().parse_args(lenient, given)
            wanted = lenient.params.get("outputs")
            if isinstance(wanted, list):
                spare_inputs(lenient, wanted)
                _write_red(wanted, str(error))
            raise

    def invoke(self, ctx: click.Context) -> Any:
        wanted = ctx.params["outputs"]
        spare_inputs(ctx, wanted)
        if not ctx.params.get("dry_run"):
            _write_red([each for each in wanted if each.file], "The run did not finish.")
        try:
            return super().invoke(ctx)
        except VibenbError as error:
            _write_red(wanted, str(error))
            raise


def _write_red(outputs: Sequence[Output], message: str) -> None:
    wanted = [output for output in outputs if output.file or output.format == "junit"]
    write_each(wanted, lambda output: _refusal(output.format, message))


def _refusal(form: str, message: str) -> str:
    message = error_text(message)
    if form == "junit":
        from vibenb.reports.runs.junit import refusal

        return refusal(message)
    if form == "json":
        return json.dumps(
            {"hasFailures": True, "errors": [{"kind": "setup", "message": message}], "results": []}
        )
    if form == "markdown":
        from vibenb.reports.md import fence

        return f"## ✗ No result\n\n{fence(message, 'text')}"
    if form == "html":
        from html import escape

        return f'<!doctype html><meta charset="utf-8"><title>No result</title><pre>{escape(message)}</pre>'
    return message
