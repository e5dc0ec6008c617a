"""Moved."""

from vibenb.actions.runs.status import CaseRow, case_rows

__all__ = ["CaseRow", "case_rows"]
