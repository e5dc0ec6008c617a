"""What one check said of one answer."""

from collections.abc import Iterable
from types import NoneType

from msgspec import Struct

from vibenb.values import Json


class Counts(Struct, frozen=True, omit_defaults=True):
    """The size of a diff: how many values match, and how many differences there are of each kind.

    >>> vibenb.diff({"total": 10}, {"total": 12, "tax": 1}).counts.new
    1
    """

    matches: int = 0
    changed: int = 0
    missing: int = 0
    new: int = 0
    moved: int = 0


class Score(Struct, frozen=True):
    """What a judge gave one dimension of its rubric."""

    dimension: str
    score: float
    weight: float


MEANING = "meaning-"
"""Starts the criterion of a check that a decider judges."""

Decision = tuple[bool | None, str]
"""Whether a decider found that one statement follows from others, with None for no verdict, and why."""


class Outcome(Struct, frozen=True, omit_defaults=True):
    passed: bool | None
    """None when there is no verdict: the judge broke, or there is no golden yet."""
    detail: str = ""
    """One short line, however large the answer."""
    reasoning: str = ""
    scores: tuple[Score, ...] = ()
    raw: str = ""
    """A judge's reply, as it came."""
    counts: Counts | None = None
    metadata: dict[str, Json] | None = None
    score: float | None = None
    """How good the answer is, on the check's own scale. For a rubric, the weighted mean of `scores`."""
    measured: bool = False
    """It has a score and no verdict of its own: it passes beside another check, and alone it does not."""
    decisions: dict[str, Decision] | None = None
    """Set where meaning was judged. A comparison keeps them by question, so that reviewing it needs no model."""
    differences: str = ""
    """A comparison's differences, if they are few and short, so that grouping them needs no second diff."""

    def __post_init__(self) -> None:
        """A plugin's `Outcome(0.1)` or `Outcome("no")` must not count as a pass."""
        if type(self.passed) not in (bool, NoneType) or type(self.score) not in (int, float, NoneType):
            raise TypeError("an outcome's `passed` is True, False or None, and its `score` an int or a float")


PASSED = Outcome(True)


def leaked(names: Iterable[str]) -> Outcome:
    """What every check says of an answer that holds the values of these variables."""
    return Outcome(False, f"the answer holds a secret: the value of {', '.join(names)}")
