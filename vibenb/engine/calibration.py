"""Promoted labels as calibration examples of the judge that they were given under."""

from collections.abc import Iterable

from vibenb.store.case_records import Label
from vibenb.values import digest


def examples_for(criterion: str, labels: Iterable[Label]) -> list[Label]:
    return [label for label in labels if label.example and label.criterion == criterion]


def names_of(examples: Iterable[Label]) -> str:
    """Changes when any of the examples does. Empty for none."""
    taught = [(label.id, label.passed, label.reason) for label in examples]
    return digest(taught) if taught else ""
