"""Variants or runs side by side: their rates, their cases, and one case's outputs."""

from collections.abc import Mapping, Sequence

from vibenb import diffing
from vibenb.actions.answers import Answers
from vibenb.actions.comparison import Cell, Column, Comparison, Row
from vibenb.engine.results import CaseResult
from vibenb.reports import phrases
from vibenb.reports.views.common import LINE, PAGE, PASSAGE, inputs, laid_out, page, reason, status_of, word
from vibenb.reports.views.detail import can_bless, folded
from vibenb.reports.views.summary import standing
from vibenb.values import ABSENT, Json
from vibenb.wording import clip, percent


def compared(comparison: Comparison, rows: Sequence[Row], at: int, size: int = PAGE) -> Json:
    return {
        "columns": [_column(column) for column in comparison.columns],
        "sentences": comparison.sentences,
        "disagreements": sum(row.disagree for row in comparison.rows),
        "page": page(rows, at, _row, size),
    }


def disagreements_first(comparison: Comparison) -> list[Row]:
    return sorted(comparison.rows, key=lambda row: not row.disagree)


def beside(comparison: Comparison, row: Row, readers: Mapping[int, Answers]) -> Json:
    """`readers` has one for each column in order, by the number of its part."""
    sides, values = [], []
    for column, cell, (part, answers) in zip(comparison.columns, row.cells, readers.items(), strict=True):
        side, value = _side(part, answers, cell.case) if cell and cell.case.samples else (_NOT_RUN, ABSENT)
        sides.append(side | {"name": column.name})
        values.append(value)
    _mark_differences(
        [(side, value) for side, value in zip(sides, values, strict=True) if value is not ABSENT]
    )
    case = next(cell.case for cell in row.cells if cell)
    return {"id": row.id, "input": inputs(case), "sides": sides}


_NOT_RUN: Json = {
    "status": "pending",
    "word": "not run",
    "reason": "",
    "words": [],
    "summary": "",
    "bless": None,
}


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


def _row(row: Row) -> Json:
    return {
        "id": row.id,
        "label": "" if row.label == row.id else clip(row.label, LINE),
        "disagrees": row.disagree,
        "cells": [cell and _cell(cell) for cell in row.cells],
    }


def _cell(cell: Cell) -> Json:
    status, samples = status_of(cell.case), len(cell.case.samples)
    return {
        "status": status,
        "text": word(status) + f" {cell.passes}/{samples}" * (samples > 1 and cell.judged > 0),
    }


def _side(part: int, answers: Answers, case: CaseResult) -> tuple[Json, Json]:
    folds = folded(answers, case)
    sample, reference = folds[0][0], answers.references.of(case.info)
    shown = {"part": part, "case": sample.line.case, "repeat": sample.repeat, "stamp": reference.stamp}
    side: Json = {
        "status": status_of(case),
        "word": word(status_of(case)),
        "reason": reason(case),
        "words": [],
        "summary": f"{len(folds[0])} of {len(case.samples)} samples gave this. " * (len(folds) > 1),
        "bless": shown if can_bless(answers, case, sample, reference) else None,
    }
    if sample.answer.can_be_judged:
        return side, answers.value(case, sample)
    if (part_way := answers.suite.body(sample).output) not in (ABSENT, ""):
        side["words"] = [("same", clip(laid_out(part_way), PASSAGE))]
    return side, ABSENT


def _mark_differences(answered: list[tuple[Json, Json]]) -> None:
    """Each output is held to the first, in which the words that the next different one lacks are marked."""
    if not answered:
        return
    first, base = answered[0]
    text = clip(laid_out(base), PASSAGE)
    first["words"], marked = [("same", text)], False
    for side, value in answered[1:]:
        diff = diffing.diff(base, value)
        # By way of a merge, the keys come in the first one's order.
        own = clip(laid_out(diffing.merge(base, diff.differences)), PASSAGE)
        words = diffing.words(text, own)
        side["words"] = [tuple(each) for each in words if each.status != "missing"]
        if not diff.differences:
            side["summary"] += f"The same as {first['name']}."
            continue
        side["summary"] += f"Against {first['name']}: {diff.summary()}." * (not isinstance(value, str))
        side["summary"] += " It differs past the part that is shown." * (own == text and len(own) >= PASSAGE)
        if not marked:
            first["words"], marked = [tuple(each) for each in words if each.status != "new"], True
