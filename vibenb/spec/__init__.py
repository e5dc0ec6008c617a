"""Suites as users write them: models, readers and templates."""
