"""A run's differences gathered into groups, and the accuracy of each field."""

from collections.abc import Iterator, Sequence

from vibenb.actions.goldens.grouping import Outlook, outlooks
from vibenb.diffing import FieldAccuracy, Group
from vibenb.engine.results import SuiteResult
from vibenb.reports.blocks import Block, Heading, Table, Text
from vibenb.values import Json
from vibenb.wording import count, listed, more

_ROWS, _VALUES = 40, 4


def group_table(groups: Sequence[Group], most: int | None = _ROWS) -> Iterator[Block]:
    rows: list[list[str | Text]] = [row for group in groups[:most] for row in _rows(group)]
    yield Table(["Group", "Difference", "Cases"], rows)
    if most is not None and most < len(groups):
        yield Text(f"And {len(groups) - most:,} more groups; -o json lists them all.")


def _rows(group: Group) -> Iterator[list[str | Text]]:
    yield [
        group.id,
        Text(group.sentence, style="ticked"),
        "" if value_lines(group) else listed(group.cases, 3),
    ]
    for line, cases in value_lines(group):
        yield ["", Text(f"  {line}", style="ticked"), cases]


def value_lines(group: Group) -> list[tuple[str, str]]:
    """The values that the group's sentence does not give, each with its cases."""
    if len(group.values) == 1:
        return []
    lines = [(str(each), listed(each.cases, 3)) for each in group.values[:_VALUES]]
    return lines + [(line, "") for line in more(len(group.values) - _VALUES)]


def skips(outlook: Outlook) -> list[str]:
    return [
        f"Accepting skips {listed(cases, 3)}, as {'it' if len(cases) == 1 else 'each'} {reason}."
        for reason, cases in outlook.skips.items()
    ]


def skip_notes(suite: SuiteResult, groups: Sequence[Group], most: int | None = _ROWS) -> Iterator[Block]:
    for group, outlook in zip(groups[:most], outlooks(suite, groups[:most]), strict=True):
        yield from (Text(f"{group.id}: {line}", "yellow") for line in skips(outlook))


def not_grouped(suite: SuiteResult) -> list[str]:
    stale = sum(bool(case.out_of_date) for case in suite.cases)
    return [f"Left out as out of date: {count(stale, 'case')}. Run {suite.id} again."] if stale else []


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
        | {
            "values": [
                {"golden": golden, "eval": output, "cases": cases} for golden, output, cases in group.values
            ]
        }
        for group in groups
    ]


def accuracy_records(fields: Sequence[FieldAccuracy]) -> list[dict[str, Json]]:
    return [
        {"field": field, "matched": matched, "present": present, "accuracy": matched / present}
        for field, matched, present in fields
    ]
