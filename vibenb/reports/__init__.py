"""Runs and history, drawn for people and for other programs."""
