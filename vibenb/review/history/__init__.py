"""The History view: what it draws, and the session that answers it."""
