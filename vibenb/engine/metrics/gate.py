"""The gate: each metric against its floor and against the baseline."""

from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING, Final

from vibenb.engine import stats
from vibenb.engine.metrics import Metric, Metrics
from vibenb.engine.metrics.alike import Flawless
from vibenb.engine.metrics.measure import OF_CLASSES, Measurer, fill
from vibenb.engine.metrics.ratios import Ratio
from vibenb.engine.results import CaseResult, SuiteResult, worst
from vibenb.engine.verdicts import decide
from vibenb.errors import SuiteError
from vibenb.memory import bulk
from vibenb.store import ids
from vibenb.store.history import Status
from vibenb.wording import suggest

if TYPE_CHECKING:
    from vibenb.engine.planning.plan import Plan

_BROADEST: Final = ("pass_rate", "accuracy", "macro_f1", "macro_recall", "macro_precision")
_LEADING_SHARE: Final = 0.8
_ROUNDING: Final = 1e-9


@bulk()
def metrics_of(suite: SuiteResult, *, fields: bool) -> Metrics:
    measurer, floors = Measurer(suite, fields=fields), suite.info.gate
    metrics = measurer.metrics
    if suite.gated and suite.info.share:
        metrics.gate = "error"
    elif suite.gated:
        keys, leader = list(floors), _broadest(floors)
        if leader is None and suite.baseline and measurer.together:
            # A drop that is spread over the labels may be too small to show in any one of them.
            leader = max(measurer.together, key=lambda key: len(measurer.together[key].names))
            measurer.add(leader, None, measurer.together[leader])
            keys.append(leader)
        allowances = _false_alarms(keys, leader)
        for key, allowed in allowances.items():
            metric = metrics.all.setdefault(key, Metric(key, None, "rate", None, None, 0))
            metric.floor, ratio = floors.get(key), measurer.ratios.get(key)
            judged = ratio and any(each is not None for row in ratio.rows for each in row.samples)
            if ratio:
                fill(metric, ratio, tested=bool(judged))
            metric.status = _judge(ratio, floors.get(key, 0), allowed) if ratio and judged else "error"
        passed = [key for key in keys if metrics.all[key].status == "passed"]
        if passed and (stale := _stale_checks(suite)):
            hopeful = Measurer(suite, fields=fields, flawless=stale)
            ratios = hopeful.ratios | hopeful.together
            for key in passed:
                if _has_dropped(ratios[key].at_worst(), allowances[key]):
                    metrics.all[key].status = "unreviewed"
        metrics.gate = worst(Counter(each.status for each in metrics.all.values() if each.status))
    return metrics


def _stale_checks(suite: SuiteResult) -> Flawless:
    """The checks that an edit has parted from their baseline entries.

    An edit changes a made id, so for each case that is gone a new one is taken for its successor, the worst first.
    """
    if not suite.baseline or suite.info.approving:
        return {}
    found = {place: each for part in suite.by_slice(_stale) for place, each in part.items()}
    if removed := {ids.hidden(record.case) for record, _ in suite.removed}:
        cases, places = suite.cases, {ids.hidden(case.id): place for place, case in enumerate(suite.cases)}
        new = [at for name, at in places.items() if name not in suite.baseline and not cases[at].info.xfail]
        new.sort(key=lambda place: cases[place].status == "passed")
        for place in (
            *new[: len(removed - places.keys())],
            *(places[name] for name in removed & places.keys()),
        ):
            if positions := tuple(n for n, check in enumerate(cases[place].checks) if check.baseline is None):
                found[place] = positions
    return found


def _stale(suite: SuiteResult) -> Flawless:
    found: dict[int, tuple[int, ...]] = {}
    for place, case in enumerate(suite.cases, suite.first):
        for position, check in enumerate(case.checks):
            if check.stale:
                found[place] = (*found.get(place, ()), position)
    return found


def _broadest(keys: Collection[str]) -> str | None:
    return next((key for name in _BROADEST for key in keys if key.rpartition(".")[2] == name), None)


def _false_alarms(keys: Collection[str], leader: str | None) -> dict[str, float]:
    """Shares out the one false alarm in twenty. The broadest metric gets most, so more entries hardly blunt it."""
    if leader is None or len(keys) == 1:
        return dict.fromkeys(keys, stats.SIGNIFICANCE / len(keys))
    rest = (1 - _LEADING_SHARE) / (len(keys) - 1)
    return {key: stats.SIGNIFICANCE * (_LEADING_SHARE if key == leader else rest) for key in keys}


def _judge(ratio: Ratio, floor: float, allowed: float) -> Status:
    """Red if it would be with every error counted as right, and green if it would be with every one wrong."""
    if all(None not in row.samples for row in ratio.rows):
        return _status(ratio, floor, allowed)
    if (at_best := _status(ratio.at_best(), floor, allowed)) != "passed":
        return at_best
    return "passed" if _status(ratio.at_worst(), floor, allowed) == "passed" else "error"


def _status(ratio: Ratio, floor: float, allowed: float) -> Status:
    """The precision of a label that was never given counts as 0."""
    if (ratio.measured[0] or 0.0) < floor - _ROUNDING:
        return "failed"
    return "regressed" if _has_dropped(ratio, allowed) else "passed"


def _has_dropped(ratio: Ratio, allowed: float) -> bool:
    change = ratio.tested
    return bool(change and change.p_value is not None and change.difference < 0 and change.p_value <= allowed)


@bulk()
def refuse_unknown_keys(plan: "Plan") -> None:
    """Raises SuiteError for a key of `gate` that names no metric. The plan is of all the suite's cases."""
    suite = SuiteResult(plan.info, plan.store, plan.store.folder, [CaseResult(info) for info in plan.infos])
    for case in suite.cases:
        if "expected" in case.info.own:  # So that equal labels are read once.
            case.compare_with(plan.references.of(case.info), plan.references.rules_digest(case.id))
    decide(suite)
    measurer = Measurer(suite, fields=True)
    awaited = tuple(f"{prefix}{name}." for prefix in measurer.awaited for name in OF_CLASSES)
    for key, floor in plan.info.gate.items():
        name = key.partition(".")[0]
        if key in measurer.ratios or f"{key}.".startswith(awaited):
            if 0 <= floor <= 1 or key in measurer.scores:
                continue
            problem = f"the floor of `{key}` should be from 0 to 1, such as 0.9."
        elif name in ("cost", "latency") and f"check.{name}" not in measurer.ratios:
            problem = f"`{name}` can have no floor. Bound it with a `number` check on `$trace`."
        elif name in OF_CLASSES and not any(each.endswith("macro_f1") for each in measurer.ratios):
            problem = (
                f"`{key}` needs labels or fields. Give each case an `expected` that is a short label, or an "
                "object, and put a `golden` check on the part that holds it."
            )
        elif example := next((each for each in measurer.ratios if each.startswith(f"{key}.")), None):
            problem = (
                f"`{key}` takes a floor for each name: `{key}: {{{example[len(key) + 1 :]}: {floor:g}}}`."
            )
        else:
            problem = f"`{key}` names no metric, label, tag or check. {suggest(key, measurer.ratios)}"
        raise SuiteError(f"{plan.definition.where('gate')}: in `gate`, {problem}")
