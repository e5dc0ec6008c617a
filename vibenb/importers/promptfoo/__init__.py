"""Turning promptfoo's config into a suite file. Its files are only read, and none of its code is run."""
