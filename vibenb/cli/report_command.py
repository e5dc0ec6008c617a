"""`nbvibe report`."""

import dataclasses
from itertools import chain
from pathlib import Path
from typing import Any

import click

from vibenb.actions.compare import two_runs
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.actions.runs.one_case import CaseView
from vibenb.actions.runs.run_lookup import case_and_run
from vibenb.cli import options
from vibenb.cli.outputs import AboutRun, Outputs, note
from vibenb.errors import UsageError
from vibenb.reports.runs import case_report, run_report, whole_run


def _page(ctx: click.Context, param: click.Parameter, file: str | None) -> list[str]:
    if file is not None and Path(file).suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--html takes a file that ends in .html, not {file!r}. Put CASE and RUN before it.")
    return [] if file is None else [f"html={file}"]


@click.command(cls=AboutRun)
@click.argument("case", required=False)
@click.argument("run", required=False)
@options.stored_answers
@click.option("--against", metavar="RUN", help="Hold it to this run's answers in place of the goldens.")
@options.sample
@click.option(
    "--html",
    is_flag=False,
    flag_value="vibenb-report.html",
    metavar="[FILE]",
    callback=_page,
    help="Write one page that needs no server. [default: vibenb-report.html]",
)
@options.baseline
@options.verbose
def report_command(
    project: Project, out: Outputs, case: str | None, run: str | None, suite: str | None, **given: Any
) -> None:
    """Show a stored run, or one CASE of it, against today's goldens. Nothing is called.

    RUN is an id, a time, the start of either, or a run file; by default the latest, experiments aside. A whole run
    comes with its differences in groups and the accuracy of each field.
    """
    stores = project.stores
    case, name = case_and_run(stores, case, run, given["from_run"])
    result = stored_runs.named_or_latest(stores, name, suite, case, given["baseline"])
    other = stored_runs.open_run(stores, given["against"]) if given["against"] else None
    if other and "junit" in (out.printed, *out.files.values()):
        raise UsageError("--against gives no verdict, so it has no JUnit report.")
    if case is None and given["sample"] is not None:
        raise UsageError("--sample goes with a CASE.")

    result.suites = stored_runs.find_suites(result, suite, given["variant"])
    view = CaseView(result, *stored_runs.find_case(result, case), given["sample"]) if case else None
    if view and not name and (hint := case_report.newer_run(view)):
        note(hint)
    if view and other:
        view.against = two_runs.same_case(view, other)
        out.show(case_report.against(view, view.against), lambda: case_report.as_json(view))
    elif other:
        found = two_runs.contrast_runs(result, other)
        out.show(
            whole_run.against(result, other, found), lambda: whole_run.against_json(result, other, found)
        )
    elif view:
        result = dataclasses.replace(result, suites=[dataclasses.replace(view.suite, cases=[view.case])])
        parts = case_report.with_next_steps(
            view, latest=not name, alone=len(project.survey[0]) < 2, verbose=given["verbose"]
        )
        out.show(parts, lambda: case_report.as_json(view), result)
    else:
        parts = chain(run_report.compose(result, verbose=given["verbose"]), whole_run.fields(result))
        out.with_default(None if given["html"] else "terminal").show(
            parts, lambda: whole_run.as_json(result), result
        )
    for file in out.files:
        note(f"Wrote {file}")
