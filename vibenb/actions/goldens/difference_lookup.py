"""Moved."""

from vibenb.actions.goldens.merge import by_path, groups_named, typed_value

__all__ = ["by_path", "groups_named", "typed_value"]
