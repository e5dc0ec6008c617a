"""Reading and writing one stored file."""

import contextlib
import functools
import hashlib
import os
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final, TypeVar

import msgspec

from vibenb.errors import StoreError
from vibenb.lazy_re import lazy

FORMAT: Final = 2
REPAIR: Final = "Repair it, or restore it from git."
BINARY: Final = getattr(os, "O_BINARY", 0)
CLOCK_SLACK: Final = 2
"""Seconds by which a file's time may lag behind the clock, as file systems keep coarse time."""
T = TypeVar("T")
Mark = tuple[int, int, int, int]
"""What changes when a file does: the times of its content and its entry, its size and its inode."""
Marks = dict[str, Mark]

_PLAIN_NAME = lazy(r"[a-z0-9][a-z0-9._-]{0,79}(?<!\.)")
_WINDOWS_DEVICE = lazy(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_HELD_OPEN = (5, 32)  # Windows' codes for "access is denied" and "used by another process".
_PAUSES = [0.005 * 2**attempt for attempt in range(10)]  # Five seconds in all.


class Versioned(msgspec.Struct, kw_only=True):
    format: int


def file_name(name: str) -> str:
    """A name that is safe, and distinct from every other id's, on Linux, macOS and Windows."""
    if _PLAIN_NAME.fullmatch(name) and not _WINDOWS_DEVICE.match(name):
        return name
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", name)[:60].strip("-")
    return f"{readable or 'id'}~{stamp(name.encode())[:10]}"


def child(folder: Path, name: str) -> Path:
    """For a name made from an id that a request or a stored file gave, which may not lead elsewhere."""
    path = folder / name
    if path.name != name or "\0" in name:
        raise StoreError(f"{name!r} is not the name of a file in {folder}. Check the id.")
    return path


def stamp(content: bytes | None) -> str:
    """Identifies a file's content; empty for no file."""
    return "" if content is None else hashlib.blake2b(content, digest_size=10).hexdigest()


def read_bytes(path: str | Path) -> bytes | None:
    """With no file object, which would double the time for a small file."""
    try:
        file = os.open(path, os.O_RDONLY | BINARY)
        try:
            chunks = []
            while chunk := os.read(file, 2**16):
                chunks.append(chunk)
            return b"".join(chunks)
        finally:
            os.close(file)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _unreadable(path, error) from None


def decode(content: bytes, kind: type[T], path: str | Path) -> T:
    """Parse a stored record, or say what is wrong with its file."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    try:
        record: T = _decoder(kind).decode(content)  # type: ignore[arg-type]
    except (ValueError, RecursionError) as error:
        with contextlib.suppress(ValueError, RecursionError):
            _refuse_newer(msgspec.json.decode(content, type=Versioned), path)
        if re.search(rb"^<{7} ", content, re.MULTILINE):
            raise StoreError(
                f"{path} holds git conflict markers. Resolve the conflict, then run again."
            ) from None
        raise StoreError(f"{path} cannot be read: {error}. {REPAIR}") from None
    if isinstance(record, Versioned):
        _refuse_newer(record, path)
    return record


_decoder = functools.cache(msgspec.json.Decoder)


def _refuse_newer(record: Versioned, path: str | Path) -> None:
    if record.format > FORMAT:
        raise StoreError(
            f"{path} has store format {record.format}, and this vibenb reads formats up to {FORMAT}. "
            "Nothing was changed. Upgrade vibenb."
        )


def encode(record: Versioned, indent: int = 2) -> bytes:
    """Indented, with the version first, so that git shows a changed field as one line."""
    fields = {"format": record.format} | msgspec.to_builtins(record)
    return msgspec.json.format(msgspec.json.encode(fields), indent=indent) + b"\n"


@contextlib.contextmanager
def writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"Cannot write {path}: {error.strerror or error}. What was already stored is intact. "
            "Free some space or fix the permissions, then try again."
        ) from None


def replace(path: str | Path, content: bytes | Iterable[bytes], *, durable: bool = True) -> None:
    """Write a file so that any reader, and any crash, finds it wholly old or wholly new."""
    folder = os.path.dirname(path)
    draft = os.path.join(folder, f".{os.urandom(6).hex()}.tmp")
    with writing(path):
        try:
            if not os.path.isdir(folder):
                os.makedirs(folder, exist_ok=True)
            with open(draft, "wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            _move(draft, path)
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(draft)
            raise


def _move(draft: str, path: str | Path) -> None:
    """Windows refuses while another program, such as the Lab panel or a virus scanner, has the file open."""
    for pause in _PAUSES:
        try:
            return os.replace(draft, path)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _HELD_OPEN:
                raise
            time.sleep(pause)
    return os.replace(draft, path)


def names_in(folder: str | Path, suffix: str) -> list[str]:
    """The sorted names of a folder's files that end in `suffix`, without it."""
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise _unreadable(folder, error) from None
    return sorted(name.removesuffix(suffix) for name in names if name.endswith(suffix) and name[0] != ".")


def mark_of(path: str | Path) -> Mark | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino


def marks_of(paths: Iterable[str | Path]) -> Marks:
    """Of those that exist."""
    return {str(path): mark for path in paths if (mark := mark_of(path))}


def encode_lines(head: Versioned, body: object) -> bytes:
    """Two lines of JSON, so that listing a thousand such files reads only their heads."""
    return msgspec.json.encode(head) + b"\n" + msgspec.json.encode(body) + b"\n"


def read_head(path: str | Path, kind: type[T]) -> T | None:
    return _read_line(path, kind, 0)


def read_body(path: str | Path, kind: type[T]) -> T | None:
    return _read_line(path, kind, 1)


def read_bodies(path: str | Path, kind: type[T]) -> Iterator[T]:
    """Each line after the head, one at a time."""
    try:
        with open(path, "rb") as file:
            file.readline()
            quickly = _decoder(kind).decode  # type: ignore[arg-type]
            for line in file:
                try:
                    body = quickly(line)
                except (ValueError, RecursionError):
                    body = decode(line, kind, path)  # It says what is wrong.
                yield body
    except FileNotFoundError:
        return
    except OSError as error:
        raise _unreadable(path, error) from None


def _read_line(path: str | Path, kind: type[T], number: int) -> T | None:
    try:
        with open(path, "rb") as file:
            lines = [file.readline() for _ in range(number + 1)]
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _unreadable(path, error) from None
    return decode(lines[-1], kind, path)


def _unreadable(path: str | Path, error: OSError) -> StoreError:
    return StoreError(f"Cannot read {path}: {error.strerror}. Check its permissions.")
