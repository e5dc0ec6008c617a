"""A reviewer's decisions: goldens, rules, baselines, labels and noted changes."""
