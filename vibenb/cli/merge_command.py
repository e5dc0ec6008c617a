"""`nbvibe merge`."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from vibenb.actions.goldens import merge
from vibenb.actions.goldens.editing import Edited
from vibenb.actions.goldens.grouping import group_differences, outlooks
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.actions.runs.one_case import CaseView
from vibenb.actions.runs.run_lookup import case_and_run
from vibenb.cli import merge_dialogue, options
from vibenb.cli.outputs import Command, Outputs, note, say
from vibenb.diffing import Diff, Difference, Group
from vibenb.engine.results import RunResult, SuiteResult
from vibenb.errors import UsageError
from vibenb.reports.blocks import Block, Heading, Text
from vibenb.reports.goldens import edits, grouped
from vibenb.reports.hints import suggest
from vibenb.reports.runs import case_report


@click.command(cls=Command)
@click.argument("case", required=False)
@click.argument("run", required=False)
@options.stored_answers
@options.sample
@click.option("--take", multiple=True, metavar="PATH", help="Take what differs at or below PATH; $ is all.")
@click.option(
    "--both", multiple=True, metavar="PATH", help="Add what is new there, and keep all that is old."
)
@click.option(
    "--set", "values", multiple=True, nargs=2, metavar="PATH VALUE", help="Put in a value of your own."
)
@click.option(
    "--accept", multiple=True, metavar="GROUP", help="With no CASE: merge this group into all its cases."
)
@click.option("--list", "listing", is_flag=True, help="With no CASE: list the groups and ask nothing.")
@click.option("--force", is_flag=True, help="With a CASE: merge from an answer that is out of date.")
def merge_command(
    project: Project, out: Outputs, case: str | None, run: str | None, suite: str | None, **given: Any
) -> None:
    """Take some of a stored answer's differences into the golden of CASE. Nothing is called.

    With no CASE, work on the differences of the whole run, in groups. On a terminal it asks about each part and
    once more before writing; the options decide without asking. A PATH such as summary:2 names one passage of a long
    text, as `nbvibe report` numbers them. `nbvibe undo` takes a merge back.
    """
    case, name = case_and_run(project.stores, case, run, given["from_run"])
    paths = given["take"], given["both"], given["values"]
    if (given["accept"] or given["listing"]) if case else (any(paths) or given["sample"] is not None):
        raise UsageError(
            "--take, --both, --set and --sample go with a CASE; --accept and --list go without one."
        )
    result = stored_runs.named_or_latest(project.stores, name, suite, case)
    if case is None:
        suites = stored_runs.find_suites(result, suite, given["variant"])
        _merge_groups(project, result, suites, given["accept"], out, asks=not given["listing"])
        return
    view = CaseView(result, *stored_runs.find_case(result, case, suite, given["variant"]), given["sample"])
    if not name and (hint := case_report.newer_run(view)):
        note(hint)

    def choose(found: Diff) -> Sequence[Difference]:
        if any(paths):
            return merge.by_path(found, *paths)
        if out.printed == "terminal":
            say(Heading(f"{view.name}, from run {result.id}"), *case_report.differences(view))
        if found.differences and not out.can_ask:
            raise UsageError(
                "There is no terminal to ask on. Say what to merge with --take, --both or --set."
            )
        return merge_dialogue.choose_differences(view.check, found)

    edited = merge.merge_case(
        result, view.suite, view.case, view.require_answer().repeat, choose, force=given["force"]
    )
    _show_merged(out, edited)


def _show_merged(out: Outputs, edited: Edited) -> None:
    out.show(edits.compose(edited, "Merged into"), lambda: edits.as_json(edited))


def _merge_groups(
    project: Project,
    run: RunResult,
    suites: list[SuiteResult],
    accepted: Sequence[str],
    out: Outputs,
    *,
    asks: bool,
) -> None:
    found = {suite: groups for suite in suites if (groups := group_differences(suite).groups())}
    note(*(line for suite in suites for line in grouped.not_grouped(suite)))
    if accepted:
        named = merge.groups_named([g for gs in found.values() for g in gs], accepted)
        holders = [suite for suite, groups in found.items() if any(group.id in named for group in groups)]
        stored_runs.require_one(run, holders)
        chosen = [group for group in found[holders[0]] if group.id in named]
        _show_merged(out, merge.accept_groups(run, holders[0], chosen))
        return
    asks = asks and out.can_ask
    if asks and len({suite.id for suite in found}) < len(found):
        stored_runs.require_one(run, list(found))
    out.show(_listing(project, run, found, hint=not asks), lambda: _as_json(run, found))
    for suite, groups in found.items() if asks else ():
        chosen = merge_dialogue.choose_groups(groups, outlooks(suite, groups))
        _show_merged(out, merge.accept_groups(run, suite, chosen))


def _listing(
    project: Project, run: RunResult, found: dict[SuiteResult, list[Group]], *, hint: bool
) -> Iterator[Block]:
    for suite, groups in found.items():
        yield Heading(f"{suite.name}, from run {run.id}")
        yield from grouped.group_table(groups, None)
        yield from grouped.skip_notes(suite, groups, None)
    if not found:
        others = "other " * any(grouped.not_grouped(suite) for suite in run.suites)
        yield Text(f"No {others}answer of run {run.id} differs from its golden.")
    elif hint:
        words = ["--from-run", run.id, *["-t", "SUITE"] * (len(found) > 1), "--accept", "GROUP"]
        yield suggest(project, "Accept a group with:", "merge", *words)


def _as_json(run: RunResult, found: dict[SuiteResult, list[Group]]) -> object:
    groups = [
        {"worker": suite.id, "variant": suite.info.variant} | record
        for suite, groups in found.items()
        for record in grouped.group_records(groups)
    ]
    return {"runId": run.id, "groups": groups}
