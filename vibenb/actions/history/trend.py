"""Pass rate, cost and latency from run to run, for one suite or for all, and what was edited in between."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from msgspec import Struct

from vibenb.actions.history.log import Log, Shown, SuiteRun
from vibenb.engine import served
from vibenb.engine.stats import wilson
from vibenb.errors import UsageError
from vibenb.store.history import MetricPoint, Spread, Status, SuiteSummary, Summary, digests
from vibenb.values import ABSENT, Json, as_text, digest
from vibenb.wording import clip, listed

_LONGEST_VALUE = 60


class SuiteEdit(Struct):
    kind: str
    """Such as `prompt`, `model` or `checks`."""
    old: SuiteRun
    new: SuiteRun
    detail: str = ""
    """Such as `temperature 0 → 0.7`."""

    @property
    def text(self) -> str:
        return f"{self.kind}: {self.detail}" if self.detail else f"{self.kind} edited"

    def prompts(self, log: Log) -> tuple[str, str] | None:
        """The text before and after, for a change of prompt where both were kept."""
        if self.kind != "prompt":
            return None
        old, new = log.details(self.old), log.details(self.new)
        return (old.prompt, new.prompt) if old and new else None


def of_target(old: SuiteRun, new: SuiteRun) -> list[SuiteEdit]:
    """What holds for every case. An imported run names no target, so nothing is said to differ from it."""
    a, b = old.suite, new.suite
    if not (a.target and b.target):
        return []
    found = {"prompt": ""} if a.prompt != b.prompt else {}
    if a.target != b.target:
        found["function" if b.code else "model"] = f"{a.target} → {b.target}"
    elif a.code != b.code and bool(a.setup) == bool(b.setup):  # Format 1 digested less of the code.
        found["function"] = ""
    if detail := _values(a.parameters, b.parameters):
        found["parameters"] = detail
    if a.digested or b.digested:
        found |= {"variables": ""} if _digests(a) != _digests(b) else {}
    elif detail := _values(a.variables, b.variables):
        found["variables"] = detail
    if a.setup and b.setup:
        was, now = a.setup.suite, b.setup.suite
        found |= {kind: "" for kind in was | now if was.get(kind) != now.get(kind)}
        if a.setup.runs != b.setup.runs:
            found["runs"] = f"{a.setup.runs} → {b.setup.runs}"
    if versions := served.changes(a.served, b.served):
        found["served model"] = "; ".join(versions)
    return [SuiteEdit(kind, old, new, detail) for kind, detail in found.items()]


def of_cases(old: SuiteRun, new: SuiteRun) -> list[SuiteEdit]:
    """What depends on which cases ran."""
    a, b = old.suite, new.suite
    if not _comparable(a, b):
        return []
    found, same_cases = {}, a.inputs == b.inputs
    if not same_cases:
        before, after = sum(a.cases.values()), sum(b.cases.values())
        found["cases"] = f"{before:,} → {after:,}" if before != after else ""
    if a.expect != b.expect:
        found["checks"] = ""
    if a.goldens != b.goldens:
        found["goldens"] = ""
    if a.setup and b.setup:
        for kind in a.setup.cases | b.setup.cases:
            was, now = a.setup.cases.get(kind, Spread()), b.setup.cases.get(kind, Spread())
            if was.values != now.values or (same_cases and was.owners != now.owners):
                found[kind] = f"{_names(was)} → {_names(now)}" if was.names != now.names else ""
        explained = not same_cases or {"input template", "variables"} & {c.kind for c in of_target(old, new)}
        if a.setup.sent != b.setup.sent and not explained:
            found["text filled into the inputs"] = ""
    return [SuiteEdit(kind, old, new, detail) for kind, detail in found.items()]


def not_known(old: SuiteRun, new: SuiteRun) -> str:
    """Why the two may differ in more than is found; empty if they cannot."""
    a, b = old.suite, new.suite
    if not (a.target and b.target):
        return "an imported run names no prompt or model"
    if not (a.setup and b.setup):
        return "vibenb 0.1.0 kept no record of the input template, cases' models, `base_url`, `env` or helper code"
    if not _comparable(a, b):
        return (
            "the two ran different selections of cases, so an edit to cases, checks or goldens would not show"
        )
    return ""


def _comparable(a: SuiteSummary, b: SuiteSummary) -> bool:
    """A filtered run has other cases without any having been edited."""
    return bool(a.inputs and b.inputs) and (a.inputs == b.inputs or not (a.filtered or b.filtered))


def _digests(suite: SuiteSummary) -> dict[str, Json]:
    return suite.variables if suite.digested else digests(suite.variables)


def _names(spread: Spread) -> str:
    return listed(spread.names, 3) or "(unset)"


def _values(old: dict[str, Json], new: dict[str, Json]) -> str:
    if not (old or new) or digest(old) == digest(new):
        return ""
    return ", ".join(
        f"{name} {_short(old.get(name, ABSENT))} → {_short(new.get(name, ABSENT))}"
        for name in old | new
        if name not in old or name not in new or digest(old[name]) != digest(new[name])
    )


def _short(value: Json) -> str:
    text = "(unset)" if value is ABSENT else as_text(value) or '""'
    return clip(text, _LONGEST_VALUE)


Scope = Literal["whole", "filtered", "some suites", "reused", "replay", "experiment"]
"""Only a `whole` run, of every case and on new answers, says how the rate has moved."""


class Point(Struct, eq=False, dict=True):
    """One run, or one variant of a comparison."""

    entries: list[SuiteRun]
    number: int = 0
    """Its place in the whole history, from 1."""
    scope: Scope = "whole"
    changes: list[SuiteEdit] = []
    """Since the run before it, experiments aside."""

    @property
    def run(self) -> Summary:
        return self.entries[0].run

    @property
    def run_id(self) -> str:
        return self.entries[0].run_id

    @property
    def time(self) -> dt.datetime:
        return self.run.started

    @property
    def variant(self) -> str:
        return self.entries[0].suite.variant

    @property
    def approved(self) -> bool:
        return any(entry.approved for entry in self.entries)

    @cached_property
    def cases(self) -> dict[Shown, int]:
        return _total([(entry.suite.cases, entry.suite.unsettled_cases) for entry in self.entries])

    @property
    def known(self) -> Counter[Status]:
        """Those among `cases` that failed as their `xfail` says."""
        return sum((Counter(entry.suite.known) for entry in self.entries), Counter())

    @cached_property
    def checks(self) -> dict[Shown, int]:
        return _total([(entry.suite.checks, entry.suite.unsettled_checks) for entry in self.entries])

    @property
    def lapses(self) -> int:
        return sum(entry.suite.lapses for entry in self.entries)

    @property
    def dropped(self) -> bool:
        return any(entry.suite.dropped for entry in self.entries)

    @property
    def statuses(self) -> set[Shown]:
        """Those that its verdict rests on. A suite with a gate or known failures gives one of its own."""
        suites = [entry.suite for entry in self.entries]
        plain = [suite for suite in suites if not suite.verdict]
        found = {*_total([(suite.cases, suite.unsettled_cases) for suite in plain])}
        found.update("regressed" for suite in plain if suite.dropped)
        return found | {suite.verdict for suite in suites if suite.verdict}

    @property
    def passed(self) -> int:
        return self.checks.get("passed", 0)

    @property
    def failed(self) -> int:
        checks = self.checks
        return checks.get("failed", 0) + checks.get("regressed", 0)

    @property
    def rate(self) -> float | None:
        """Of all the checks. Only one that passed counts, and only by the share of its answers that passed."""
        if not (self.passed or self.failed):
            return None
        return sum(entry.suite.credit or 0 for entry in self.entries) / sum(self.checks.values())

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, at 95%. A case's checks judge one answer, so they weigh as one trial between them."""
        rate = self.rate
        if rate is None or self.reused:
            return None
        trials = max(1, sum(self.cases.values()) - self.known.total())
        return wilson(rate * trials, trials)

    @property
    def samples(self) -> tuple[int, int]:
        """The new answers that passed, and that were judged."""
        return sum(e.suite.passes for e in self.entries), sum(e.suite.judged for e in self.entries)

    @property
    def reused(self) -> int:
        return sum(entry.suite.reused for entry in self.entries)

    @property
    def cost(self) -> float | None:
        """None if any price is unknown."""
        costs = [entry.suite.cost for entry in self.entries]
        return None if None in costs else sum(cost or 0.0 for cost in costs)

    @property
    def latency(self) -> float | None:
        """The median time to a new answer. Over several suites, their medians weighted by their cases."""
        suites = [entry.suite for entry in self.entries]
        timed = [(suite.latency, sum(suite.cases.values())) for suite in suites if suite.latency is not None]
        weight = sum(cases for _, cases in timed)
        return sum(seconds * cases for seconds, cases in timed) / weight if weight else None


class Trend(Struct):
    log: Log
    suite: str | None
    """None for several together."""
    points: list[Point]
    earlier: list[Point]
    """Those that `last` cut off."""
    repeats: int = 0
    """Runs left out because they only repeated the verdicts of answers that are already counted."""
    experiments: int = 0
    """Runs left out because they are not plain."""

    def name(self, suite: str, text: str, joint: str = "/") -> str:
        """A case or a change, with its suite where there are several."""
        return text if self.suite else f"{suite}{joint}{text}"

    def metrics(self, point: Point) -> dict[str, MetricPoint]:
        """The run's gated metrics and scores."""
        suites = (entry.suite for entry in point.entries)
        return {self.name(suite.id, key): each for suite in suites for key, each in suite.metrics.items()}

    @property
    def metric_names(self) -> list[str]:
        """Those of the latest runs first."""
        return list(dict.fromkeys(name for point in reversed(self.points) for name in self.metrics(point)))


def trend(log: Log, suite: str | None = None, last: int | None = None, *, experiments: bool = False) -> Trend:
    if last is not None and last < 1:
        raise UsageError(f"`last` is a number of runs, so it must be at least 1, not {last}.")
    if suite is not None:
        suite = log.pick(suite)
    elif len(log.suites) == 1:
        suite = log.suites[0]
    runs: dict[tuple[str, str], Point] = {}
    for entry in log.entries:
        if suite in (None, entry.suite.id):
            runs.setdefault((entry.run_id, entry.suite.variant), Point([])).entries.append(entry)
    asked = [point for point in runs.values() if experiments or not point.run.experiment]
    points = _follow(asked)
    _set_scopes(points, log.defined)
    cut = max(0, len(points) - last) if last else 0
    for point in points[cut:]:
        for entry in point.entries:
            log.weigh(entry)
    left_out = set() if experiments else {point.run_id for point in runs.values() if point.run.experiment}
    return Trend(log, suite, points[cut:], points[:cut], len(asked) - len(points), len(left_out))


def _follow(points: list[Point]) -> list[Point]:
    """Number the runs and find what changed at each, leaving out those that tell nothing new."""
    latest: dict[str, SuiteRun] = {}
    unfiltered: dict[str, SuiteRun] = {}
    kept: list[Point] = []
    for point in points:
        for entry in point.entries:
            if old := latest.get(entry.suite.id):
                point.changes += of_target(old, entry)
            if old := (latest if entry.suite.filtered else unfiltered).get(entry.suite.id):
                point.changes += of_cases(old, entry)
        if not point.changes and all(_repeats(latest.get(each.suite.id), each) for each in point.entries):
            for entry in point.entries:
                latest[entry.suite.id].approved |= entry.approved
            continue
        kept.append(point)
        point.number = len(kept)
        for entry in () if point.run.experiment else point.entries:
            latest[entry.suite.id] = entry
            if not entry.suite.filtered:
                unfiltered[entry.suite.id] = entry
    return kept


def _repeats(old: SuiteRun | None, new: SuiteRun) -> bool:
    suite = new.suite
    nothing_new = suite.reused and not suite.judged and suite.latency is None and not suite.cost
    same = old and old.suite.verdicts == suite.verdicts and old.run.problems == new.run.problems
    same = same and old and old.suite.verdict == suite.verdict
    return bool(nothing_new and suite.verdicts and same)


def _set_scopes(points: list[Point], defined: Iterable[str]) -> None:
    """A run lacks a suite that ran before it, if that suite runs again later or is still in the project."""
    last_seen = {entry.suite.id: point.number for point in points for entry in point.entries}
    last_seen |= dict.fromkeys(defined, len(points))
    living: set[str] = set()
    for point in points:
        if point.run.experiment:
            point.scope = "experiment"
            continue
        ran = {entry.suite.id for entry in point.entries}
        living = {name for name in living if last_seen[name] >= point.number} | ran
        if any(entry.suite.filtered for entry in point.entries):
            point.scope = "filtered"
        elif living != ran:
            point.scope = "some suites"
        elif point.run.replay:
            point.scope = "replay"
        elif point.reused:
            point.scope = "reused"


def _total(counts: list[tuple[dict[Status, int], int]]) -> dict[Shown, int]:
    """Each count comes with the number of its errors that are only unsettled."""
    total: dict[Shown, int] = {}
    for each, unsettled in counts:
        for status, number in each.items():
            total[status] = total.get(status, 0) + number
        if unsettled:
            total["error"] -= unsettled
            total["unsettled"] = total.get("unsettled", 0) + unsettled
    return {status: number for status, number in total.items() if number}
