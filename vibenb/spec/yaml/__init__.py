"""Reading YAML so that every value keeps its type and every mistake its line."""
