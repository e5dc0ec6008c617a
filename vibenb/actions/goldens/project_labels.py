"""Moved."""

from vibenb.actions.goldens.labels import (
    all_labels,
    keep_verdicts,
    labelled_suites,
    latest_rates,
    promote_named,
)

__all__ = ["all_labels", "keep_verdicts", "labelled_suites", "latest_rates", "promote_named"]
