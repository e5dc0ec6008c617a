"""Models, prompts and runs side by side."""
