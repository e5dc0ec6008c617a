"""A project as a whole: its suites and stores, and keeping them in order."""
