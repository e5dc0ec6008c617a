"""Reading users' files, and naming them in messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.wording import suggest

MAX_BYTES = 512 * 2**20
_LFS_POINTER = lazy(rb"(?:\xef\xbb\xbf)?version https://\S+/spec/v1\s+(?:ext-.*\s+)*oid sha256:")


def shown(path: Path) -> str:
    """The path as the user would type it from where they are."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise SuiteError(f"{shown(path)} holds more than the limit of {MAX_BYTES >> 20} MB. Split it up.")


def missing(path: Path) -> str:
    """Say that `path` does not exist, with the likeliest file beside it."""
    beside = [other.name for other in path.parent.glob("*")]
    return f"{shown(path)} does not exist. {suggest(path.name, beside, 'Check the path.')}"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise SuiteError(missing(path)) from None
    except OSError as error:
        raise SuiteError(f"{shown(path)} cannot be read: {error.strerror}.") from None


def refuse_pointer(path: Path, start: bytes) -> None:
    if _LFS_POINTER.match(start):
        raise SuiteError(
            f"{shown(path)} is a Git LFS pointer, not the file itself. Fetch it with: git lfs pull"
        )


def read_bytes(path: Path) -> bytes:
    with reading(path):
        check_size(path, path.stat().st_size)
        data = path.read_bytes()
    refuse_pointer(path, data)
    return data


def read_text(path: Path) -> str:
    """The file's text, the same whichever system's line endings it was checked out with."""
    data = read_bytes(path)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_utf8(path, data, error.start) from None
    if "\0" in text:
        raise _not_utf8(path, data, data.index(0))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _not_utf8(path: Path, data: bytes, offset: int) -> SuiteError:
    line = data.count(b"\n", 0, offset) + 1
    hint = ' (in Excel: Save As, "CSV UTF-8")' if path.suffix.lower() in (".csv", ".tsv") else ""
    return SuiteError(f"{shown(path)}, line {line}: this is not UTF-8 text. Save the file as UTF-8{hint}.")
