"""A suite's differences as a few decisions, the accuracy of each field, and the rules made so far."""

from collections.abc import Sequence
from typing import Final

from vibenb.actions.goldens.grouping import Outlook, outlooks
from vibenb.actions.goldens.rules import rules_of
from vibenb.diffing import FieldAccuracy, Group
from vibenb.engine.results import SuiteResult
from vibenb.reports import grouped as report
from vibenb.reports import rules
from vibenb.values import Json
from vibenb.wording import listed, percent

MOST: Final = 200
_VALUES: Final = 50


def view(suite: SuiteResult, groups: Sequence[Group], accuracy: Sequence[FieldAccuracy]) -> Json:
    more, shown = len(groups) - MOST, groups[:MOST]
    stored = rules.records(rules_of(suite.store, suite.id), (case.id for case in suite.cases))
    notes = [f"{more:,} smaller groups are not listed."] * (more > 0) + report.not_grouped(suite)
    return {
        "groups": [_group(*each) for each in zip(shown, outlooks(suite, shown), strict=True)],
        "accuracy": [
            field._asdict() | {"percent": percent(field.matched / field.present)} for field in accuracy[:MOST]
        ],
        "rules": [{name: each[name] for name in ("id", "case", "path", "effect")} for each in stored],
        "leftOut": " ".join(notes),
    }


def _group(group: Group, outlook: Outlook) -> Json:
    return {
        "id": group.id,
        "path": group.path,
        "kind": group.kind,
        "how": group.how.replace("`", ""),
        "cases": len(group.cases),
        "values": [
            {"golden": golden, "output": output, "cases": listed(cases, 3)}
            for golden, output, cases in group.values[:_VALUES]
        ],
        "distinct": len(group.values),
        "accepts": len(outlook.accepts),
        "kept": outlook.kept,
        "skips": report.skips(outlook),
    }
