"""Finding, importing and digesting the functions that a suite names."""
