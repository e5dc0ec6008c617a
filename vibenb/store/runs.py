"""Run files: lines of JSON, appended as answers arrive."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Union, get_args

import msgspec

from vibenb.errors import StoreError
from vibenb.store import files
from vibenb.store.conversations import unfolded
from vibenb.store.records import Answer, AnyLine, Call, Header, Line, Sample
from vibenb.store.root import Store

SUFFIX = ".vibenb-run"
_encoder = msgspec.json.Encoder()
_decode = msgspec.json.Decoder(AnyLine).decode


class _BareAnswer(Answer, kw_only=True):
    body: msgspec.Raw = None  # type: ignore[assignment]


class _BareSample(Sample, tag="sample", kw_only=True):
    """Its body is passed over, not parsed."""

    answer: _BareAnswer


_BARE_LINES = tuple(_BareSample if kind is Sample else kind for kind in get_args(AnyLine))
_decode_bare = msgspec.json.Decoder(Union[_BARE_LINES]).decode  # noqa: UP007

Span = tuple[int, int]
"""Where some lines of a run file start and end."""


class Owner(msgspec.Struct, gc=False):
    """A line's kind, and the part and case that it belongs to where it names them."""

    line: str
    part: int = 0
    case: int | None = None


_decode_owner = msgspec.json.Decoder(Owner).decode


def path_of(store: Store, run_id: str) -> Path:
    return files.child(store.folder / "runs", f"{run_id}{SUFFIX}")


def list_ids(store: Store) -> list[str]:
    """Newest first."""
    return files.names_in(store.folder / "runs", SUFFIX)[::-1]


def create(store: Store, header: Header, lines: Iterable[Line] = ()) -> Path:
    store.local("runs")
    path = path_of(store, header.id)
    files.replace(path, _encoder.encode_lines([header, *lines]), durable=False)
    return path


def remove(path: Path) -> None:
    with files.writing(path):
        path.unlink(missing_ok=True)


class Writer:
    """Appends without a buffer: once `add` returns, the line outlives the process."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with files.writing(path):
            self._file = path.open("r+b", buffering=0)
            self._size = self._file.seek(0, os.SEEK_END)
            self._drop_torn_line()

    def add(self, line: Line) -> None:
        at = self._size
        self._write(_encoder.encode(line) + b"\n")
        if isinstance(line, Call):
            line.at, line.answer = at, msgspec.structs.replace(line.answer, body=None)  # Others may share it.
            if isinstance(line, Sample):
                line.sent = None

    def add_all(self, lines: Iterable[Line]) -> None:
        self._write(_encoder.encode_lines(lines))

    def close(self) -> None:
        with files.writing(self._path), self._file:
            os.fsync(self._file.fileno())

    def _write(self, content: bytes) -> None:
        try:
            written = self._file.write(content)
            while written < len(content):
                written += self._file.write(content[written:])
        except OSError:
            with contextlib.suppress(OSError):
                self._file.truncate(self._file.seek(self._size))
            with files.writing(self._path):
                raise
        self._size += written

    def _drop_torn_line(self) -> None:
        """A kernel that died while it had the file may have left half a line."""
        self._file.seek(self._size - 1)
        if self._file.read(1) != b"\n":
            with self._path.open("rb") as file:
                self._size = sum(len(line) for line in file if line.endswith(b"\n"))
            self._file.truncate(self._file.seek(self._size))


def append(path: Path, lines: Iterable[Line]) -> None:
    with contextlib.closing(Writer(path)) as writer:
        writer.add_all(lines)


def read_header(path: Path) -> Header:
    try:
        header = files.read_head(path, Header)
    except StoreError as error:  # Runs are not in git.
        raise StoreError(str(error).replace(files.REPAIR, "Delete it, and run the suite again.")) from None
    if header is None:
        raise StoreError(f"There is no run file {path}. List the stored runs with: nbvibe runs")
    return header


def read_lines(path: Path, spans: Iterable[Span] | None = None, *, bodies: bool = False) -> Iterator[AnyLine]:
    """Every whole line after the header, or those in `spans`."""
    with _reading(path):
        for at, text in _texts(path, spans):
            line = _decode(text) if bodies else _decode_bare(text)
            if isinstance(line, Call) and not bodies:
                line.at, line.answer.body = at, None
                if isinstance(line, Sample):
                    line.sent = None
            yield line


def read_owners(path: Path) -> Iterator[tuple[Owner, Span]]:
    """Of every line that `read_lines` gives, in a fraction of the time."""
    with _reading(path):
        for at, text in _texts(path, None):
            yield _decode_owner(text), (at, at + len(text))


def _texts(path: Path, spans: Iterable[Span] | None) -> Iterator[tuple[int, bytes]]:
    """A last line cut short by a crash was never shown, and is left out."""
    with path.open("rb", buffering=2**16) as file:
        for at, end in [(len(file.readline()), sys.maxsize)] if spans is None else spans:
            file.seek(at)
            while at < end and (text := file.readline()).endswith(b"\n"):
                yield at, text
                at += len(text)


def has_ended(path: Path) -> bool:
    with _reading(path), path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 200, 0))
        return b'\n{"line":"end"' in file.read()


def read_call(path: Path, at: int) -> Call:
    """One call with its body."""
    try:  # With no file object or context manager, which would triple the time for a short line.
        file = os.open(path, os.O_RDONLY | files.BINARY)
        try:
            os.lseek(file, at, os.SEEK_SET)
            chunks = [os.read(file, 2**12)]
            while (end := chunks[-1].find(b"\n")) < 0 and chunks[-1]:
                chunks.append(os.read(file, 2**16))
        finally:
            os.close(file)
        line = _decode(b"".join([*chunks[:-1], chunks[-1][:end]]))
        if not isinstance(line, Call):
            raise ValueError("it was changed after it was opened")
        if (body := line.answer.body) and body.trace:
            body.trace = unfolded(body.trace)
        return line
    except Exception:
        with _reading(path):
            raise


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RecursionError) as error:
        raise StoreError(f"The run file {path} cannot be read: {error}. Run the suite again.") from None
