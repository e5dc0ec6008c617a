from vibenb.wording import closest, suggest

__all__ = ["closest", "suggest"]
