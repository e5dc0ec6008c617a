"""A suite's metrics, with the case as the unit of evidence, and the gate's verdict on them.

`SuiteResult.metrics()` gives them. `readings` turns answers into counts, `ratios` does the arithmetic, `measure` puts
the two together, once for all the cases that are `alike`, and `gate` decides.
"""

from collections.abc import Callable
from typing import Final, Literal

from msgspec import Struct

from vibenb.store.history import Status

OTHER: Final = "(other)"
"""The column of the confusion matrix for answers that are none of the expected labels."""

Unit = Literal["rate", "score", "seconds", "dollars"]


class Change(Struct):
    """A metric against the baseline, on the cases that both have."""

    before: float
    now: float
    cases: int
    better: int
    worse: int
    p_value: float | None = None
    """The chance of so large a drop if nothing had changed. Only a gated metric is tested."""

    @property
    def difference(self) -> float:
        return self.now - self.before


class Metric(Struct):
    name: str
    """Such as `pass_rate`, `macro_f1`, `recall`, `tags`, `latency` or a check's name."""
    of: str | None
    """The label, field, tag or percentile, for a metric that has one value for each."""
    unit: Unit
    value: float | None
    """None is unknown."""
    interval: tuple[float, float] | None
    """At 95%."""
    cases: int
    """How many cases it rests on."""
    spread: float | None = None
    """For a score, the standard deviation between cases."""
    change: Change | None = None
    floor: float | None = None
    status: Status | None = None
    """The gate's verdict: `failed` is below the floor, `regressed` a real drop, and `error` could go either way.

    `unreviewed` would be a real drop if the baseline's stale entries were passes.
    """

    @property
    def key(self) -> str:
        """`pass_rate`, or `recall.billing`."""
        return self.name if self.of is None else f"{self.name}.{self.of}"


class Confusion(Struct):
    prefix: str
    """What the names of its metrics start with: nothing, or such as `intent.` where a suite has several."""
    labels: list[str]
    """The expected labels, sorted. An answer may also be OTHER."""
    cells: dict[tuple[str, str], list[str]]
    """The ids of the cases, by expected and answered label. A case counts once, under its commonest answer."""


class Metrics(Struct):
    all: dict[str, Metric] = {}
    """By key."""
    confusions: list[Confusion] = []
    fixed: list[str] = []
    broke: list[str] = []
    """The ids of the cases that pass more often, and less often, than in the baseline."""
    gate: Status | None = None
    """The worst status of the gated metrics. None where no gate decides."""
    telling: bool = False
    """There is more to them than the tally of cases says: a gate, labels or scores."""
    lacks_fields: bool = False
    """Goldens have fields, whose metrics were not asked for."""
    pending: list[Callable[[], None]] = []
    """What is yet to be worked out. No gated metric or score waits here."""
