"""Moved to `reports.history.trends`."""

from vibenb.reports.history.trends import render_regressions, render_trend

__all__ = ["render_regressions", "render_trend"]
