"""Align, compare, merge and group JSON values. Knows no file, network or widget."""

import importlib
from typing import TYPE_CHECKING

from vibenb.diffing.equality import equal, preview
from vibenb.diffing.paths import format_path, parse_path
from vibenb.diffing.policy import Rules, Unmatched, combine_rules

if TYPE_CHECKING:
    from vibenb.diffing.differ import Diff, Differ, diff
    from vibenb.diffing.difference import Difference, both, merge
    from vibenb.diffing.groups import FieldAccuracy, Group, Grouping
    from vibenb.diffing.rows import TreeRow, tree
    from vibenb.diffing.schema import schema_from_model
    from vibenb.diffing.settling import Offer, noise, offers
    from vibenb.diffing.word_diff import Segment, words
else:

    def __getattr__(name: str) -> object:
        """Loaded on first use: a run without goldens compares nothing, and only a review draws or groups."""
        parts = ("schema", "difference", "differ", "word_diff", "rows", "groups", "settling")
        for part in parts if name in __all__ else ():
            if name in vars(module := importlib.import_module(f"{__name__}.{part}")):
                return globals().setdefault(name, vars(module)[name])
        raise AttributeError(name)


__all__ = [
    "Diff",
    "Differ",
    "Difference",
    "FieldAccuracy",
    "Group",
    "Grouping",
    "Offer",
    "Rules",
    "Segment",
    "TreeRow",
    "Unmatched",
    "both",
    "combine_rules",
    "diff",
    "equal",
    "format_path",
    "merge",
    "noise",
    "offers",
    "parse_path",
    "preview",
    "schema_from_model",
    "tree",
    "words",
]
