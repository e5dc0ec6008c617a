"""Moved to `reports.history.trends`."""

from vibenb.reports.history.trends import plain as render_trend
from vibenb.reports.history.trends import plain_breaks as render_regressions

__all__ = ["render_regressions", "render_trend"]
