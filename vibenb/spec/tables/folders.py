"""A folder as a table: a case for each document, with the label that lies beside it."""

from pathlib import Path

from vibenb.errors import SuiteError
from vibenb.spec.attachments.attachment import is_binary
from vibenb.spec.files import shown

_LITTER = ("Thumbs.db", "desktop.ini", "__pycache__", "__MACOSX")
_LABELS = (".json", ".txt")


def documents(folder: Path) -> dict[Path, Path | None]:
    """Each document and its label: `a.json` or `a.txt`, or `a.png.json`, beside `a.png`; `a.json` beside any text."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(
            part.startswith((".", "~$")) or part in _LITTER for part in path.relative_to(folder).parts
        )
    ]
    candidates: dict[Path, list[Path]] = {}
    for path in files:
        if path.suffix.lower() in _LABELS:
            candidates.setdefault(path.with_suffix(""), []).append(path)
    found: dict[Path, Path | None] = dict.fromkeys(files)
    for path in (path for path in files if path.suffix.lower() != ".json"):
        beside = (each for stem in {path, path.with_suffix("")} for each in candidates.get(stem, ()))
        labels = sorted(
            each for each in beside if each.suffix.lower() == ".json" or (each != path and is_binary(path))
        )
        if len(labels) > 1:
            raise SuiteError(
                f"{shown(path)} has two labels, {labels[0].name} and {labels[1].name}. Keep one."
            )
        found[path] = next(iter(labels), None)
    labelled = {label for label in found.values() if label}
    kinds = {label.suffix.lower() for label in labelled}
    for path, label in found.items():
        if path.suffix.lower() in kinds and not label and path not in labelled:
            raise SuiteError(
                f"{shown(path)} is a label with no document beside it. Add the document, or remove it."
            )
    return {path: label for path, label in found.items() if path not in labelled}
