"""Variants or runs side by side: their rates, their cases, and one case's outputs."""

from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from vibenb import diffing
from vibenb.actions.compare.comparison import AGREEMENTS, Cell, Column, ComparedCase, Comparison
from vibenb.actions.goldens.answers import Answers
from vibenb.engine.results import CaseResult, SampleResult
from vibenb.reports import phrases
from vibenb.review.common import (
    LINE,
    PAGE,
    PASSAGE,
    inputs,
    laid_out,
    page,
    reason,
    sample_status,
    status_of,
    word,
)
from vibenb.review.detail import can_bless, folded
from vibenb.review.summary import standing
from vibenb.values import ABSENT, Json
from vibenb.wording import clip, percent

_LISTINGS: Final = 8


class Listings:
    """The rows as each open table first listed them: blessing changes verdicts, and must not move a row."""

    def __init__(self) -> None:
        self._ids: dict[tuple[int, bool], list[str]] = {}

    def rows(self, comparison: Comparison, listing: int, *, only_disagreements: bool) -> list[ComparedCase]:
        """`listing` is a number that a table chose for itself. With 0, the rows are listed anew."""
        key = listing, only_disagreements
        ids = self._ids.pop(key, None) if listing else None
        if ids is None:
            ids = [
                row.id for row in disagreements_first(comparison) if row.disagree or not only_disagreements
            ]
        self._ids = dict(list(self._ids.items())[-_LISTINGS:]) | {key: ids}
        by_id = {row.id: row for row in comparison.rows}
        return [by_id[name] for name in ids if name in by_id]


class _Answer(NamedTuple):
    view: Json
    value: Json
    """ABSENT if it cannot be judged."""


class _Side(NamedTuple):
    view: Json
    answers: list[_Answer]
    """The one that most needs a look comes first."""


def compared(comparison: Comparison, rows: Sequence[ComparedCase], at: int, size: int = PAGE) -> Json:
    return {
        "columns": [_column(column) for column in comparison.columns],
        "sentences": comparison.sentences,
        "agreement": comparison.agreement,
        "disagreements": sum(row.disagree for row in comparison.rows),
        "page": page(rows, at, _row, size),
    }


def disagreements_first(comparison: Comparison) -> list[ComparedCase]:
    return sorted(comparison.rows, key=lambda row: AGREEMENTS.index(row.agreement))


def beside(comparison: Comparison, row: ComparedCase, readers: Mapping[int, Answers]) -> Json:
    """`readers` has one for each column in order, by the number of its part."""
    sides = [
        _side(column.name, part, answers, cell.case if cell else None)
        for column, cell, (part, answers) in zip(comparison.columns, row.cells, readers.items(), strict=True)
    ]
    _mark_differences(sides)
    case = next(cell.case for cell in row.cells if cell)
    return {"id": row.id, "input": inputs(case), "sides": [side.view for side in sides]}


def _column(column: Column) -> Json:
    low, high = column.interval
    rate = column.rate is not None and {
        "value": column.rate,
        "low": low,
        "high": high,
        "text": percent(column.rate),
        "interval": f"{percent(low)} to {percent(high)}",
    }
    return {
        "name": column.name,
        "tally": standing(column.suite)[1],
        "rate": rate or None,
        "cost": phrases.cost(column.cost),
        "latency": "" if column.latency is None else phrases.duration(column.latency),
    }


def _row(row: ComparedCase) -> Json:
    return {
        "id": row.id,
        "label": "" if row.label == row.id else clip(row.label, LINE),
        "disagrees": row.disagree,
        "cells": [cell and _cell(cell) for cell in row.cells],
    }


def _cell(cell: Cell) -> Json:
    status, samples = status_of(cell.case), len(cell.case.samples)
    passes = (
        f" ({cell.passes} of {samples} passed)" if status != "passed" else f" ({cell.passes} of {samples})"
    )
    return {"status": status, "text": word(status) + passes * (samples > 1 and cell.judged > 0)}


def _side(name: str, part: int, answers: Answers, case: CaseResult | None) -> _Side:
    found = [_answer(part, answers, case, fold) for fold in folded(answers, case)] if case else []
    status = status_of(case) if case else "pending"
    view = {
        "name": name,
        "status": status,
        "word": word(status),
        "reason": reason(case) if case and len(found) == 1 else "",
        "opensAt": found[0].view["repeat"] if found else None,
        # In the order of sampling, which no verdict changes.
        "answers": sorted((each.view for each in found), key=lambda answer: answer["repeat"]),
    }
    return _Side(view, found)


def _answer(part: int, answers: Answers, case: CaseResult, fold: list[SampleResult]) -> _Answer:
    sample, reference = fold[0], answers.references.of(case.info)
    shown = {"part": part, "case": sample.line.case, "repeat": sample.repeat, "stamp": reference.stamp}
    view: Json = {
        "repeat": sample.repeat,
        "label": f"Sample {sample.repeat + 1}" + f" and {len(fold) - 1} alike" * (len(fold) > 1),
        "status": sample_status(sample),
        "words": [],
        "summary": "",
        "reason": "" if len(fold) == len(case.samples) else _fault(sample),
        "bless": shown if can_bless(answers, case, sample, reference) else None,
    }
    if sample.answer.can_be_judged:
        return _Answer(view, answers.value(case, sample))
    if (part_way := answers.suite.body(sample).output) not in (ABSENT, ""):
        view["words"] = [("same", clip(laid_out(part_way), PASSAGE))]
    return _Answer(view, ABSENT)


def _fault(sample: SampleResult) -> str:
    if not sample.answer.can_be_judged:
        return clip(phrases.unanswered(sample.answer), LINE)
    return clip(next((each.detail for each in sample.outcomes if each.passed is False), ""), LINE)


def _mark_differences(sides: list[_Side]) -> None:
    """Each output is held to the first, in which the words that the next different one lacks are marked."""
    answered = [(side, each) for side in sides for each in side.answers if each.value is not ABSENT]
    if not answered:
        return
    (home, (first, base)), *others = answered
    name = home.view["name"] + f", sample {first['repeat'] + 1}" * (len(home.answers) > 1)
    text = clip(laid_out(base), PASSAGE)
    first["words"], marked = [("same", text)], False
    for _, (view, value) in sorted(others, key=lambda other: other[0] is home):
        diff = diffing.diff(base, value)
        # By way of a merge, the keys come in the first one's order.
        own = clip(laid_out(diffing.merge(base, diff.differences)), PASSAGE)
        words = diffing.words(text, own)
        view["words"] = [tuple(each) for each in words if each.status != "missing"]
        if not diff.differences:
            view["summary"] = f"The same as {name}."
            continue
        view["summary"] = f"Against {name}: {diff.summary()}." * (not isinstance(value, str))
        view["summary"] += " It differs past the part that is shown." * (own == text and len(own) >= PASSAGE)
        if not marked:
            first["words"], marked = [tuple(each) for each in words if each.status != "new"], True
