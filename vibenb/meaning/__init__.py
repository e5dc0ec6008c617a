"""Comparing prose by what it says: with a golden (`comparison`), or with a context (`grounding`)."""
