"""What an import is asked for, and what it did."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Wishes:
    names: Mapping[str, str]
    """The suite for each worker or test whose id is another one here."""
    force: bool = False
    """Replace goldens and baselines of ours that differ."""
    dry_run: bool = False
    baseline: Path | None = None
    """One baseline file in place of the store's."""


@dataclass
class Imported:
    source: Path
    added: Counter[str] = field(default_factory=Counter)
    known: Counter[str] = field(default_factory=Counter)
    """Both by noun: what is new here, and what was here already."""
    kept: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    replaced: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Both by noun: the cases whose record of ours differs from the old tool's."""
    notes: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)
    undoable: bool = False

    def wants(self, noun: str, name: str, wishes: Wishes, *, exists: bool, same: bool = True) -> bool:
        """Count a record, and say whether it is to be written."""
        if not exists:
            self.added[noun] += 1
        elif same:
            self.known[noun] += 1
        else:
            (self.replaced if wishes.force else self.kept)[noun].append(name)
        return not wishes.dry_run and (not exists or (wishes.force and not same))
