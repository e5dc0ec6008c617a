"""What `baseline show` prints."""

from collections.abc import Sequence
from itertools import groupby

from vibenb.engine.verdicts import check_keys
from vibenb.reports.text import safe, styled, table
from vibenb.store.baselines import Baseline
from vibenb.values import dump
from vibenb.wording import percent


def render(records: Sequence[Baseline]) -> str:
    blocks = []
    for (suite, target), group in groupby(sorted(records, key=_heading), _heading):
        rows = [
            [
                record.case,
                safe(entry.check, 60),
                f"{entry.passes} of {entry.total}",
                percent(entry.passes / entry.total),
            ]
            for record in group
            for entry in record.checks
        ]
        lines = table(["Case", "Check", "Passed", "Rate"], rows, right=(2, 3))
        blocks.append("\n  ".join([f"{styled(suite, bold=True)} {styled(target, dim=True)}", *lines]))
    return "\n\n".join(blocks)


def as_json(records: Sequence[Baseline]) -> str:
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
    return dump({"entries": entries})


def _heading(record: Baseline) -> tuple[str, str]:
    return record.suite, record.target
