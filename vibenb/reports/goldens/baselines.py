"""What `baseline show` prints."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from vibenb.engine.verdicts import check_keys
from vibenb.reports.blocks import Block, Heading, Table
from vibenb.store.baselines import Baseline
from vibenb.values import Json
from vibenb.wording import clip, percent


def compose(records: Sequence[Baseline]) -> Iterator[Block]:
    for heading, group in groupby(sorted(records, key=_heading), _heading):
        rows = [
            [
                record.case,
                clip(each.check, 60),
                f"{each.passes} of {each.total}",
                percent(each.passes / each.total),
            ]
            for record in group
            for each in record.checks
        ]
        yield from (
            Heading(" ".join(heading)),
            Table(["Case", "Check", "Passed", "Rate"], rows, right=(2, 3)),
        )


def as_json(records: Sequence[Baseline]) -> Json:
    """wobble's `entries`, but keyed by the case's id and the check's key, so that no two collide."""
    entries = {
        f"{record.suite}::{record.case}::{key}": {
            "testId": record.suite,
            "caseId": record.case,
            "input": record.label,
            "evalType": entry.type,
            "check": entry.check,
            "target": record.target,
            "passCount": entry.passes,
            "totalRuns": entry.total,
            "passRate": entry.passes / entry.total,
        }
        for record in records
        for key, entry in zip(check_keys([entry.type for entry in record.checks]), record.checks, strict=True)
    }
    return {"entries": entries}


def _heading(record: Baseline) -> tuple[str, str]:
    return record.suite, record.target
