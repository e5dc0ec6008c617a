"""Moved to `reports.goldens.grouped`."""

from vibenb.reports.goldens.grouped import not_grouped, skips

__all__ = ["not_grouped", "skips"]
