"""Showing runs and history in IPython: a widget where there is a kernel, else the terminal's report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vibenb.engine import reopen
from vibenb.engine.results import RunResult
from vibenb.errors import UsageError
from vibenb.notebook.place import has_kernel
from vibenb.store import journal

if TYPE_CHECKING:
    from vibenb.actions.project.project import Project
    from vibenb.actions.run.job import Job
    from vibenb.review.session import Session


def show_run(result: RunResult, job: "Job | None" = None) -> None:
    """A run that was kept in a variable, held to the store as it is now."""
    if not journal.running_as_ci():
        reopen.refresh(result)
        show_current(result, job)


def show_current(result: RunResult, job: "Job | None" = None) -> None:
    """With its job, the run can be sampled again from the widget."""
    if has_kernel():
        from vibenb.notebook import interrupts
        from vibenb.review.live import LiveSession
        from vibenb.review.session import Session

        show(LiveSession(job, interrupts.calling) if job else Session(result))
    else:
        from vibenb.reports.runs import run_report

        print(run_report.plain(result))


def show(session: "Session") -> None:
    from vibenb.notebook.widgets import ReviewWidget

    ReviewWidget(session).show()


def show_history(
    project: "Project", suite: str | None = None, last: int | None = None, *, experiments: bool = False
) -> None:
    if journal.running_as_ci():
        return
    if has_kernel():
        from vibenb.notebook.widgets import HistoryWidget
        from vibenb.review.history.session import HistorySession

        session = HistorySession(
            project.stores, suite, last, experiments=experiments, defined=project.suite_ids
        )
        HistoryWidget(session).show()
    else:
        import click

        from vibenb.actions import history
        from vibenb.reports.history import trends
        from vibenb.reports.text import safe

        trend = history.trend(history.read_project(project), suite, last, experiments=experiments)
        click.echo(trends.plain(trend, history.find_regressions(trend)))
        for problem in trend.log.damaged.values():
            click.echo(safe(f"Left out of this history: {problem}"))


class Compared:
    """Runs side by side. In a notebook it displays as the comparison widget.

    >>> gaps = run.compare(suite.run(variables={"currency": "EUR"})).sentences
    """

    def __init__(self, runs: Sequence[RunResult]) -> None:
        from vibenb.review.viewer import Viewer

        self._runs = list({run.id: run for run in runs}.values())
        self._viewer = Viewer(self._runs)
        if not journal.running_as_ci() and (not self._viewer.parts or len(self._viewer.columns(0)) < 2):
            raise UsageError("There is nothing to compare. Name two different runs of one suite.")

    @property
    def sentences(self) -> list[str]:
        """Whether each difference in pass rate is real, paired by case.

        >>> len(run.compare(suite.run()).sentences)
        1
        """
        return self._viewer.comparison(0).sentences if self._viewer.parts else []

    def __repr__(self) -> str:
        return "\n".join(self.sentences)

    def _ipython_display_(self) -> None:
        if not journal.running_as_ci():
            for run in self._runs:
                reopen.refresh(run)
            self.show_current()

    def show_current(self) -> None:
        """Show the widget, or print the sentences where there is no kernel.

        >>> run.compare(suite.run()).show_current()  # doctest: +ELLIPSIS
        run ... pass equally often ...
        """
        from vibenb.review.session import Session

        if has_kernel():
            show(Session(*self._runs))
        else:
            print(self)
