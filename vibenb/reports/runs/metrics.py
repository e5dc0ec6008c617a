"""A suite's metrics, their change since the baseline, and the gate's verdict."""

from collections import Counter
from collections.abc import Iterator

from vibenb.engine.metrics import Confusion, Metric, Metrics
from vibenb.engine.results import SuiteResult
from vibenb.reports import metric_words as words
from vibenb.reports import phrases
from vibenb.reports.blocks import Block, Heading, Table, Text
from vibenb.values import Json
from vibenb.wording import clip, count, listed, more

_ROWS, _NAMES, _WIDTH = 10, 12, 40
"""How much is shown without --verbose."""
_LEFT_TO_DETAILS = ("accuracy", "macro_precision", "macro_recall")


def _difference(metric: Metric) -> str:
    assert metric.change is not None
    if abs(difference := metric.change.difference) < 1e-9:
        return "none"
    said = f"{difference * 100:+.1f} points" if metric.unit == "rate" else f"{difference:+.3g}"
    if difference > 0 or (chance := metric.change.p_value) is None:
        return said
    return f"{said} ({'p < 0.001' if chance < 0.001 else f'p = {chance:.2g}'})"


def gate_sentence(suite: SuiteResult) -> str:
    """Empty for a suite with no gate."""
    if not suite.gated:
        partly = "The gate is not applied, as only some of the cases ran. Each of them decides for itself."
        return partly if suite.info.gate else ""
    if suite.info.share:
        return "One shard cannot decide the gate. Get the verdict with `nbvibe join`."
    metrics = suite.headline()
    gated, missed = [each for each in metrics.all.values() if each.status], words.misses(metrics)
    said = " ".join(
        [f"{words.GATE[metrics.gate or 'error']}.", *missed[:3], *more(len(missed) - 3, "And {} more.")]
    )
    if suite.baseline and not suite.info.approving:
        said += _not_compared(suite, gated)
    if metrics.gate == "passed" and suite.status != "passed":
        cases = (name for part in suite.by_slice(_without_excuse) for name in part)
        said += f" But these cases need a golden, or must pass by themselves: {listed(cases)}."
    return said


def _without_excuse(suite: SuiteResult) -> list[str]:
    return [
        c.id for c in suite.cases if any(k.status != "passed" and not suite.excuses(c, k) for k in c.checks)
    ]


def _not_compared(suite: SuiteResult, gated: list[Metric]) -> str:
    """Where a drop would go unseen, as the baseline is of other cases, checks or goldens."""
    said = ""
    if unpaired := listed(each.key for each in gated if each.change is None and each.status == "passed"):
        said = f" Only the floor was applied to {unpaired}: the baseline has nothing to compare with."
    counts = suite.summed(_uncompared)
    if lacking := counts[True]:
        said += (
            f" A drop could go unseen in {lacking:,} of {count(counts.total(), 'case')}, which the baseline has with "
            "other checks or goldens, or not at all."
        )
    return said and f"{said} Renew it with `nbvibe baseline approve`."


def _uncompared(suite: SuiteResult) -> Counter[bool]:
    cases = [case for case in suite.cases if not case.info.xfail]
    lacking = {
        id(case) for case in cases for c in case.checks if c.baseline is None and c.status != "unreviewed"
    }
    return Counter({True: len(lacking), False: len(cases) - len(lacking)})


def lead(suite: SuiteResult, *, verbose: bool) -> Iterator[Block]:
    """What a reader wants first: each metric and its change, the cost's change, and what was edited."""
    edits, cost = list[str](), None
    if suite.baseline:
        from vibenb.actions.history.since_baseline import since_baseline

        edits, cost = since_baseline(suite)
    if not (edits or _is_telling(suite)):
        return
    metrics = suite.metrics(fields=False)
    yield Heading(f"{suite.name}: metrics")
    if metrics.telling:
        yield _table([each for each in metrics.all.values() if _leads(each)])
    elif change := (rate := metrics.all["pass_rate"]).change:
        yield Text(
            f"Pass rate: {words.number(change.before, rate.unit)} → {words.number(change.now, rate.unit)}"
        )
    yield from _changes(metrics, edits, cost, verbose)
    if sentence := gate_sentence(suite):
        yield Text(sentence, phrases.MARKS[suite.status][1] if suite.gated else None, style="ticked")


def _leads(metric: Metric) -> bool:
    return bool(metric.status) or (metric.of is None and not metric.name.endswith(_LEFT_TO_DETAILS))


def _is_telling(suite: SuiteResult) -> bool:
    """As `Metrics.telling`, but nothing is worked out for a suite that plainly has no gate, labels or scores."""
    checks, goldens = suite.info.checks, {case.golden_digest for case in suite.cases} - {""}
    outcomes = (each for sample in suite.samples() for each in sample.outcomes)
    may_be = (
        suite.info.gate
        or any(check.name or (check.needs_golden and "path" in check.options) for check in checks)
        or 0 < len(goldens) <= len(suite.cases) / 2
        or any(each.score not in (None, 0, 1) and each.counts is None for each in outcomes)
    )
    return bool(may_be) and suite.headline().telling


def _changes(metrics: Metrics, edits: list[str], before: float | None, verbose: bool) -> Iterator[Text]:
    """`before` is what an answer cost in the baseline."""
    cost = metrics.all.get("cost.mean")
    if before and cost and cost.value is not None:
        sides = f"{words.number(before, cost.unit)} → {words.value(cost)}"
        yield Text(f"Cost of an answer: {sides} ({cost.value / before - 1:+.0%})")
    if edits:
        yield Text(f"Since the baseline: {'; '.join(edits)}")
    for word, cases in (("Broke", metrics.broke), ("Fixed", metrics.fixed)):
        if cases:
            yield Text(f"{word} ({len(cases):,}): {listed(cases, len(cases) if verbose else _NAMES)}")


def _table(metrics: list[Metric]) -> Table:
    columns: dict[str, list[str | Text]] = {
        "Metric": [clip(each.key, _WIDTH) for each in metrics],
        "Value": [words.value(each) for each in metrics],
        "SD": ["" if each.spread is None else words.number(each.spread, each.unit) for each in metrics],
        "95% interval": [words.bounds(each) for each in metrics],
        "Cases": [f"{each.cases:,}" for each in metrics],
        "Baseline": [words.number(each.change.before, each.unit) if each.change else "" for each in metrics],
        "Change": [_difference(each) if each.change else "" for each in metrics],
        "Floor": ["" if each.floor is None else words.number(each.floor, each.unit) for each in metrics],
        "Gate": [_verdict(each) for each in metrics],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    right = [place for place, name in enumerate(columns) if name not in ("Metric", "Gate")]
    return Table(list(columns), list(zip(*columns.values(), strict=True)), right)


def _verdict(metric: Metric) -> Text | str:
    if metric.status is None:
        return ""
    sign, colour = phrases.MARKS[metric.status]
    return Text(f"{sign} {words.VERDICTS[metric.status]}", colour)


def details(suite: SuiteResult, *, verbose: bool) -> Iterator[Block]:
    """The labels, fields and tags, the worst first, then latency and cost."""
    if not _is_telling(suite):
        return
    metrics, most = suite.metrics(fields=False), None if verbose else _ROWS
    prefixes = [key.removesuffix("macro_f1") for key in metrics.all if key.endswith("macro_f1")]
    for prefix in prefixes:
        confusion = next((each for each in metrics.confusions if each.prefix == prefix), None)
        yield from _classes(metrics, prefix, confusion, most)
    whole = metrics.all["pass_rate"].cases
    tags = [each for each in metrics.all.values() if each.name == "tags" and each.cases < whole]
    if tags := sorted(tags, key=lambda each: each.value or 0):
        yield _table(tags[:most])
        yield from map(Text, more(len(tags) - len(tags[:most]), "and {} more tags"))
    spreads = [
        f"{name.capitalize()}: median {words.value(p50)}, 95th percentile {words.value(p95)}"
        for name in ("latency", "cost")
        if (p50 := metrics.all.get(f"{name}.p50")) and (p95 := metrics.all[f"{name}.p95"]).value is not None
    ]
    yield from map(Text, spreads)


def _classes(metrics: Metrics, prefix: str, confusion: Confusion | None, most: int | None) -> Iterator[Block]:
    found = sorted(
        (each for each in metrics.all.values() if each.name == f"{prefix}f1"),
        key=lambda each: each.value or 0,
    )
    kind, rows = "label" if confusion else "field", []
    for f1 in found[:most]:
        precision, recall = (metrics.all[f"{prefix}{name}.{f1.of}"] for name in ("precision", "recall"))
        values = [words.value(each) for each in (precision, recall, f1)]
        rows.append([clip(f1.of or "", _WIDTH), f"{recall.cases:,}", *values])
    if rows:
        title = f"{kind.capitalize()} ({prefix[:-1]})" if prefix else kind.capitalize()
        yield Table([title, "Cases", "Precision", "Recall", "F1"], rows, right=range(1, 5))
    yield from map(Text, more(len(found) - len(rows), f"and {{}} more {kind}s"))
    cells = sorted(confusion.cells.items(), key=lambda cell: -len(cell[1])) if confusion else []
    if mixed := [f"{a} as {b} ({count(len(cases), 'case')})" for (a, b), cases in cells if a != b]:
        yield Text(f"Mistaken: {listed(mixed, 5 if most else len(mixed))}")


def as_json(suite: SuiteResult) -> dict[str, Json]:
    """`metrics` has the values, keyed as in `gate`."""
    metrics = suite.metrics()
    values: dict[str, Json] = {}
    for metric in metrics.all.values():
        if metric.of is None:
            values[metric.name] = metric.value
        else:
            values.setdefault(metric.name, {})[metric.of] = metric.value
    return {
        "gate": metrics.gate,
        "metrics": values,
        "metricDetails": [record(each) for each in metrics.all.values()],
        "confusion": [
            {"check": each.prefix[:-1] or None, "expected": expected, "answered": answered, "cases": cases}
            for each in metrics.confusions
            for (expected, answered), cases in sorted(each.cells.items())
        ],
        "fixed": metrics.fixed,
        "broke": metrics.broke,
    }


def record(metric: Metric) -> dict[str, Json]:
    (low, high), change = metric.interval or (None, None), metric.change
    return {
        "metric": metric.key,
        "value": metric.value,
        "low": low,
        "high": high,
        "cases": metric.cases,
        "spread": metric.spread,
        "baseline": change.before if change else None,
        "change": change.difference if change else None,
        "p": change.p_value if change else None,
        "floor": metric.floor,
        "status": metric.status,
    }
