"""A run's differences gathered into groups, and the accuracy of each field."""

from collections.abc import Iterator, Sequence

from vibenb.diffing import FieldAccuracy, Group
from vibenb.reports.blocks import Block, Heading, Table, Text
from vibenb.values import Json
from vibenb.wording import listed

_ROWS = 40


def group_table(groups: Sequence[Group], most: int | None = _ROWS) -> Iterator[Block]:
    rows: list[list[str | Text]] = [
        [group.id, Text(group.sentence, ticked=True), listed(group.cases, 3)] for group in groups[:most]
    ]
    yield Table(["Group", "Difference", "Cases"], rows)
    if len(rows) < len(groups):
        yield Text(f"And {len(groups) - len(rows):,} more groups; -f json lists them all.")


def accuracy_table(name: str, fields: Sequence[FieldAccuracy]) -> Iterator[Block]:
    """An output that is one text has no fields to tell apart."""
    if any(each.pattern != "$" for each in fields):
        rows = [
            [field, f"{matched:,} of {present:,}", f"{matched * 1000 // present / 10:g}%"]
            for field, matched, present in fields[:_ROWS]
        ]
        yield Heading(f"{name}: accuracy by field")
        yield Table(["Field", "Cases that match", "Accuracy"], rows, right=(1, 2))
        if len(rows) < len(fields):
            yield Text(f"And {len(fields) - len(rows):,} more fields, none less accurate.")


def group_records(groups: Sequence[Group]) -> list[dict[str, Json]]:
    return [
        {"id": group.id, "path": group.pattern, "kind": group.kind, "summary": group.sentence}
        | {"golden": group.golden, "eval": group.output, "count": group.count, "cases": group.cases}
        for group in groups
    ]


def accuracy_records(fields: Sequence[FieldAccuracy]) -> list[dict[str, Json]]:
    return [
        {"field": field, "matched": matched, "present": present, "accuracy": matched / present}
        for field, matched, present in fields
    ]
