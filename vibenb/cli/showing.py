"""`-f table|json|md`, and asking questions only of a person at a terminal."""

import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click

from vibenb.reports import blocks
from vibenb.reports.blocks import Block
from vibenb.reports.text import safe
from vibenb.values import Json, dump

if TYPE_CHECKING:
    from vibenb.actions.runs.one_case import CaseView

option = click.option(
    "-f",
    "--format",
    "form",
    type=click.Choice(["table", "json", "md"]),
    default="table",
    show_default=True,
    help="How to print it.",
)


def show(form: str, parts: Iterable[Block], data: Callable[[], Json]) -> None:
    if form == "json":
        click.echo(dump(data()))
    else:
        click.echo(blocks.markdown(parts) if form == "md" else blocks.terminal(parts))


def say(*parts: Block) -> None:
    click.echo(blocks.terminal(parts))


def note(message: str) -> None:
    """On stderr, since stdout is the report's."""
    click.echo(safe(message), err=True)


def mention_experiment(view: "CaseView") -> None:
    from vibenb.actions.runs.run_lookup import newer_experiment

    if newer := newer_experiment([view.suite.store], view.run.id, view.suite.id, view.case.id):
        note(f"This is the latest plain run. For the experiment after it, add: --from-run {newer}")


def can_ask() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout))


def ask(question: str) -> str:
    answer: str = click.prompt(question, default="", show_default=False)
    return answer.strip()
