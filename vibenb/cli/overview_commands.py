"""`nbvibe status`, `nbvibe runs` and `nbvibe review`: what is stored, and what awaits a decision."""

import os
from itertools import chain

import click

from vibenb.actions.project.project import Project
from vibenb.actions.runs.run_list import list_runs
from vibenb.actions.runs.status import case_rows, overview
from vibenb.cli import config_option, options
from vibenb.cli.outputs import Command, Outputs, note, project_of
from vibenb.errors import MissingExtra
from vibenb.importers import sources
from vibenb.reports import hints
from vibenb.reports.runs import run_list, status


@click.command(cls=Command)
@options.suite
@click.option(
    "-l", "--limit", type=click.IntRange(0), default=100, show_default=True, help="Cases in the table."
)
def status_command(project: Project, out: Outputs, suite: str | None, limit: int) -> int:
    """Show each suite and case: its golden, its runs, and whether it awaits review. No project code is run.

    Exits 2 if a file cannot be read.
    """
    found = overview(project, suite)
    rows = case_rows(project, found)
    config = hints.config(project)
    parts = chain(status.suites(found), status.cases(rows, limit, config), status.notes(found, config))
    out.show(parts, lambda: status.as_json(found, rows))
    note(*sources.unimported_goldens(project.folder, project.survey[0]))
    return 2 if found.problems else 0


@click.command(cls=Command)
@click.argument("case", required=False)
@options.suite
@click.option(
    "-l", "--limit", type=click.IntRange(1), default=20, show_default=True, help="The latest so many."
)
def runs_command(project: Project, out: Outputs, case: str | None, suite: str | None, limit: int) -> None:
    """List the stored runs, or those of one CASE, oldest first. Other commands take a run's id or its time."""
    listed = list_runs(project.stores, suite, case, limit)
    out.show(run_list.compose(listed), lambda: run_list.as_json(listed))


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
@config_option
def review_command(config: tuple[str, ...], jupyter_options: tuple[str, ...]) -> None:
    """Open JupyterLab at the queue of cases that await review.

    It serves the project's root to this machine only, behind Jupyter's own token. Options such as
    --no-browser and --port go to JupyterLab.
    """
    try:
        from jupyterlab.labapp import LabApp
    except ImportError as error:
        raise MissingExtra("Opening JupyterLab", "lab") from error

    project = project_of(click.get_current_context())
    root = os.path.commonpath([store.root for store in project.stores])
    page = {"page_config_data": {"vibenbStart": "queue"}}
    ours = ["--ip=127.0.0.1", f"--ServerApp.root_dir={root}", f"--ServerApp.tornado_settings={page}"]
    LabApp.launch_instance([*ours, *jupyter_options])  # type: ignore[no-untyped-call]
