"""The History view: what it shows, the session that answers it, and its widget."""
