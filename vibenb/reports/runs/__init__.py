"""Reports of runs: a whole run, one case, a sweep, a comparison, an estimate and what is stored."""
