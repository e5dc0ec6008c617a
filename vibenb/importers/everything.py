"""Moved."""

from vibenb.importers.sources import import_all

__all__ = ["import_all"]
