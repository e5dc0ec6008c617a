"""Moved to `reports.runs.run_report`."""

from vibenb.reports.runs.run_report import plain as render

__all__ = ["render"]
