"""Moved to `reports.goldens.rules`."""

from vibenb.reports.goldens.rules import records

__all__ = ["records"]
