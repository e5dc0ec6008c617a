"""What is in an image or a PDF, as far as its price and the vendors' limits depend on it."""

import threading
import warnings
from contextlib import closing
from typing import BinaryIO, Final, NamedTuple

from vibenb.errors import SuiteError
from vibenb.spec.attachments.attachment import PDF, Attachment
from vibenb.spec.files import MAX_BYTES

_PDFIUM: Final = threading.Lock()
"""No two threads may be in pypdfium2 at once."""


class Contents(NamedTuple):
    width: int = 0
    height: int = 0
    """In pixels; 0 where they are not known."""
    animated: bool = False
    pages: int = 0
    text_bytes: int = 0


_known: dict[str, Contents] = {}


def contents_of(file: Attachment) -> Contents:
    """Raises SuiteError for a file that no model can be sent."""
    if file.digest not in _known:
        if file.size > MAX_BYTES:
            raise SuiteError(f"{file.shown} holds more than the limit of {MAX_BYTES >> 20} MB. Split it up.")
        with file.open() as source:
            if not file.media_type:
                raise SuiteError(
                    f"{file.shown} is {'no image or PDF' if file.size else 'empty'}, so no model takes it as a file. "
                    "Convert it to PNG, JPEG or PDF, or give its text."
                )
            _known[file.digest] = (_of_pdf if file.media_type == PDF else _of_image)(file, source)
    return _known[file.digest]


def _of_image(file: Attachment, source: BinaryIO) -> Contents:
    from PIL import Image

    if file.media_type in ("image/tiff", "image/bmp"):
        kind = file.media_type.removeprefix("image/").upper()
        raise SuiteError(
            f"{file.shown} is a {kind} image, which no vendor takes. Convert it to PNG, JPEG or PDF."
        )
    if file.media_type == "image/heic":  # Pillow does not read it.
        return Contents()
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source) as image:
            found = Contents(
                *image.size, animated=image.format == "GIF" and getattr(image, "is_animated", False)
            )
            if image.format == "PNG":
                image.verify()
            else:
                image.draft("L", (1, 1))  # A JPEG is read to its end, at an eighth of its size.
                image.load()
    except Image.DecompressionBombError:
        raise SuiteError(f"{file.shown} has more pixels than any vendor takes. Scale it down.") from None
    except (OSError, SyntaxError, ValueError, IndexError, EOFError):
        raise SuiteError(f"{file.shown} is a damaged image. Save it again.") from None
    return found


def _of_pdf(file: Attachment, source: BinaryIO) -> Contents:
    import pypdfium2  # type: ignore[import-untyped]

    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(source)) as document:
            size = 0
            for page in document:
                with closing(page):
                    size += len(page.get_textpage().get_text_bounded().encode())
            return Contents(pages=len(document), text_bytes=size)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise SuiteError(f"{file.shown} is an encrypted PDF. Save a copy that has no password.") from None
        raise SuiteError(f"{file.shown} is a damaged PDF. Save it again.") from None
