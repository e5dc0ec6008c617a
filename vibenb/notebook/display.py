"""Showing runs in IPython: the widget where there is a kernel, else the terminal's report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vibenb.engine import reopen
from vibenb.engine.results import RunResult
from vibenb.errors import UsageError
from vibenb.store import journal

if TYPE_CHECKING:
    from vibenb.actions.run.job import Job
    from vibenb.review.session import Session


def has_kernel() -> bool:
    from IPython import get_ipython

    return getattr(get_ipython(), "kernel", None) is not None


def show_run(result: RunResult, job: "Job | None" = None) -> None:
    """A run that was kept in a variable, held to the store as it is now."""
    if not journal.running_as_ci():
        reopen.refresh(result)
        show_current(result, job)


def show_current(result: RunResult, job: "Job | None" = None) -> None:
    """With its job, the run can be sampled again from the widget."""
    if has_kernel():
        from vibenb.notebook.live import LiveSession
        from vibenb.review.session import Session

        show(LiveSession(job) if job else Session(result))
    else:
        from vibenb.reports import terminal

        print(terminal.render(result))


def show(session: "Session") -> None:
    from vibenb.notebook.widget import ReviewWidget

    ReviewWidget(session).show()


class Compared:
    """Runs side by side. In a notebook it displays as the comparison widget."""

    def __init__(self, runs: Sequence[RunResult]) -> None:
        from vibenb.review.viewer import Viewer

        self._runs = list({run.id: run for run in runs}.values())
        self._viewer = Viewer(self._runs)
        if not journal.running_as_ci() and (not self._viewer.parts or len(self._viewer.columns(0)) < 2):
            raise UsageError("There is nothing to compare. Name two different runs of one suite.")

    @property
    def sentences(self) -> list[str]:
        """Whether each difference in pass rate is real, paired by case."""
        return self._viewer.comparison(0).sentences if self._viewer.parts else []

    def __repr__(self) -> str:
        return "\n".join(self.sentences)

    def _ipython_display_(self) -> None:
        if not journal.running_as_ci():
            for run in self._runs:
                reopen.refresh(run)
            self.show_current()

    def show_current(self) -> None:
        from vibenb.review.session import Session

        if has_kernel():
            show(Session(*self._runs))
        else:
            print(self)
