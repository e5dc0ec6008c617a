"""The images and PDFs that values hold in themselves: bytes, data URLs, and what a notebook displays."""

import base64
import io
import os
from pathlib import PurePath
from typing import Any

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.spec.attachments.attachment import SCAN_SUFFIXES, media_type_of

DATA_URLS = ("data:image/", "data:application/pdf")
_BASE64 = lazy(r"[A-Za-z0-9+/]{32}")


def bytes_of(value: Any) -> bytes | None:
    """None for a value that is no image or PDF."""
    if isinstance(value, str):
        return _decoded(value) if value.startswith(DATA_URLS) else None
    if isinstance(value, io.BytesIO):
        value = value.getvalue()
    elif type(value) is dict and value.keys() == {"bytes", "path"}:  # An image in a Hugging Face table.
        value = value["bytes"]
    kinds = _kinds_of(value)
    if "IPython.core.display.Image" in kinds:
        value = value.data
    elif "PIL.Image.Image" in kinds:
        return _as_png(value)
    elif "matplotlib.figure.Figure" in kinds:
        value.savefig(saved := io.BytesIO(), format="png", metadata={"Software": None})
        return saved.getvalue()
    return bytes(value) if isinstance(value, bytes | bytearray) and media_type_of(bytes(value[:64])) else None


def refuse_unsendable(value: Any) -> None:
    """An image of which a model would get only the numbers, or only one page."""
    kinds = _kinds_of(value)
    if (
        "numpy.ndarray" in kinds
        and value.dtype == "uint8"
        and value.ndim in (2, 3)
        and min(value.shape[:2]) > 16
    ):
        raise SuiteError(
            "this array looks like an image, but would be sent as numbers. Give `PIL.Image.fromarray(array)`, "
            "with its colours in the order RGB, or `array.tolist()` if you mean the numbers."
        )
    if "PIL.Image.Image" in kinds and value.format == "TIFF" and value.n_frames > 1:
        raise SuiteError(
            f"only one of this TIFF's {value.n_frames} pages would be sent. Give a list of them: "
            "`[page.copy() for page in PIL.ImageSequence.Iterator(image)]`."
        )


def _kinds_of(value: Any) -> set[str]:
    """The names of its classes, so that no library need be imported."""
    return {f"{kind.__module__}.{kind.__name__}" for kind in type(value).__mro__}


def holds_scan(value: Any, depth: int = 3) -> bool:
    """Whether it is an image or a PDF, or the path of one, also within a list or a mapping."""
    if isinstance(value, str | PurePath) and str(value).lower().endswith(SCAN_SUFFIXES):
        return os.path.isfile(value)  # noqa: PTH113 (a name may be too long)
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return depth > 0 and any(holds_scan(item, depth - 1) for item in items)
    if isinstance(value, str) and (start := _BASE64.match(value)):
        return bool(media_type_of(base64.b64decode(start[0])))
    return bytes_of(value) is not None


def _decoded(url: str) -> bytes | None:
    start, found, data = url.partition(";base64,")
    try:
        content = base64.b64decode(data) if found and len(start) < 100 else b""
    except ValueError:
        return None
    return content or None


def _as_png(image: Any) -> bytes:
    from PIL import ImageOps

    try:
        upright = ImageOps.exif_transpose(image)
        if upright.mode not in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16"):
            upright = upright.convert("RGB")
        upright.save(saved := io.BytesIO(), "PNG")
    except (OSError, ValueError, AssertionError) as error:
        raise SuiteError(f"the image cannot be read ({error}). Give its path, or open it again.") from None
    return saved.getvalue()
