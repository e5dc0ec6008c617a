"""Moved to `reports.goldens.changes`."""

from vibenb.reports.goldens.changes import listing, one

__all__ = ["listing", "one"]
