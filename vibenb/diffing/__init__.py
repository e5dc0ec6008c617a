"""Pure comparison of JSON values: align, compare, merge, group."""
