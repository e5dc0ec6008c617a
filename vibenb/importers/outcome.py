"""Moved."""

from vibenb.importers.foreign import Imported, Wishes

__all__ = ["Imported", "Wishes"]
