"""Reports of what was decided: goldens, rules, baselines, labels and noted changes."""
