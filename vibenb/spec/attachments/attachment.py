"""A file that a case is given, known by its content.

In a prompt's input a marker such as `[file a.png #3fa9c1d2e4b5]` holds its place, so that the input stays text until
a request is made of it.
"""

import hashlib
import io
import os
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Final

from vibenb.lazy_re import lazy
from vibenb.spec.files import reading, refuse_pointer, shown

PDF: Final = "application/pdf"
SCAN_SUFFIXES: Final = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".heic")
BINARY_SUFFIXES: Final = (
    *SCAN_SUFFIXES, ".doc", ".docx", ".pptx", ".odt", ".msg", ".zip", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods",
    ".wav", ".mp3", ".m4a", ".flac", ".ogg", ".mp4", ".mov",
)  # fmt: skip
MARKER: Final = lazy(r"\[file ([^\[\]\n]*?) ?#([0-9a-f]{12})\]")
"""Its groups are the file's name and the start of its digest."""

_HEAD = 1024
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/tiff": rb"II\*\0|MM\0\*",
    "image/bmp": rb"BM....\0\0\0\0",
    "image/heic": rb"....ftyp(hei[cx]|mif1)",
    PDF: rb"(\xef\xbb\xbf)?\s*%PDF-",
}
_SETTLED = 2.0
"""Seconds after which a further write is sure to change a file's times."""
_known: dict[Path, tuple[tuple[int, ...], str, str]] = {}
"""By path: the state that a file was read in, its digest and its media type."""


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    digest: str
    media_type: str = ""
    """Empty for what is no image or PDF."""
    size: int = 0
    path: Path | None = None
    data: bytes = field(default=b"", repr=False, compare=False)
    """The bytes of one that has no path."""
    detail: str = ""
    """How closely a model is to look at an image, in OpenAI's word."""

    @property
    def marker(self) -> str:
        name = re.sub(r"[\[\]{}\n]", "_", self.name)
        return f"[file {name} #{self.digest[:12]}]"

    @property
    def shown(self) -> str:
        return shown(self.path) if self.path else self.name

    def open(self) -> BinaryIO:
        with reading(self.path or Path()):
            return self.path.open("rb") if self.path else io.BytesIO(self.data)


def media_type_of(content: bytes) -> str:
    """Empty for what is no image or PDF."""
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, content, re.DOTALL)), "")


def is_binary(path: Path) -> bool:
    """Whether it is a document that is not text, by its name or its first bytes."""
    if path.suffix.lower() in BINARY_SUFFIXES:
        return True
    with reading(path), path.open("rb") as file:
        return bool(media_type_of(file.read(_HEAD)))


def from_bytes(data: bytes) -> Attachment:
    kind = media_type_of(data)
    name = "document" if kind == PDF else "image"
    return Attachment(name, hashlib.sha256(data).hexdigest(), kind, len(data), data=data)


def from_path(path: Path, name: str = "") -> Attachment:
    """A process reads a file again only if it was written to since. Unlike its mtime, its ctime cannot be set back."""
    with reading(path), path.open("rb") as file:
        stat = os.fstat(file.fileno())
        state = (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        found = _known.get(path)
        if found is None or found[0] != state:
            settled = os.name == "posix" and stat.st_ctime < time.time() - _SETTLED
            refuse_pointer(path, head := file.read(_HEAD))
            file.seek(0)
            found = state, hashlib.file_digest(file, "sha256").hexdigest(), media_type_of(head)
            if settled:
                _known[path] = found
    return Attachment(name or path.name, found[1], found[2], stat.st_size, path)


def named(text: str) -> str:
    """The text with each file's name in place of its marker."""
    return MARKER.sub(r"\1", text)


def marked_in(texts: Iterable[object]) -> set[str]:
    """The start of the digest of each file that these texts hold."""
    return {found[2] for text in texts if isinstance(text, str) for found in MARKER.finditer(text)}
