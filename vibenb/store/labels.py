"""A reviewer's verdicts on answers that a model judged."""

from typing import ClassVar

from vibenb.store.record_folder import CaseRecord
from vibenb.values import Json


class Label(CaseRecord, kw_only=True):
    """It speaks of an input and an output under a criterion, so it outlives any one judge."""

    area: ClassVar[str] = "labels"
    id: str
    criterion: str
    """A digest of the check's criteria and rubric."""
    check: str
    """The check in a few words."""
    input: Json
    output: Json
    passed: bool
    """The reviewer's verdict."""
    reason: str = ""
    example: bool = False
    """It is shown to the judge as a calibration example, and so cannot also test it."""
    verdicts: dict[str, bool] = {}
    """What each judge said, by a digest of its model and options."""

    @property
    def key(self) -> str:
        return f"{self.case[:60]}-{self.id}"
