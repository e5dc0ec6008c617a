"""Variants or runs side by side: their rates, their cases, and one case's outputs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vibenb import diffing
from vibenb.actions.compare.comparison import AGREEMENTS, Cell, Column, ComparedCase, Comparison
from vibenb.actions.goldens.answers import Answers
from vibenb.diffing.word_diff import Segment
from vibenb.engine.results import CaseResult, SampleResult
from vibenb.marks import types_if_unlike, untyped
from vibenb.reports import metric_words, phrases
from vibenb.review.common import (
    LINE,
    PAGE,
    PASSAGE,
    Page,
    Passage,
    Shown,
    View,
    inputs,
    page,
    reason,
    sample_status,
    status_of,
    word,
)
from vibenb.review.views.detail import can_bless, folded
from vibenb.review.views.summary import standing
from vibenb.values import ABSENT, Json, laid_out
from vibenb.wording import clip, percent


class RateView(View):
    value: float
    low: float
    high: float
    text: str
    interval: str


class ColumnView(View):
    name: str
    tally: str
    rate: RateView | None
    cost: str
    latency: str
    metrics: list[str]


class CellView(View):
    status: Shown
    text: str


class ComparedRow(View):
    id: str
    label: str
    disagrees: bool
    cells: list[CellView | None]


class ComparisonView(View):
    columns: list[ColumnView]
    metrics: list[str]
    """The names of the gated metrics and scores, which each column gives in this order."""
    sentences: list[str]
    agreement: str
    disagreements: int
    page: Page[ComparedRow]


class SampleAddress(View):
    part: int
    case: int
    repeat: int
    stamp: str


class SideAnswer(View):
    """Samples that gave one answer."""

    repeat: int
    label: str
    status: Shown
    reason: str
    bless: SampleAddress | None
    words: list[Segment] = []
    """The output, with what sets it apart from the first column's."""
    summary: str = ""


class SideView(View):
    name: str
    status: Shown
    word: str
    reason: str
    opens_at: int | None
    """The repeat of the answer that most needs a look."""
    answers: list[SideAnswer]
    """In the order of sampling, which no verdict changes."""


class SideBySide(View):
    id: str
    input: list[Passage]
    sides: list[SideView]


class _Output(NamedTuple):
    side: SideView
    view: SideAnswer
    value: Json


def compared(
    comparison: Comparison, rows: Sequence[ComparedCase], at: int, size: int = PAGE
) -> ComparisonView:
    return ComparisonView(
        columns=[_column(column, comparison.metrics) for column in comparison.columns],
        metrics=comparison.metrics,
        sentences=list(comparison.sentences),
        agreement=comparison.agreement,
        disagreements=sum(row.disagree for row in comparison.rows),
        page=page(rows, at, _row, size),
    )


def disagreements_first(comparison: Comparison) -> list[ComparedCase]:
    return sorted(comparison.rows, key=lambda row: AGREEMENTS.index(row.agreement))


def beside(comparison: Comparison, row: ComparedCase, readers: Mapping[int, Answers]) -> SideBySide:
    """`readers` has one for each column in order, by the number of its part."""
    sides: list[SideView] = []
    outputs: list[_Output] = []
    for column, cell, (part, answers) in zip(comparison.columns, row.cells, readers.items(), strict=True):
        status = status_of(cell.case) if cell else "pending"
        sides.append(side := SideView(column.name, status, word(status), "", None, []))
        if cell:
            outputs += _fill(side, part, answers, cell.case)
    if outputs:
        _mark_differences(*outputs)
    return SideBySide(row.id, [*_files(comparison, row), *_asked(comparison, row)], sides)


def _asked(comparison: Comparison, row: ComparedCase) -> list[Passage]:
    """A turn that the model answered is shown once for each column, from the sample that most needs a look."""
    given = {
        column.name: (column.suite, cell.case)
        for column, cell in zip(comparison.columns, row.cells, strict=True)
        if cell
    }
    first = next(iter(given.values()))[1]
    if not any(turn.get("open") for turn in first.info.turns):
        return inputs(first)
    said = {
        name: inputs(case, suite.body(case.telling) if case.telling else None)
        for name, (suite, case) in given.items()
    }
    found = []
    for passage in inputs(first):
        own = (
            (name, each) for name, passages in said.items() for each in passages if each.name == passage.name
        )
        is_reply = passage.name.startswith("reply ")
        found += [Passage(f"{each.name}, {name}", each.text) for name, each in own] if is_reply else [passage]
    return found


def _files(comparison: Comparison, row: ComparedCase) -> list[Passage]:
    """Their names; for each column, if they were not given the same ones."""
    pairs = zip(comparison.columns, row.cells, strict=True)
    given = {column.name: cell.case.info.files for column, cell in pairs if cell}
    alike = len(set(given.values())) == 1
    found = [
        Passage("files" if alike else f"files of {name}", phrases.file_names(files, digests=not alike))
        for name, files in given.items()
        if files
    ]
    return found[:1] if alike else found


def _column(column: Column, keys: Sequence[str]) -> ColumnView:
    rate, (low, high) = None, column.interval
    if column.rate is not None:
        rate = RateView(column.rate, low, high, percent(column.rate), f"{percent(low)} to {percent(high)}")
    latency = "" if column.latency is None else phrases.duration(column.latency)
    metrics = [metric_words.with_spread(each) if each else "–" for each in map(column.metrics.get, keys)]
    _, tally, counts = standing(column.suite)
    if counts["outdated"]:
        tally = phrases.tally(Counter(map(_verdict, column.suite.cases)))
    return ColumnView(column.name, tally, rate, phrases.cost(column.cost), latency, metrics)


def _verdict(case: CaseResult) -> Shown:
    """Runs are compared because something was edited between them, so an earlier one keeps its verdicts."""
    return case.status if (shown := status_of(case)) == "outdated" else shown


def _row(row: ComparedCase) -> ComparedRow:
    label = "" if row.label == row.id else clip(row.label, LINE)
    return ComparedRow(row.id, label, row.disagree, [_cell(cell) if cell else None for cell in row.cells])


def _cell(cell: Cell) -> CellView:
    status, samples = _verdict(cell.case), len(cell.case.samples)
    passes = (
        f" ({cell.passes} of {samples} passed)" if status != "passed" else f" ({cell.passes} of {samples})"
    )
    return CellView(status, word(status) + passes * (samples > 1 and cell.judged > 0))


def _fill(side: SideView, part: int, answers: Answers, case: CaseResult) -> list[_Output]:
    """Add the case's answers to its side. Gives those that can be judged, the one that most needs a look first."""
    folds, reference, outputs = folded(answers, case), answers.references.of(case.info), []
    for sample, *alike in folds:
        label = f"Sample {sample.repeat + 1}" + f" and {len(alike)} alike" * bool(alike)
        fault = _fault(sample) if len(folds) > 1 else ""
        address = SampleAddress(part, sample.line.case, sample.repeat, reference.stamp)
        bless = address if can_bless(answers, case, sample, reference) else None
        side.answers.append(view := SideAnswer(sample.repeat, label, sample_status(sample), fault, bless))
        if sample.answer.can_be_judged:
            outputs.append(_Output(side, view, answers.value(case, sample)))
        elif (part_way := answers.suite.body(sample).output) not in (ABSENT, ""):
            view.words = [Segment("same", clip(laid_out(part_way), PASSAGE))]
    side.reason = reason(case) if len(folds) == 1 else ""
    side.opens_at = side.answers[0].repeat if folds else None
    side.answers.sort(key=lambda answer: answer.repeat)
    return outputs


def _fault(sample: SampleResult) -> str:
    if not sample.answer.can_be_judged:
        return clip(phrases.unanswered(sample.answer), LINE)
    return clip(next((each.detail for each in sample.outcomes if each.passed is False), ""), LINE)


def _untyped(output: _Output) -> _Output:
    return output._replace(value=untyped(output.value))


def _mark_differences(lead: _Output, *others: _Output) -> None:
    """Each output is held to the first, in which the words that the next different one lacks are marked."""
    if all(types_if_unlike(lead.value, each.value)[0] == untyped(lead.value) for each in others):
        lead, others = _untyped(lead), tuple(map(_untyped, others))
    home, first, base = lead
    name = home.name + f", sample {first.repeat + 1}" * (len(home.answers) > 1)
    text = clip(laid_out(base), PASSAGE)
    first.words, marked = [Segment("same", text)], False
    for _, view, value in sorted(others, key=lambda other: other.side is home):
        diff = diffing.diff(base, value)
        # By way of a merge, the keys come in the first one's order.
        own = clip(laid_out(diffing.merge(base, diff.differences)), PASSAGE)
        words = diffing.words(text, own)
        view.words = [each for each in words if each.status != "missing"]
        if not diff.differences:
            view.summary = f"The same as {name}."
            continue
        view.summary = f"Against {name}: {diff.summary()}." * (not isinstance(value, str))
        view.summary += " It differs past the part that is shown." * (own == text and len(own) >= PASSAGE)
        if not marked:
            first.words, marked = [each for each in words if each.status != "new"], True
