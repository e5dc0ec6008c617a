"""A value of the user's code as JSON with a marker in place of each file, which is never copied into git."""

import base64
import contextlib
import io
import re
import string
from collections.abc import Callable, Sequence
from typing import Any

from vibenb.engine.capture.calls import map_texts
from vibenb.lazy_re import lazy
from vibenb.spec.attachments.attachment import Attachment, from_bytes, from_path, media_type_of
from vibenb.store import blobs
from vibenb.store.root import Store
from vibenb.values import Json, simpler, to_json

_BASE64 = lazy(r"(?<![\w+/-])(?:(?:[A-Za-z0-9+/]{76}\n)++[A-Za-z0-9+/]*+|[\w+/-]{64,}+)=*", re.ASCII)
_FORMS: dict[str, Callable[[bytes], bytes]] = {
    "base64": base64.b64encode,
    "lines of base64": lambda data: base64.encodebytes(data).rstrip(),
    "URL-safe base64": base64.urlsafe_b64encode,
    "unpadded base64": lambda data: base64.urlsafe_b64encode(data).rstrip(b"="),
}
_MARKED = lazy(
    rf"\[file [^\[\]\n]*#(?P<digest>[0-9a-f]{{12}})\] as (?P<form>bytes|a path|{'|'.join(_FORMS)})"
)
_ALPHABET = f"{string.ascii_letters}{string.digits}+/-_".encode()
_AS_ONE_LETTER = bytes.maketrans(_ALPHABET, b"a" * len(_ALPHABET))


def may_hold_base64(content: bytes) -> bool:
    """A quick look for a word as long as `_BASE64` needs."""
    return b"a" * 64 in content.translate(_AS_ONE_LETTER)


class Markers:
    """Files are images and PDFs, and the case's own of any type: as bytes, in base64 or by their path."""

    def __init__(self, store: Store, files: Sequence[Attachment]) -> None:
        self._store = store
        self._of_case = {file.digest[:12]: file for file in files}
        self._by_path = {file.path.as_posix(): file for file in files if file.path}
        self._others: dict[str, Attachment] = {}

    def marked(self, value: object) -> Json:
        """Raises ValueError for a value with no JSON form."""
        return map_texts(to_json(value, step=self._simpler), self._in_text)

    def shown(self, value: object) -> Json:
        """For a judge or a reader, of any value. Paths start from the project, so a recording holds on any machine."""

        def any_simpler(part: Any) -> object:
            with contextlib.suppress(ValueError):
                return self._simpler(part)
            has_text = any("__str__" in vars(kind) for kind in type(part).__mro__[:-1])
            return str(part) if has_text else f"<{type(part).__name__}>"

        try:
            plain = to_json(value, step=any_simpler)
        except ValueError:
            return f"<{type(value).__name__}>"
        root = f"{self._store.root.as_posix()}/"
        return map_texts(plain, lambda text: self._in_text(text).replace(root, ""))

    def keep(self, value: Json) -> None:
        """Keep on this machine those of a marked value's files that are not the case's."""
        for found in _MARKED.finditer(str(value)) if self._others else ():
            if file := self._others.get(found["digest"]):
                blobs.put(self._store, io.BytesIO(file.data))

    def at_hand(self, value: Json) -> bool:
        """Whether `restored` can give the files back."""
        return all(self._file(found["digest"]) for found in _MARKED.finditer(str(value)))

    def restored(self, value: Json) -> Any:
        def content(found: re.Match[str]) -> Any:
            if (file := self._file(found["digest"])) is None:
                return found[0]
            if found["form"] == "a path":
                return file.path.as_posix() if file.path else found[0]
            with file.open() as source:
                data = source.read()
            return data if found["form"] == "bytes" else _FORMS[found["form"]](data).decode()

        def in_text(text: str) -> Any:
            return content(whole) if (whole := _MARKED.fullmatch(text)) else _MARKED.sub(content, text)

        return map_texts(value, in_text)

    def _file(self, start: str) -> Attachment | None:
        if file := self._of_case.get(start) or self._others.get(start):
            return file
        path = blobs.starting_with(self._store, start)
        return from_path(path) if path else None

    def _marker(self, data: bytes, form: str) -> str:
        """Empty for what is no file."""
        if not (self._of_case or media_type_of(data)):
            return ""
        file = from_bytes(data)
        if file.digest[:12] not in self._of_case:
            if not file.media_type:
                return ""
            self._others[file.digest[:12]] = file
        return f"{file.marker} as {form}"

    def _simpler(self, value: Any) -> object:
        is_bytes = isinstance(value, bytes | bytearray)
        return (is_bytes and self._marker(bytes(value), "bytes")) or simpler(value)

    def _in_text(self, text: str) -> str:
        if file := self._by_path.get(text):
            return f"{file.marker} as a path"
        return _BASE64.sub(self._in_base64, text)

    def _in_base64(self, found: re.Match[str]) -> str:
        written = found[0].rstrip()
        with contextlib.suppress(ValueError):
            data = base64.b64decode(f"{written}==".replace("-", "+").replace("_", "/"))
            if marker := self._marker(data, ""):
                form = next((name for name, encode in _FORMS.items() if encode(data) == written.encode()), "")
                return marker + (form or "base64") + found[0][len(written) :]
        return found[0]
