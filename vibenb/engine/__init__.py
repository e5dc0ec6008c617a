"""The runner, its budget, and the verdicts drawn from its samples."""
