"""Moved."""

from vibenb.actions.goldens.approve import approved, stored_run

__all__ = ["approved", "stored_run"]
