"""A folder as a table: a case for each document, with the label that lies beside it."""

import re
import unicodedata
from pathlib import Path

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.spec.attachments.attachment import SCAN_SUFFIXES, is_binary
from vibenb.spec.files import shown

_LITTER = ("Thumbs.db", "desktop.ini", "__pycache__", "__MACOSX")
_LABELS = (".json", ".txt")
_LABEL_WORD = lazy(r"[-_ ]?(labels?|annotations?|metadata|expected|answers?|gt|(ground.?)?truth)[-_ ]?")


def documents(folder: Path) -> dict[Path, Path | None]:
    """Each document and its label: `a.json` or `a.txt`, or `a.png.json`, beside `a.png`; `a.json` beside any text."""
    files = _files_in(folder)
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
    found = {path: label for path, label in found.items() if path not in labelled}
    _refuse_misnamed_labels(found)
    return found


def _files_in(folder: Path) -> list[Path]:
    files = []
    for path in sorted(folder.rglob("*")):
        if any(part.startswith((".", "~$")) or part in _LITTER for part in path.relative_to(folder).parts):
            continue
        if path.is_file():
            files.append(path)
        elif path.is_symlink():
            raise SuiteError(
                f"{shown(path)} is a link to {'a folder' if path.exists() else 'a file that is missing'}. "
                "Put the files themselves there, or remove it."
            )
    return files


def _refuse_misnamed_labels(found: dict[Path, Path | None]) -> None:
    """Such as `a.gt.txt`, `labels/a.json` or `labels.csv`. Each would be a case, and its scan held to nothing."""
    scans = {path for path in found if path.suffix.lower() in SCAN_SUFFIXES}
    unlabelled = {_folded(path.stem): path for path in sorted(scans) if not found[path]}
    for path, label in found.items() if unlabelled else ():
        if label or path in scans:
            continue
        name = _folded(path.name)
        starts = [name[: dot.start()] for dot in re.finditer(r"\.", name)]
        for start in (*starts, *(_LABEL_WORD.sub("", each) for each in starts)):
            if scan := unlabelled.get(start):
                raise SuiteError(
                    f"{shown(path)} looks like the label of {shown(scan)}, but would be a case of its own. "
                    f"Make it {scan.stem}.json or {scan.stem}.txt beside the scan, or move it out of the folder."
                )
            if not start:
                raise SuiteError(
                    f"{shown(path)} looks like the scans' labels, but would be a case of its own. Name it as the "
                    "`cases_file`, with a column of the scans' paths, or move it out of the folder."
                )


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
