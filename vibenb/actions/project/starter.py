"""Moved."""

from vibenb.actions.project.init import MODELS, Starter, starter_notebook

__all__ = ["MODELS", "Starter", "starter_notebook"]
