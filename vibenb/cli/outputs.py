"""What every command shares: `-c` gives it its `project`, and `-o FORMAT[=FILE]` its `out`."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

import click
from msgspec import Struct

from vibenb import progress
from vibenb.actions.project.project import Project
from vibenb.cli import config_option
from vibenb.cli.meter import Meter
from vibenb.errors import UsageError, VibenbError
from vibenb.reports import blocks
from vibenb.reports.blocks import Block
from vibenb.reports.formats import FORMATS, Report, no_result
from vibenb.reports.text import safe
from vibenb.store.files import writing
from vibenb.store.runs import SUFFIX
from vibenb.values import Json

if TYPE_CHECKING:
    from vibenb.engine.results import RunResult

_TABLES: Final = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet")
_NEVER_REPORTS: Final = (".ipynb", ".yaml", ".yml", ".py", SUFFIX, *_TABLES)
ALIASES: Final = {"md": "markdown", "table": "terminal"}


class Outputs(Struct):
    """Where a command's report goes."""

    printed: str | None
    """The format for stdout."""
    files: dict[Path, str]
    chosen: bool = True
    """Whether the user named the format for stdout."""

    def with_default(self, form: str | None) -> "Outputs":
        return self if self.chosen else Outputs(form, self.files)

    @property
    def can_ask(self) -> bool:
        """Questions are only for a person at a terminal."""
        streams = sys.stdin, sys.stdout
        return self.printed == "terminal" and all(
            stream is not None and stream.isatty() for stream in streams
        )

    def show(self, parts: Iterable[Block], data: Callable[[], Json], run: "RunResult | None" = None) -> None:
        self.write(Report(parts, data, run))

    def show_run(self, run: "RunResult", *, verbose: bool) -> None:
        from vibenb.reports.runs import run_report

        def data() -> Json:
            from vibenb.reports.runs import json_report

            return json_report.report(run)

        self.show(run_report.compose(run, verbose=verbose), data, run)

    def refuse(self, message: str) -> None:
        """So that CI finds red reports, and not the last run's green ones."""
        if self.files or self.printed == "junit":
            Outputs(self.printed if self.printed == "junit" else None, self.files).write(no_result(message))

    def write(self, report: Report) -> None:
        if self.printed:
            for piece in _pieces(report, self.printed):
                click.echo(piece, nl=False)
        for file, form in self.files.items():
            pieces = _pieces(report, form)
            with writing(file):
                file.parent.mkdir(parents=True, exist_ok=True)
                with file.open("w", encoding="utf-8") as opened:
                    opened.writelines(map(click.unstyle, pieces) if form == "terminal" else pieces)


def _pieces(report: Report, form: str) -> Iterable[str]:
    if form == "html" and report.run:
        from vibenb.review import html_report

        return [html_report.render(*(report.compared or [report.run])), "\n"]
    return chain(report.render(form), ["\n"])


class Command(click.Command):
    """Its function is given `project` and `out`, and returns the exit code, or None for 0."""

    formats: Sequence[str] = FORMATS[:-1]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        taken = {flag for param in self.params for flag in param.opts}
        config_option(self)
        about = f"{', '.join(self.formats)}. May be repeated; one goes to stdout, by default terminal."
        shared = (
            click.Option(["-o", "--output"], multiple=True, metavar="FORMAT[=FILE]", help=about),
            # Other spellings of -o FORMAT, which scripts written for vibecheck and wobble use.
            click.Option(["-f", "--format", "form"], hidden=True),
            click.Option(["--json"], is_flag=True, hidden=True),
        )
        self.params += [option for option in shared if option.opts[0] not in taken]

    def invoke(self, ctx: click.Context) -> Any:
        out, project = self.outputs(ctx), project_of(ctx)
        for name in ("config", "paths", "output", "form", "json"):
            ctx.params.pop(name, None)
        ctx.params |= {"project": project, "out": out}
        meter = Meter()
        ctx.call_on_close(meter.clear)
        with progress.reported_to(meter.count):
            return self.carry_out(ctx, out)

    def carry_out(self, ctx: click.Context, out: Outputs) -> Any:
        return super().invoke(ctx)

    def outputs(self, ctx: click.Context) -> Outputs:
        given = ctx.params
        printed, files = [], {}
        for text in (*(given["output"] or ()), *(given.get("html") or ())):
            name, _, file = text.partition("=")
            if not file:
                printed.append(self._format(name))
            elif Path(file).resolve() in files:
                raise UsageError("Two reports would be written to one file. Give each its own.")
            else:
                files[Path(file).resolve()] = self._format(name)
        if len(printed) > 1:
            raise UsageError(
                f"Only one format can go to stdout. Name a file for the rest: -o {printed[1]}=FILE"
            )
        for path in files:
            if (
                path.suffix.lower() in _NEVER_REPORTS
                or path.is_dir()
                or (path.is_file() and _is_read(ctx, path))
            ):
                raise UsageError(f"A report must not replace {os.path.relpath(path)}. Name another file.")
        named = printed[0] if printed else "json" if given["json"] else given.get("form")
        return Outputs(self._format(named or "terminal"), files, chosen=bool(named))

    def _format(self, name: str) -> str:
        if ALIASES.get(name, name) not in self.formats:
            raise UsageError(
                f"There is no output format {name!r} here. There are: {', '.join(self.formats)}."
            )
        return ALIASES.get(name, name)


class AboutRun(Command):
    formats = FORMATS


class GivesVerdict(AboutRun):
    """A command that a build may rest on. However it ends early, its reports are red."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = [*args]
        try:
            return super().parse_args(ctx, args)
        except (click.UsageError, VibenbError) as error:
            lenient = click.Context(self, ctx.parent, resilient_parsing=True, ignore_unknown_options=True)
            super().parse_args(lenient, given)
            if isinstance(lenient.params.get("output"), tuple):
                self.outputs(lenient).refuse(str(error))
            raise

    def carry_out(self, ctx: click.Context, out: Outputs) -> Any:
        if not ctx.params.get("dry_run"):
            Outputs(None, out.files).refuse("The run did not finish.")
        try:
            return super().carry_out(ctx, out)
        except VibenbError as error:
            out.refuse(str(error))
            raise


class Subcommands(click.Group):
    command_class = Command


class Listing(Subcommands):
    """A group that, given no command, runs `list`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        unnamed = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        return super().parse_args(ctx, ["list", *args] if unnamed else args)


def project_of(ctx: click.Context) -> Project:
    given = ctx.find_root().params.get("config"), ctx.params.get("config"), ctx.params.get("paths")
    return Project(Path.cwd(), [Path(path) for paths in given for path in paths or ()])


def _is_read(ctx: click.Context, file: Path) -> bool:
    """Whether this command, or another of the project, reads the file."""
    given, params = project_of(ctx), ctx.params
    named = [
        Path(name).resolve() for name in (params.get("baseline"), *(params.get("prompts") or ())) if name
    ]
    own = Project(
        given.folder,
        [*given.paths, *map(Path, params.get("names") or ())] if "prompts" in params else given.paths,
    )
    return file in named or own.reads(file) or Project(given.folder).reads(file)


def say(*parts: Block) -> None:
    """A part of a dialogue."""
    click.echo(blocks.terminal(parts))


def ask(question: str) -> str:
    answer: str = click.prompt(question, default="", show_default=False)
    return answer.strip()


def note(*messages: str) -> None:
    """On stderr, since stdout is the report's."""
    for message in messages:
        click.echo(safe(message), err=True)
