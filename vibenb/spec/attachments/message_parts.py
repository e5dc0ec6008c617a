"""The parts of a message as they are written: texts, `{file: PATH}`, and OpenAI's content parts."""

from typing import Any

from vibenb.errors import SuiteError
from vibenb.spec.attachments.attachment import MARKER
from vibenb.spec.identity import as_written
from vibenb.values import as_text

_PART_KEYS = ("image_url", "url", "file", "file_data")
_OTHER_PARTS = {"source", "file", "file_id", "file_url", "image_url", "input_audio", "video_url"}
_PART_FIELDS = {"type", "image_url", "detail", "file", "file_data", "filename"}


def source_in(part: dict[Any, Any]) -> Any:
    """None for a mapping that names no file."""
    if part.keys() == {"file"}:
        return None if isinstance(part["file"], dict | list) else part["file"] or ""
    if (
        part.get("type") not in ("image_url", "input_image", "file", "input_file")
        or not part.keys() <= _PART_FIELDS
    ):
        return None
    source: Any = part
    while type(source) is dict:
        source = next((source[key] for key in _PART_KEYS if key in source), None)
    return source


def detail_in(part: dict[Any, Any]) -> str:
    """Beside the image's address, as for Responses, or within it, as for chat."""
    within = part["image_url"] if type(part.get("image_url")) is dict else {}
    detail = str(part.get("detail") or within.get("detail") or "")
    return "" if detail == "auto" else detail


def joined(content: Any) -> Any:
    """A list that holds a file is one message. Any other value stays as it is."""
    if type(content) is not list or not any(
        isinstance(item, str) and MARKER.search(item) for item in content
    ):
        return content
    return as_one_text(content)


def as_one_text(parts: list[Any]) -> str:
    def text_of(part: Any) -> str:
        is_text = type(part) is dict and part.get("type") in ("text", "input_text") and "text" in part
        if type(part) is dict and not is_text and "type" in part and part.keys() & _OTHER_PARTS:
            raise SuiteError(
                f"a part of type `{part['type']}` cannot be sent. Write text, or {{file: PATH}}."
            )
        return as_text(as_written(part["text"] if is_text else part))

    return "\n\n".join(map(text_of, parts))
