"""Making a suite ready to run: all that is checked, weighed and described before the first call."""
