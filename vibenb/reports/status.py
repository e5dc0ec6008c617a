"""Moved to `reports.runs.status`."""

from vibenb.reports.runs.status import notes, queue, suites

__all__ = ["notes", "queue", "suites"]
