"""A diff divided as a reader divides the document: by its top fields, or by the schema's labels."""

from collections.abc import Iterator
from typing import NamedTuple

from vibenb.checks.base import GoldenCheck
from vibenb.diffing import Diff, Differ, Difference, format_path
from vibenb.diffing.paths import Steps
from vibenb.diffing.policy import Policy
from vibenb.store.changes import Altered, Section, StoredDiff
from vibenb.values import ABSENT, Json


class DiffSection(NamedTuple):
    steps: Steps
    label: str
    golden: Json
    output: Json
    differences: list[Difference]


def parts(check: GoldenCheck, diff: Diff) -> list[DiffSection]:
    """Every part that is compared, in the golden's order. Each difference is in exactly one."""
    display = diff.differ if check.diff_schema is None else Differ(check.diff_schema)
    policies = (differ.policy(diff.golden, diff.output) for differ in (diff.differ, display))
    found = {part.steps: part for part in _parts((), diff.golden, diff.output, *policies)}
    for difference in diff.differences:
        above = (difference.steps[:depth] for depth in range(len(difference.steps) + 1))
        found[next(steps for steps in above if steps in found)].differences.append(difference)
    return list(found.values())


def _parts(
    steps: Steps, golden: Json, output: Json, policy: Policy, display: Policy
) -> Iterator[DiffSection]:
    labelled_below = display.label is None and display.pending
    if type(golden) is type(output) is dict and policy.kind != "scalar" and (not steps or labelled_below):
        for name in golden | output:
            sides = golden.get(name, ABSENT), output.get(name, ABSENT)
            yield from _parts((*steps, name), *sides, policy.field(name), display.field(name))
    elif not (steps and policy.skipped):
        yield DiffSection(
            steps, display.label or (format_path(steps) if steps else "Output"), golden, output, []
        )


def comparison(check: GoldenCheck, diff: Diff) -> StoredDiff:
    """The diff as plain data, with whole values."""
    diff = diff.by_value()
    sections = [
        Section(
            part.label,
            format_path(part.steps),
            _size(part.golden),
            _size(part.output),
            [Altered(each.kind, each.path, each.golden, each.output) for each in part.differences],
        )
        for part in parts(check, diff)
    ]
    return StoredDiff(diff.counts, sections)


def _size(value: Json) -> int:
    return len(value) if type(value) in (list, dict) else int(value is not ABSENT)
