"""Cases from CSV files, spreadsheets, JSON, DataFrames and folders."""

import functools
import re


@functools.lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """One form for the headers `Order ID`, `order-id` and `order_id`."""
    return re.sub(r"[\s-]+", "_", name.strip()).casefold()
