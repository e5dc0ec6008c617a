"""Moved."""

from pathlib import Path

FOLDER, HISTORY = ".wobble", "history.jsonl"


def read_baseline(path: Path) -> object:
    import importlib

    return importlib.import_module("vibenb.importers.wobble").read_baseline(path)
