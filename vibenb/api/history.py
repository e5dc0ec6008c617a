"""Past runs, as Python sees them."""

import os
import warnings
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vibenb.actions import history as past
from vibenb.actions.project.project import Project
from vibenb.errors import UsageError
from vibenb.reports.history import trends
from vibenb.wording import suggest

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd


class History:
    """A suite's runs, or a project's. In a notebook it displays as the History widget.

    >>> past = vibenb.history("totals")
    """

    def __init__(self, project: Project, suite: str | None, last: int | None, experiments: bool) -> None:
        self._project, self._last, self._experiments = project, last, experiments
        self._trend = past.trend(past.read_project(project), suite, last, experiments=experiments)
        self._named: set[str] = set()
        self._name_damage()

    @property
    def runs(self) -> "pd.DataFrame":
        """A row for each run, oldest first. The counts are of checks.

        >>> len(vibenb.history("totals").runs)
        2
        """
        from vibenb.reports.history import frames

        return frames.runs_frame(self._trend, self._regressions)

    @property
    def cases(self) -> "pd.DataFrame":
        """A row for each case and a column for each run, holding its status. Those in trouble come first.

        >>> statuses = vibenb.history("totals").cases
        """
        from vibenb.reports.history import frames

        return frames.cases_frame(self._matrix(self._trend.points))

    @property
    def first_regression(self) -> str | None:
        """The break that is still open, else the first of these runs, and what changed there, in words.

        >>> story = vibenb.history("totals").first_regression
        """
        return trends.plain_breaks(self._regressions, self._trend.log)

    def check(self, case: str, check: str | None = None) -> "pd.DataFrame":
        """A row for each run of one check. `case` is an id or an input; `check` a type, if there are several.

        >>> march = vibenb.history("totals").check("march")
        """
        from vibenb.reports.history import frames

        log, suite = self._trend.log, self._trend.suite
        one = past.check_trend(
            log, case, suite, check, self._last, by_input=True, experiments=self._experiments
        )
        self._name_damage()
        return frames.check_frame(one)

    def pass_rate_chart(self) -> "alt.LayerChart":
        """The pass rate with its 95% interval, and marks for changes, approvals and breaks.

        >>> chart = vibenb.history().pass_rate_chart()
        """
        from vibenb.reports.history import charts

        return charts.pass_rate(self._trend, self._regressions)

    def cost_chart(self) -> "alt.LayerChart":
        """What each run cost.

        >>> chart = vibenb.history().cost_chart()
        """
        from vibenb.reports.history import charts

        return charts.cost(self._trend)

    def latency_chart(self) -> "alt.LayerChart":
        """Each run's median time to a new answer.

        >>> chart = vibenb.history().latency_chart()
        """
        from vibenb.reports.history import charts

        return charts.latency(self._trend)

    def metric_chart(self, name: str | None = None) -> "alt.LayerChart":
        """A gated metric against its floor, or a score's mean, with its 95% interval. By default the first.

        `name` is as in the `metric.NAME` columns of `runs`.

        >>> cases = [{"input": "yes", "expected": "yes"}]
        >>> run = Suite("echo", function=lambda ctx: ctx.input, cases=cases, gate={"pass_rate": 0.9}).run()
        >>> chart = vibenb.history("echo").metric_chart("pass_rate")
        """
        from vibenb.reports.history import charts

        names = self._trend.metric_names
        if not names:
            raise UsageError("These runs have no gated metric and no score. Add a `gate` to the suite.")
        if name is not None and name not in names:
            raise UsageError(f"These runs have no metric {name!r}. {suggest(name, names)}")
        return charts.metric(self._trend, name or names[0])

    def heat_map(self, cases: int = 40, runs: int = 40) -> "alt.LayerChart":
        """The cases that most need a look, by the latest runs.

        >>> chart = vibenb.history().heat_map(cases=10)
        """
        from vibenb.reports.history import charts

        return charts.heat_map(self._trend, self._matrix(self._trend.points[-runs:]), slice(cases))

    def __repr__(self) -> str:
        return f"<History of {self._trend.suite or 'all suites'}: {len(self._trend.points):,} runs>"

    def _ipython_display_(self) -> None:
        from vibenb.notebook.display import show_history

        show_history(self._project, self._trend.suite, self._last, experiments=self._experiments)

    @cached_property
    def _regressions(self) -> past.Regressions:
        found = past.find_regressions(self._trend)
        self._name_damage()
        return found

    def _matrix(self, points: list[past.Point]) -> past.Matrix:
        found = past.matrix(self._trend.log, points)
        self._name_damage()
        return found

    def _name_damage(self) -> None:
        for path, problem in self._trend.log.damaged.items():
            if path not in self._named:
                self._named.add(path)
                warnings.warn(f"Left out of this history: {problem}", stacklevel=4)


def history(
    suite: str | None = None,
    last: int | None = None,
    folder: str | os.PathLike[str] = ".",
    *,
    experiments: bool = False,
) -> History:
    """The runs of one suite or of all, from the CLI and from notebooks; with `last`, only so many.

    >>> vibenb.history("totals", last=10)
    <History of totals: 2 runs>
    """
    return History(Project(Path(folder).resolve()), suite, last, experiments)
