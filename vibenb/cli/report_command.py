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
from vibenb.cli import options, outputs, showing
from vibenb.cli.outputs import Output
from vibenb.engine.results import RunResult
from vibenb.errors import UsageError
from vibenb.reports import blocks
from vibenb.reports.runs import case_json, case_report, json_report, whole_run

_PRINTED = {"terminal": "table", "json": "json", "markdown": "md"}


def _page(ctx: click.Context, param: click.Parameter, file: str | None) -> list[Output]:
    if file is not None and Path(file).suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--html takes a file that ends in .html, not {file!r}. Put CASE and RUN before it.")
    return [] if file is None else [Output("html", Path(file).resolve())]


@click.command()
@click.argument("case", required=False)
@click.argument("run", required=False)
@options.project
@options.suite
@options.from_run
@options.variant
@click.option("--against", metavar="RUN", help="Hold it to this run's answers in place of the goldens.")
@options.sample
@showing.option
@outputs.option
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
def command(project: Project, case: str | None, run: str | None, suite: str | None, **given: Any) -> None:
    """Show a stored run, or one CASE of it, against today's goldens. Nothing is called.

    RUN is an id, a time, the start of either, or a run file; by default, the latest plain run. A whole run comes
    with its differences in groups and the accuracy of each field.
    """
    stores = project.stores
    case, name = case_and_run(stores, case, run, given["from_run"])
    result = stored_runs.named_or_latest(stores, name, suite, case, given["baseline"])
    other = stored_runs.open_run(stores, given["against"]) if given["against"] else None
    printed = next(each for each in given["outputs"] if each.file is None)
    files = [each for each in given["outputs"] if each.file] + given["html"]
    form = given["form"] if printed.format == "terminal" else _PRINTED.get(printed.format)
    if other and (files or form is None):
        raise UsageError("--against prints as a table, json or md. Leave out -o and --html.")
    outputs.spare_inputs(click.get_current_context(), files)
    if case is None and given["sample"] is not None:
        raise UsageError("--sample goes with a CASE.")

    result.suites = stored_runs.find_suites(result, suite, given["variant"])
    view = CaseView(result, *stored_runs.find_case(result, case), given["sample"]) if case else None
    if view and not name:
        showing.mention_experiment(view)
    if view:
        result = dataclasses.replace(result, suites=[dataclasses.replace(view.suite, cases=[view.case])])
    outputs.write(files, result)
    for each in files:
        showing.note(f"Wrote {each.file}")
    if form is None:
        outputs.write([printed], result)
    elif view:
        _show_case(view, other, form, latest=not name, alone=len(project.survey[0]) < 2)
    elif other:
        _show_against(result, other, form)
    elif form != "table" or not given["html"]:
        _show_run(result, form, verbose=given["verbose"])


def _show_case(view: CaseView, other: RunResult | None, form: str, *, latest: bool, alone: bool) -> None:
    if other:
        view.against = two_runs.same_case(view, other)
        parts = case_report.against(view, view.against)
    else:
        parts = chain(case_report.judged(view), case_report.next_steps(view, latest=latest, alone=alone))
    showing.show(form, parts, lambda: case_json.report(view))


def _show_against(run: RunResult, other: RunResult, form: str) -> None:
    found = two_runs.contrast_runs(run, other)
    showing.show(
        form,
        (part for name, each in found.items() for part in whole_run.against(name, run, other, each)),
        lambda: {
            "run": {"runId": run.id},
            "against": {"runId": other.id},
            "results": [whole_run.against_json(name, each) for name, each in found.items()],
        },
    )


def _show_run(run: RunResult, form: str, *, verbose: bool) -> None:
    if form == "json":
        outputs.write_each([Output("json", None)], lambda _: json_report.pieces(whole_run.as_json(run)))
        return
    name, draw = ("markdown", blocks.markdown) if form == "md" else ("terminal", blocks.terminal)
    outputs.write([Output(name, None)], run, verbose=verbose)
    if fields := draw(whole_run.fields(run)):
        click.echo(f"\n{fields}")
