"""The statistics of `runs: auto`, as pure functions of the evidence. See docs/statistics.md."""

from vibenb.engine.adaptive.decision import Decision, decide, wanted
from vibenb.engine.adaptive.plan import APPROVAL_SAMPLES, DEFAULT_CAP, FIRST_SAMPLES, Evidence, Verdict

__all__ = [
    "APPROVAL_SAMPLES",
    "DEFAULT_CAP",
    "FIRST_SAMPLES",
    "Decision",
    "Evidence",
    "Verdict",
    "decide",
    "wanted",
]
