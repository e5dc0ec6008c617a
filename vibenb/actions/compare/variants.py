"""Moved."""

from vibenb.actions.compare.two_runs import as_one, from_runs
from vibenb.actions.run.options import named_variants as named
from vibenb.actions.run.options import prompt_variants as from_prompts

__all__ = ["as_one", "from_prompts", "from_runs", "named"]
