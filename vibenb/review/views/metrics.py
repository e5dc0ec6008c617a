"""The Metrics view: tables with their charts, and which cases stand behind each row and cell."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final

import msgspec

from vibenb.engine.metrics import OTHER, Confusion, Metric, Metrics
from vibenb.reports import metric_words as words
from vibenb.review.common import Shown, Spec, View, spec_of
from vibenb.wording import clip, count, percent

_MATRIX_LABELS: Final = 16
_MOST_ROWS: Final = 500
_CHANGES: Final = ("Broke since the baseline", "Fixed since the baseline")
Pick = dict[str, str]
"""The fields of a query that lists some cases. Empty for a row that lists none."""


class Figure(View):
    text: str
    aside: str = ""


class MetricRow(View):
    name: str
    figures: list[Figure]
    pick: Pick = {}
    status: Shown | None = None


class MetricSection(View):
    title: str
    note: str
    header: list[str] = []
    rows: list[MetricRow] = []
    chart: Spec | None = None


class MetricsView(View):
    sections: list[MetricSection]


def cells(metrics: Metrics) -> dict[str, list[str]]:
    """The ids of the cases that each value of a query's `cell` lists."""
    found = dict(zip(_CHANGES, (metrics.broke, metrics.fixed), strict=True))
    for confusion in metrics.confusions:
        for (expected, given), ids in confusion.cells.items():
            found[_cell(confusion.prefix, expected, given)] = ids
            found.setdefault(_cell(confusion.prefix, expected), []).extend(ids)
    return found


def view(metrics: Metrics, *, charts: bool = True) -> MetricsView:
    return MetricsView([each for each in _Sections(metrics, charts).all() if each.rows or each.chart])


def _cell(prefix: str, expected: str, given: str | None = None) -> str:
    said = f"{prefix[:-1]}: " * bool(prefix) + f"expected {msgspec.json.encode(expected).decode()}"
    if given is None:
        return said
    return (
        f"{said}, answered {'none of the labels' if given == OTHER else msgspec.json.encode(given).decode()}"
    )


def _figure(metric: Metric) -> Figure:
    return Figure(words.value(metric), words.bounds(metric))


def _worst_first(metric: Metric) -> float:
    return metric.value or 0.0


class _Sections:
    def __init__(self, metrics: Metrics, charts: bool) -> None:
        self._metrics, self._charts = metrics, charts
        self._all = list(metrics.all.values())
        self._labelled = {confusion.prefix for confusion in metrics.confusions}

    def all(self) -> Iterator[MetricSection]:
        metrics = self._metrics
        gated = [each for each in self._all if each.status]
        yield self._table("Gate", "These decide the verdict. The upright bar is the floor.", gated)
        changed = zip(_CHANGES, (metrics.broke, metrics.fixed), strict=True)
        rows = [MetricRow(name, [Figure(f"{len(ids):,}")], {"cell": name}) for name, ids in changed if ids]
        yield MetricSection("Against the baseline", "", ["", "Cases"], rows)
        rates = [each for each in self._all if each.of is None and each.unit == "rate" and each.cases]
        yield self._table("Overall", "Each case counts once, however often it was sampled.", rates)
        tags = sorted((each for each in self._all if each.name == "tags"), key=_worst_first)
        yield self._table("Pass rate by tag", "Lowest first.", tags, [each.of or "" for each in tags])
        yield self._table("Scores", "Means over cases.", [each for each in self._all if each.unit == "score"])
        for confusion in metrics.confusions:
            yield from self._confusion(confusion)
        for each in self._all:
            if each.of is None and each.name.endswith("macro_f1"):
                yield self._classes(each.name.removesuffix("macro_f1"))
        yield self._percentiles()

    def _pick(self, metric: Metric) -> Pick:
        prefix = metric.name[: metric.name.rfind(".") + 1]
        if metric.of is not None and metric.name == "tags":
            return {"tag": metric.of}
        is_label = (
            metric.of is not None and prefix in self._labelled and not metric.name.endswith("precision")
        )
        return {"cell": _cell(prefix, metric.of or "")} if is_label else {}

    def _table(
        self, title: str, note: str, metrics: list[Metric], names: Sequence[str] = ()
    ) -> MetricSection:
        gate = title == "Gate"
        columns = {"Value, with 95% interval": [_figure(each) for each in metrics]}
        if any(each.spread is not None for each in metrics) and not gate:
            columns["Standard deviation"] = [Figure(words.number(each.spread, each.unit)) for each in metrics]
        if gate:
            columns["Floor"] = [Figure(words.number(each.floor, each.unit)) for each in metrics]
        if any(each.change for each in metrics):
            columns["Baseline ○"] = [_baseline(each) for each in metrics]
        if gate:
            columns["Verdict"] = [Figure(words.VERDICTS[each.status or "error"]) for each in metrics]
        else:
            columns["Cases"] = [Figure(f"{each.cases:,}") for each in metrics]
        rows = [
            MetricRow(name, figures, self._pick(each), each.status if gate else None)
            for each, name, *figures in zip(
                metrics, names or [each.key for each in metrics], *columns.values(), strict=True
            )
        ]
        return self._section(MetricSection(title, note, ["", *columns], rows), metrics)

    def _classes(self, prefix: str) -> MetricSection:
        f1s = sorted((each for each in self._all if each.name == f"{prefix}f1"), key=_worst_first)
        rows = []
        for f1 in f1s:
            precision, recall = (
                self._metrics.all[f"{prefix}{kind}.{f1.of}"] for kind in ("precision", "recall")
            )
            figures = [*map(_figure, (precision, recall, f1)), Figure(f"{recall.cases:,}")]
            rows.append(MetricRow(f1.of or "", figures, self._pick(f1)))
        title = ("Labels" if prefix in self._labelled else "Fields") + f" of {prefix[:-1]}" * bool(prefix)
        note = (
            "Lowest F1 first. The chart is of F1"
            + ", with a ring at the baseline" * any(f1.change for f1 in f1s)
            + "."
        )
        header = ["", "Precision", "Recall", "F1", "Cases"]
        return self._section(MetricSection(title, note, header, rows), f1s)

    def _section(self, section: MetricSection, metrics: Sequence[Metric]) -> MetricSection:
        if len(section.rows) > _MOST_ROWS:
            section.note += f" The first {_MOST_ROWS} of {len(section.rows):,}."
            del section.rows[_MOST_ROWS:]
        if self._charts and metrics:
            from vibenb.reports import metric_charts

            picks = [row.pick for row in section.rows]
            section.chart = spec_of(metric_charts.intervals(metrics[:_MOST_ROWS], picks))
        return section

    def _confusion(self, confusion: Confusion) -> Iterator[MetricSection]:
        """Of many labels, the matrix has those that are confused most, and a table has every kind of mistake."""
        from vibenb.reports import metric_charts

        prefix, sizes = confusion.prefix, Counter({pair: len(ids) for pair, ids in confusion.cells.items()})
        totals: Counter[str] = Counter()
        for (expected, _), size in sizes.items():
            totals[expected] += size
        mistakes = [(pair, size) for pair, size in sizes.most_common() if pair[0] != pair[1]]
        ranked = dict.fromkeys([*(label for pair, _ in mistakes for label in pair), *confusion.labels])
        labels = sorted([label for label in ranked if label in confusion.labels][:_MATRIX_LABELS])
        columns = labels + [OTHER] * any(sizes[label, OTHER] for label in labels if OTHER not in labels)
        marks = [
            {"row": row, "column": column, "cases": size, "share": size / totals[expected]}
            | {"right": expected == given, "pick": {"cell": (cell := _cell(prefix, expected, given))}}
            | {"says": f"{cell}: {count(size, 'case')}"}
            for row, expected in enumerate(labels)
            for column, given in enumerate(columns)
            if (size := sizes[expected, given])
        ]
        of, is_cut = f" of {prefix[:-1]}" * bool(prefix), len(labels) < len(confusion.labels)
        note = f"The {len(labels)} of {len(confusion.labels):,} labels that are confused most. " * is_cut
        if marks:
            chart = spec_of(metric_charts.confusion(marks, labels, columns))
            yield MetricSection(
                f"Confusion matrix{of}", f"{note}Choose a cell to list its cases.", chart=chart
            )
        rows = [
            MetricRow(
                f"{clip(expected, 100)} → {clip(given, 100)}",
                [Figure(f"{size:,}"), Figure(percent(size / totals[expected]))],
                {"cell": _cell(prefix, expected, given)},
            )
            for (expected, given), size in mistakes * is_cut
        ]
        header = ["Expected → answered", "Cases", "Of those expected"]
        yield self._section(MetricSection(f"Mistakes{of}", "Commonest first.", header, rows), [])

    def _percentiles(self) -> MetricSection:
        rows = [
            MetricRow(name, [_figure(self._metrics.all[f"{name}.{of}"]) for of in ("p50", "p95", "mean")])
            for name in ("latency", "cost")
            if f"{name}.p50" in self._metrics.all
        ]
        header = ["", "Median", "95th percentile", "Mean"]
        return MetricSection("Latency and cost", "Of one answer, when it was made.", header, rows)


def _baseline(metric: Metric) -> Figure:
    if (change := metric.change) is None:
        return Figure("–")
    moved = (
        f"{change.better:,} better, {change.worse:,} worse" if change.better or change.worse else "no change"
    )
    return Figure(words.number(change.before, metric.unit), moved)
