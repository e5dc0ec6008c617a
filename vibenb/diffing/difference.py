"""What a comparison found."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Final, Literal

from msgspec import Struct, structs

from vibenb.diffing.equality import contrast
from vibenb.diffing.paths import Steps, format_path, format_pattern, generalise
from vibenb.outcome import Counts
from vibenb.values import ABSENT, Json, digest

if TYPE_CHECKING:
    from vibenb.diffing.compare import Walk
    from vibenb.diffing.differ import Differ

Kind = Literal["changed", "missing", "new", "moved"]
_SHOWN: Final = 20


class Difference(Struct, frozen=True):
    """One changed, missing or new value, or one reordered list. The absent side is ABSENT."""

    kind: Kind
    steps: Steps
    """A list index is the golden's, except that of a new item, which is the output's."""
    golden: Json
    output: Json
    after: int = -1
    """For a new item of a list: the golden index that it follows."""
    order: tuple[int, ...] = ()
    """For a move: the golden's indexes in the output's order."""

    @property
    def path(self) -> str:
        return format_path(self.steps)

    @property
    def pattern(self) -> str:
        """The path for any item of its lists, as a rule would name it."""
        return format_pattern(generalise(self.steps))

    @property
    def id(self) -> str:
        """Covers the values too, so that an id from a stale view cannot name another change."""
        sides = [side for side in (self.golden, self.output) if side is not ABSENT]
        return digest([self.kind, self.path, self.order or sides])

    def edited(self, value: Json) -> "Difference":
        """The difference that, merged, puts `value` at this place."""
        kind: Kind = "new" if self.kind == "new" else "changed"
        return structs.replace(self, kind=kind, output=value, order=())

    def __str__(self) -> str:
        golden, output = contrast(self.golden, self.output)
        what = {
            "changed": f"{golden} -> {output}",
            "missing": f"missing {golden}",
            "new": f"new {output}",
            "moved": "moved",
        }[self.kind]
        return f"{self.path}: {what}" if self.steps else what

    def __repr__(self) -> str:
        return f"<Difference {self}>"


@dataclass(slots=True, repr=False, eq=False)
class Diff:
    differences: list[Difference]
    matches: int
    """How many leaves were compared and found the same, or close enough."""
    golden: Json
    output: Json
    differ: "Differ"
    walk: "Walk"
    """It knows how each pair of lists was aligned."""

    @property
    def counts(self) -> Counts:
        if not self.differences:
            return Counts(self.matches)
        kinds: Counter[str] = Counter(difference.kind for difference in self.differences)
        return Counts(self.matches, **kinds)

    def summary(self) -> str:
        """Such as `2 changed, 1 new, 14 matched`."""
        counts = structs.asdict(self.counts)
        counts["matched"] = counts.pop("matches")
        return ", ".join(f"{count} {name}" for name, count in counts.items() if count) or "nothing compared"

    def __repr__(self) -> str:
        lines = [f"Diff: {self.summary()}", *(f"  {difference}" for difference in self.differences[:_SHOWN])]
        if len(self.differences) > _SHOWN:
            lines.append(f"  and {len(self.differences) - _SHOWN} more")
        return "\n".join(lines)
