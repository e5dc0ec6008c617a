"""One thing that a comparison found."""

from typing import Literal

from msgspec import Struct, structs

from vibenb.diffing.equality import contrast
from vibenb.diffing.paths import Steps, format_path, format_pattern, generalise
from vibenb.values import ABSENT, Json, digest

Kind = Literal["changed", "missing", "new", "moved"]


class Difference(Struct, frozen=True):
    """One changed, missing or new value, or one reordered list. The absent side is ABSENT.

    >>> vibenb.diff({"total": 10}, {"total": 12}).differences[0].path
    'total'
    """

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
