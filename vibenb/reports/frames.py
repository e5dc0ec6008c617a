"""Moved to `reports.runs.frames`."""

from vibenb.reports.runs.frames import accuracy_frame, samples_frame

__all__ = ["accuracy_frame", "samples_frame"]
