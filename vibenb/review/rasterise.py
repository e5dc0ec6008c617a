"""A page of an image or a PDF, as a WebP picture. The browser is sent pixels, and never the file itself.

The decoding is done by this file, run as a process of its own. PDFium may not be used by two threads, and the user's
code may be using it; and a file that crashes or hangs a decoder must not take the kernel with it.
"""

import atexit
import contextlib
import io
import math
import pickle
import subprocess
import sys
import threading
from typing import TYPE_CHECKING, Final, NamedTuple

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_PIXELS: Final = 12_000_000
_LONGEST_SIDE: Final = 16_000
"""About the most that WebP holds."""
_SECONDS: Final = 30
_FORMATS: Final = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP")


class Raster(NamedTuple):
    webp: bytes = b""
    pages: int = 1
    sharpest: bool = False
    """A greater width would show no more."""
    problem: str = ""


class Rasteriser:
    """Any thread may use it. Its process starts with the first page, and ends when this one does."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def page(self, content: bytes, number: int, width: int) -> Raster:
        """At most `width` pixels wide. Pages count from 0."""
        with self._lock:
            if self._child is None or self._child.poll() is not None:
                self._stop()
                # In a session of its own, it does not hear the kernel's Interrupt.
                self._child = subprocess.Popen(
                    [sys.executable, "-P", __file__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            child = self._child
            assert child.stdin
            assert child.stdout
            patience = threading.Timer(_SECONDS, child.kill)
            patience.daemon = True
            patience.start()
            try:
                pickle.dump((content, number, width), child.stdin)
                child.stdin.flush()
                return Raster(*pickle.load(child.stdout))
            except (OSError, EOFError, pickle.UnpicklingError):
                self._stop()
                return Raster(problem=f"its decoder crashed, or took over {_SECONDS} seconds")
            finally:
                patience.cancel()

    def _stop(self) -> None:
        if child := self._child:
            self._child = None
            with contextlib.suppress(OSError), child:
                child.kill()


def _raster(content: bytes, number: int, width: int) -> Raster:
    pages = 1
    try:
        if content[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-"):
            import pypdfium2  # type: ignore[import-untyped]

            with pypdfium2.PdfDocument(content) as document:
                document.init_forms()  # Or what was filled in would be blank.
                pages, page = len(document), document[number]
                scale = _scale(page.get_size(), width)
                picture, sharpest = page.render(scale=scale).to_pil(), False
        else:
            from PIL import Image

            image = Image.open(io.BytesIO(content), formats=_FORMATS)
            pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
            image.seek(number)
            picture, sharpest = _upright(image, width)
        picture.save(webp := io.BytesIO(), "WEBP", quality=60, method=2)
    except Exception as error:  # Decoders raise errors of every kind.
        unknown = type(error).__name__ == "UnidentifiedImageError"
        why = f"it is damaged, or not one of PDF, {', '.join(_FORMATS)}" if unknown else str(error)
        return Raster(pages=pages, problem=why.rstrip(".") or type(error).__name__)
    return Raster(webp.getvalue(), pages, sharpest)


def _upright(image: "Image", width: int) -> tuple["Image", bool]:
    """Turned as its camera says, on white, and scaled down; and whether it has all of its pixels."""
    from PIL import Image, ImageOps

    whole = image.size
    image.draft(None, (width, width))  # A large JPEG decodes several times faster at a part of its size.
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Plain conversion would clip 16 bits of grey to white.
        image = image.convert("I").point(lambda value: value / 256)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("L" if image.mode in ("1", "L", "I") else "RGB")
    if (scale := _scale(image.size, width)) < 1:
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        image = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
    return image, max(image.size) == max(whole)


def _scale(size: tuple[float, float], width: int) -> float:
    return min(width / size[0], math.sqrt(_MOST_PIXELS / math.prod(size)), _LONGEST_SIDE / max(size))


if __name__ == "__main__":
    with contextlib.suppress(EOFError):
        while True:
            pickle.dump(tuple(_raster(*pickle.load(sys.stdin.buffer))), sys.stdout.buffer)
            sys.stdout.buffer.flush()
