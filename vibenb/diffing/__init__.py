"""Align, compare, merge and group JSON values. Knows no file, network or widget."""

import importlib
from typing import TYPE_CHECKING

from vibenb.diffing.differ import Diff, Differ, diff
from vibenb.diffing.difference import Difference, both, merge
from vibenb.diffing.equality import equal, preview
from vibenb.diffing.paths import format_path, parse_path
from vibenb.diffing.policy import Rules, Unmatched, combine_rules
from vibenb.diffing.schema import schema_from_model

if TYPE_CHECKING:
    from vibenb.diffing.groups import FieldAccuracy, Group, Grouping, Values
    from vibenb.diffing.rows import TreeRow, tree
    from vibenb.diffing.settling import Noise, Offer, noise, offers
    from vibenb.diffing.word_diff import Segment, words
else:

    def __getattr__(name: str) -> object:
        """What only a review needs is loaded on first use."""
        for part in ("word_diff", "rows", "groups", "settling") if name in __all__ else ():
            if name in vars(module := importlib.import_module(f"{__name__}.{part}")):
                return vars(module)[name]
        raise AttributeError(name)


__all__ = [
    "Diff",
    "Differ",
    "Difference",
    "FieldAccuracy",
    "Group",
    "Grouping",
    "Noise",
    "Offer",
    "Rules",
    "Segment",
    "TreeRow",
    "Unmatched",
    "Values",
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
