"""One suite side by side: the variants of a run, or the same suite in several runs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean
from typing import Final, Literal, TypeVar

from msgspec import Struct

from vibenb.engine.metrics import Metric
from vibenb.engine.paired import Paired, paired_difference, paired_gaps
from vibenb.engine.results import CaseResult, CheckResult, Cost, RunResult, SampleResult, SuiteResult
from vibenb.engine.stats import Count, wilson
from vibenb.engine.summary import leading_metrics
from vibenb.memory import bulk
from vibenb.store.ids import show_time
from vibenb.values import as_text
from vibenb.wording import clip, count, listed

Pair = tuple[RunResult, SuiteResult]
K = TypeVar("K")
_MOST_FOR_ALL_PAIRS = 4
"""With more columns than this, each is tested against the first alone."""

Agreement = Literal["verdicts", "unknown", "answers", "same"]
AGREEMENTS: Final[tuple[Agreement, ...]] = ("verdicts", "unknown", "answers", "same")
"""What differs between the columns of a row, in the order in which rows deserve a look."""


class Cell(Struct, frozen=True):
    """One case in one column."""

    case: CaseResult
    passes: int
    judged: int
    """Samples with a verdict from every check that can give one; `passes` of them passed all."""

    @property
    def rate(self) -> float | None:
        return self.passes / self.judged if self.judged else None

    @property
    def answered(self) -> bool:
        """It has a verdict, or an answer that only lacks a golden."""
        return bool(self.judged) or (
            all(check.status == "unreviewed" for check in self.case.checks)
            and any(sample.answer.can_be_judged for sample in self.case.samples)
        )


class CheckRow(Struct):
    key: str
    description: str
    cells: list[CheckResult | None]

    @property
    def disagree(self) -> bool:
        return len({cell.passes / cell.judged for cell in self.cells if cell and cell.judged}) > 1


class ComparedCase(Struct):
    id: str
    label: str
    cells: list[Cell | None]
    """None where a column lacks the case."""
    _agreement: Agreement | None = None

    @property
    def checks(self) -> list[CheckRow]:
        """Paired by what they check, so that their order does not count."""
        rows: dict[tuple[str, int], CheckRow] = {}
        for number, cell in enumerate(self.cells):
            if cell is None:
                continue
            for name, position in _named_checks(cell.case).items():
                check = cell.case.checks[position]
                row = rows.setdefault(
                    name, CheckRow(check.key, check.info.description, [None] * len(self.cells))
                )
                row.cells[number] = check
        return list(rows.values())

    @property
    def answers_differ(self) -> bool:
        answers = (
            frozenset(each.line.digest for each in cell.case.samples if each.answer.can_be_judged)
            for cell in self.cells
            if cell
        )
        return len(set(filter(None, answers))) > 1

    @property
    def disagree(self) -> bool:
        """The verdicts differ or, with no golden to judge by, the answers do. An error disagrees with nothing."""
        return self.agreement == "verdicts"

    @property
    def agreement(self) -> Agreement:
        self._agreement = self._agreement or self._find_agreement()
        return self._agreement

    def _find_agreement(self) -> Agreement:
        rates = {cell.rate for cell in self.cells if cell and cell.judged}
        if len(rates) > 1 or any(check.disagree for check in self.checks):
            return "verdicts"
        if any(cell and cell.case.status == "unreviewed" for cell in self.cells) and self.answers_differ:
            return "verdicts"
        if not all(cell and cell.answered for cell in self.cells):
            return "unknown"
        return "answers" if self.answers_differ else "same"


class Column(Struct, frozen=True):
    name: str
    suite: SuiteResult
    passes: int
    judged: int
    cases: int
    """Those with a judged sample. Known failures are left out, as they are of every metric."""
    samples: int
    errors: int
    """Samples that errored, were cut off or lack a judge's verdict. They are in neither count above."""
    rate: float | None
    """The mean over cases, so that one which was sampled more weighs no more."""
    interval: tuple[float, float]
    """Wilson's, with each case as one trial however often it was sampled."""
    cost: Cost
    """What the answers and their judging cost when they were made, also if they were reused since."""
    latency: float | None
    metrics: dict[str, Metric]
    """The gated metrics and the scores, by key."""


class PairedGap(Struct, frozen=True):
    first: int
    second: int
    """Columns, by number."""
    paired: Paired
    """Its p-value allows for the number of pairs tested."""
    sentence: str
    score: str = ""
    """The score whose means are compared; empty for the pass rate."""


class Comparison(Struct, frozen=True):
    suite: str
    columns: list[Column]
    rows: list[ComparedCase]
    differences: list[PairedGap]
    score_differences: list[PairedGap]

    @property
    def metrics(self) -> list[str]:
        """The keys of those that any column has, besides the pass rate."""
        keys = dict.fromkeys(key for column in self.columns for key in column.metrics)
        return [key for key in keys if key != "pass_rate"]

    @property
    def sentences(self) -> list[str]:
        sentences = []
        for gaps, which in ((self.differences, ""), (self.score_differences, " of scores")):
            sentences += [each.sentence for each in gaps]
            if len(gaps) > 1:
                sentences.append(f"The p-values allow for {len(gaps)} comparisons{which}.")
        return sentences

    @property
    def agreement(self) -> str:
        """How far the columns agree, case by case. Equal verdicts are not equal answers, and an error is neither."""
        found = Counter(row.agreement for row in self.rows)
        lacking = listed(
            column.name
            for row in self.rows
            if row.agreement == "unknown"
            for column, cell in zip(self.columns, row.cells, strict=True)
            if not (cell and cell.answered)
        )
        words = {
            "verdicts": "they disagree on {}",
            "unknown": "{} cannot be compared, for want of a judged answer from ",
            "answers": "they give different answers with the same verdict on {}",
            "same": "they give the same answers on {}",
        }
        parts = [
            words[kind].format(f"{found[kind]:,}") + lacking * (kind == "unknown")
            for kind in AGREEMENTS
            if found[kind]
        ]
        return f"Of {count(len(self.rows), 'case')}, {'; '.join(parts)}." if parts else "No case was run."


@bulk()
def compare(pairs: Sequence[Pair]) -> Comparison:
    """A column for each of one suite's results."""
    suites, names = [suite for _, suite in pairs], column_names(pairs)
    cells = [{case.id: _cell(case) for case in suite.cases} for suite in suites]
    labels = {case.id: case.info.label for suite in suites for case in suite.cases}
    rows = [
        ComparedCase(case, label, [column.get(case) for column in cells]) for case, label in labels.items()
    ]
    columns = [
        _column(*each) for each in zip(names, suites, (column.values() for column in cells), strict=True)
    ]
    return Comparison(suites[0].id, columns, rows, *_differences(rows, columns))


def compare_all(runs: Iterable[RunResult]) -> list[Comparison]:
    """A comparison for each suite id."""
    by_id: dict[str, list[Pair]] = {}
    for run in runs:
        for suite in run.suites:
            by_id.setdefault(suite.id, []).append((run, suite))
    return [compare(group) for group in by_id.values()]


def column_names(pairs: Sequence[Pair]) -> list[str]:
    """The shortest kind of name that tells them all apart."""
    one_suite = len({suite.id for _, suite in pairs}) == 1
    own = [_what_was_tried(run, suite) if one_suite else suite.name for run, suite in pairs]
    runs = [run for run, _ in pairs]
    stems = ["run"] * len(own) if len(set(own)) == 1 else own
    choices = (
        own,
        [f"{name} at {show_time(run.header.started)}" for name, run in zip(stems, runs, strict=True)],
        [f"{name} {run.id}" for name, run in zip(stems, runs, strict=True)],
    )
    return next((names for names in choices if len(set(names)) == len(names)), choices[-1])


def _what_was_tried(run: RunResult, suite: SuiteResult) -> str:
    variables = " ".join(f"{name}={as_text(value)}" for name, value in run.header.variables.items())
    return suite.info.variant or clip(" ".join(variables.split()), 40) or suite.info.target.name


def _tally(samples: Iterable[SampleResult], positions: Sequence[int]) -> Count:
    """A sample that lacks any verdict is left out whole: else a judge's outage would leave only the failures."""
    verdicts = [
        {each.outcomes[n].passed for n in positions} for each in samples if each.outcomes and positions
    ]
    return verdicts.count({True}), sum(None not in each for each in verdicts)


def _cell(case: CaseResult) -> Cell:
    reviewed = [position for position, check in enumerate(case.checks) if check.status != "unreviewed"]
    return Cell(case, *_tally(case.samples, reviewed))


def _column(name: str, suite: SuiteResult, cells: Iterable[Cell]) -> Column:
    judged, errors = [], 0
    for cell in cells:
        if cell.judged and not cell.case.info.xfail:
            judged.append(cell)
        if any(check.status != "unreviewed" for check in cell.case.checks):
            errors += len(cell.case.samples) - cell.judged
        else:
            errors += sum(not sample.answer.can_be_judged for sample in cell.case.samples)
    rate = sum(cell.passes / cell.judged for cell in judged) / len(judged) if judged else None
    return Column(
        name=name,
        suite=suite,
        passes=sum(cell.passes for cell in judged),
        judged=sum(cell.judged for cell in judged),
        cases=len(judged),
        samples=sum(len(case.samples) for case in suite.cases),
        errors=errors,
        rate=rate,
        interval=wilson((rate or 0) * len(judged), len(judged)),
        cost=Cost.of(call.answer.cost for call in suite.calls()),
        latency=suite.latency,
        metrics={each.key: each for each in leading_metrics(suite)},
    )


def _named_checks(case: CaseResult) -> dict[tuple[str, int], int]:
    """The position of each check, by its fingerprint and which of its equals it is."""
    names: dict[tuple[str, int], int] = {}
    for position, check in enumerate(case.checks):
        names[check.fingerprint, sum(name == check.fingerprint for name, _ in names)] = position
    return names


def _differences(
    rows: Sequence[ComparedCase], columns: Sequence[Column]
) -> tuple[list[PairedGap], list[PairedGap]]:
    """In pass rate, and in each score that both sides give."""
    names = [column.name for column in columns]
    pairs = [p for p in combinations(range(len(names)), 2) if len(names) <= _MOST_FOR_ALL_PAIRS or p[0] == 0]
    tests = {pair: _CommonGround(rows, *pair) for pair in pairs}
    rates = _holm({pair: paired_difference(evidence.counts) for pair, evidence in tests.items()})
    scores = _holm(
        {
            (a, b, key): paired_gaps(gaps)
            for (a, b), evidence in tests.items()
            for key, metric in columns[a].metrics.items()
            if metric.unit == "score" and (gaps := evidence.scores.get(key.removeprefix("check.")))
        }
    )
    return [
        PairedGap(a, b, paired, tests[a, b].sentence(paired, names[a], names[b]))
        for (a, b), paired in rates.items()
    ], [
        PairedGap(a, b, paired, paired.score_sentence(key, names[a], names[b]), key)
        for (a, b, key), paired in scores.items()
    ]


def _holm(results: dict[K, Paired]) -> dict[K, Paired]:
    """With p-values that allow for the number of tests, by Holm's method."""
    p_value = 0.0
    for rank, key in enumerate(sorted(results, key=lambda key: results[key].p_value)):
        p_value = min(1.0, max(p_value, (len(results) - rank) * results[key].p_value))
        results[key] = replace(results[key], p_value=p_value)
    return results


def _scores(samples: Iterable[SampleResult], position: int) -> list[float]:
    """A verdict with no score, as for a part that is absent, counts as 1 or 0."""
    outcomes = (each.outcomes[position] for each in samples if each.outcomes)
    scores = (each.passed if each.score is None else each.score for each in outcomes)
    return [score for score in scores if score is not None]


class _CommonGround:
    """What two columns can fairly be tested on: the checks that both made, and each answer only once."""

    def __init__(self, rows: Sequence[ComparedCase], first: int, second: int) -> None:
        self.counts: list[tuple[Count, Count]] = []
        self.scores: dict[str, list[float]] = {}
        """For each check, by key, each case's gap in mean score."""
        self._shared = self._unjudged = self._rechecked = self._known = 0
        self._seen: set[tuple[str, str, str]] = set()
        self._alike: dict[tuple[Count, Count], tuple[Count, Count]] = {}
        cells = (cell for row in rows for cell in (row.cells[first], row.cells[second]) if cell)
        self._any_reused = any(each.line.source != "call" for cell in cells for each in cell.case.samples)
        for row in rows:
            if (a := row.cells[first]) and (b := row.cells[second]):
                if a.case.info.xfail or b.case.info.xfail:
                    self._known += 1
                else:
                    self._add(a.case, b.case)
        self._seen.clear()

    def _add(self, a: CaseResult, b: CaseResult) -> None:
        in_a, in_b = _named_checks(a), _named_checks(b)
        common = [name for name in in_a if name in in_b and a.checks[in_a[name]].status != "unreviewed"]
        self._rechecked += in_a.keys() != in_b.keys()
        draws = [{self._draw(each): each for each in case.samples} for case in (a, b)]
        twice = {
            draw
            for own, other in (draws, draws[::-1])
            for draw, each in own.items()
            if each.line.source != "call" and (draw in other or draw in self._seen)
        }
        if self._any_reused:
            self._seen.update(*draws)
        self._shared += len(twice)
        kept = [[each for each in case.samples if self._draw(each) not in twice] for case in (a, b)]
        counts = (
            _tally(kept[0], [in_a[name] for name in common]),
            _tally(kept[1], [in_b[name] for name in common]),
        )
        self._unjudged += bool(common) and not twice and not (counts[0][1] and counts[1][1])
        self.counts.append(self._alike.setdefault(counts, counts))
        for name in in_a.keys() & in_b.keys():
            first, second = _scores(kept[0], in_a[name]), _scores(kept[1], in_b[name])
            if first and second:
                self.scores.setdefault(a.checks[in_a[name]].key, []).append(fmean(second) - fmean(first))

    @staticmethod
    def _draw(sample: SampleResult) -> tuple[str, str, str]:
        """A reused answer keeps the time that it first took, which tells it from an equal one made afresh."""
        return sample.line.key, sample.line.digest, str(sample.answer.seconds)

    def sentence(self, paired: Paired, first: str, second: str) -> str:
        left_out = [
            f"{count(number, noun)} {why}"
            for number, noun, why in (
                (self._unjudged, "case", "that errors left with no verdict on one side"),
                (self._known, "case", "known to fail"),
                (self._shared, "reused answer", "that would count twice"),
            )
            if number
        ]
        if self._rechecked:
            left_out.append(f"the checks that only one side made, in {count(self._rechecked, 'case')}")
        said = paired.sentence(first, second)
        return f"{said} Left out: {'; '.join(left_out)}." if left_out else said
