"""Showing history in IPython: the widget where there is a kernel, else the terminal's trend."""

from typing import Any

import click

from vibenb.actions import history
from vibenb.actions.project.project import Project
from vibenb.errors import UsageError
from vibenb.notebook import place
from vibenb.notebook.display import has_kernel
from vibenb.reports.history import terminal
from vibenb.reports.text import safe
from vibenb.store import journal


def magic(shell: Any, words: list[str]) -> None:
    if len(words) > 1 or any(word.startswith("-") for word in words):
        raise UsageError(
            "Name one suite, or none: %vibecheck history [SUITE]. For more, use vibenb.history()."
        )
    show_history(Project(place.folder(shell)), words[0] if words else None)


def show_history(
    project: Project, suite: str | None = None, last: int | None = None, *, experiments: bool = False
) -> None:
    if journal.running_as_ci():
        return
    if has_kernel():
        from vibenb.notebook.history.widget import HistoryWidget
        from vibenb.review.history.session import HistorySession

        session = HistorySession(
            project.stores, suite, last, experiments=experiments, defined=project.suite_ids
        )
        HistoryWidget(session).show()
    else:
        trend = history.trend(history.read_project(project), suite, last, experiments=experiments)
        click.echo(terminal.render_trend(trend, history.find_regressions(trend)))
        for problem in trend.log.damaged.values():
            click.echo(safe(f"Left out of this history: {problem}"))
