"""The only code that knows what lies in `.vibenb/`."""
