"""The views that the review components draw, and the sessions that answer them, for widget, Lab and HTML alike."""
