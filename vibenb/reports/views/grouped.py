"""A suite's differences as a few decisions, and the accuracy of each field."""

from collections.abc import Sequence
from typing import Final

from vibenb.diffing import FieldAccuracy, Group
from vibenb.values import Json
from vibenb.wording import listed, percent

MOST: Final = 200


def grouped(groups: Sequence[Group], accuracy: Sequence[FieldAccuracy]) -> Json:
    more = len(groups) - MOST
    return {
        "groups": [
            {
                "id": group.id,
                "pattern": group.pattern,
                "kind": group.kind,
                "golden": group.golden,
                "output": group.output,
                "cases": len(group.cases),
                "examples": listed(group.cases, 4),
            }
            for group in groups[:MOST]
        ],
        "accuracy": [
            field._asdict() | {"percent": percent(field.matched / field.present)} for field in accuracy[:MOST]
        ],
        "leftOut": f"{more:,} smaller groups are not listed." if more > 0 else "",
    }
