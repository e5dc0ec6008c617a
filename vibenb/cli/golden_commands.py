"""`nbvibe bless` and `nbvibe rules`."""

from typing import Any

import click

from vibenb.actions.goldens import bless, rules
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.actions.runs.slices import read_sliced
from vibenb.cli import options
from vibenb.cli.outputs import Command, Listing, Outputs
from vibenb.errors import UsageError
from vibenb.reports import hints
from vibenb.reports.blocks import Text
from vibenb.reports.goldens import edits
from vibenb.reports.goldens import rules as report
from vibenb.reports.hints import suggest


@click.command(cls=Command)
@click.argument("case", required=False)
@click.option("--all", "everything", is_flag=True, help="Every case that has no golden, or differs from it.")
@click.option("--new", "only_new", is_flag=True, help="Every case that has no golden.")
@options.number("--sample", "This sample, from 1. [default: the majority]")
@click.option("--force", is_flag=True, help="Also take an answer that is out of date.")
@options.stored_answers
def bless_command(project: Project, out: Outputs, case: str | None, suite: str | None, **given: Any) -> int:
    """Make a stored answer the golden of CASE, and show what it replaces. Nothing is called.

    With --all or --new, each case gives its majority answer. Cases that have none, were not judged, are out of
    date, are marked `xfail`, or have a kept difference or an `expected` value are skipped and listed.
    """
    only_new, sample, force = given["only_new"], given["sample"], given["force"]
    if (case is None) != (given["everything"] or only_new) or (sample and case is None):
        raise UsageError("Name one CASE, or give --all or --new. --sample goes with a CASE.")
    if case is None:
        run = stored_runs.read_named_or_latest(project.stores, given["from_run"], suite, reader=read_sliced)
        suites = stored_runs.find_suites(run, suite, given["variant"])
        edited = bless.bless_sliced(run, suites, only_new=only_new, force=force)
    else:
        run = stored_runs.named_or_latest(project.stores, given["from_run"], suite, case)
        part, found = stored_runs.find_case(run, case, suite, given["variant"])
        edited = bless.bless(run, part, found, sample - 1 if sample else None, force=force)
    parts = [Text(f"From run {run.id}"), *edits.compose(edited, "Blessed")]
    out.show(parts, lambda: {"runId": run.id} | edits.as_json(edited))
    return 2 if not edited.total and any(each.out_of_date for each in edited.entries()) else 0


@click.group(cls=Listing)
def rules_command() -> None:
    """List or remove the rules that were added by a click in a review. Alone, it lists them."""


@rules_command.command("list")
@options.suite
def listing(project: Project, out: Outputs, suite: str | None) -> None:
    """List the rules that were added by a click."""
    found = rules.all_rules(project, suite)
    cases = rules.case_ids(found)
    blocks = report.listing(found, cases, hints.config(project))
    out.show(blocks, lambda: {"rules": report.records(found, cases)})


@rules_command.command()
@click.argument("names", nargs=-1, required=True, metavar="RULE...")
def remove(project: Project, out: Outputs, names: tuple[str, ...]) -> None:
    """Remove rules. Each RULE is a rule's id, or its start. `nbvibe undo` brings them back."""
    steps = list(rules.remove_named(rules.all_rules(project), names))
    said = (f"Removed {step.description.removeprefix('Remove ')}. Take that back with:" for step in steps)
    out.show((suggest(project, each, "undo") for each in said), lambda: {"steps": steps})
