"""Moved."""

from vibenb.actions.runs.stored_runs import settle

__all__ = ["settle"]
