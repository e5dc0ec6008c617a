"""Moved."""

from vibenb.actions.history.trend import not_known

__all__ = ["not_known"]
