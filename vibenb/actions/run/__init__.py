"""Running suites: what to sample, what it may cost, and carrying it out."""
