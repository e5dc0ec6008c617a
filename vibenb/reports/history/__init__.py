"""Past runs, drawn as text, records, DataFrames, charts and the History view."""
