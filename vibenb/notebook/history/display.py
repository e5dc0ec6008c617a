from vibenb.notebook.display import show_history

__all__ = ["show_history"]
