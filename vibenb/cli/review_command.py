"""`nbvibe review`."""

import os

import click

from vibenb.actions.project.project import Project
from vibenb.cli import options


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
@options.project
def command(project: Project, jupyter_options: tuple[str, ...]) -> None:
    """Open JupyterLab at the queue of cases that await review.

    It serves the project's root to this machine only, behind Jupyter's own token. Options such as
    --no-browser and --port go to JupyterLab.
    """
    from jupyterlab.labapp import LabApp

    root = os.path.commonpath([store.root for store in project.stores])
    page = {"page_config_data": {"vibenbStart": "queue"}}
    ours = ["--ip=127.0.0.1", f"--ServerApp.root_dir={root}", f"--ServerApp.tornado_settings={page}"]
    LabApp.launch_instance([*ours, *jupyter_options])  # type: ignore[no-untyped-call]
