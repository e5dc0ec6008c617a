"""Moved to `reports.runs.run_report`."""

from vibenb.reports.runs.run_report import render

__all__ = ["render"]
