"""How a stream's events are written as bytes: server-sent events, and Amazon's binary frames."""

import struct
import zlib
from typing import NamedTuple

import msgspec

from vibenb.lazy_re import lazy
from vibenb.values import Json

SERVER_SENT = "text/event-stream"
AMAZON = "application/vnd.amazon.eventstream"

_PADDING = ("obfuscation", "p")
"""Random text that OpenAI and Bedrock add to hide the length of each event."""
_LINE_END = lazy(r"\r\n|\r|\n")
_AMAZON_STRING = 7
_AMAZON_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
_EXCEPTION = "exception:"


class Event(NamedTuple):
    name: str
    data: Json
    """A JSON object, or else the text as it was sent, such as `[DONE]`."""


def _event(name: str, text: str) -> Event:
    try:
        data = msgspec.json.decode(text, type=dict)
    except (msgspec.DecodeError, RecursionError):
        return Event(name, text)
    return Event(name, {key: value for key, value in data.items() if key not in _PADDING})


def _payload(event: Event) -> bytes:
    return event.data.encode() if isinstance(event.data, str) else msgspec.json.encode(event.data)


def read_server_sent(content: bytes) -> list[Event]:
    """Comments are left out, and so is a last event that was cut off."""
    events, name = [], ""
    data: list[str] = []
    for line in _LINE_END.split(content.decode("utf-8-sig", errors="replace")):
        field, _, value = line.partition(":")
        if field == "event":
            name = value.strip()
        elif field == "data":
            data.append(value.removeprefix(" "))
        elif not line:
            if data:
                events.append(_event(name, "\n".join(data)))
            name, data = "", []
    last = _event(name, "\n".join(data))
    return [*events, last] if isinstance(last.data, dict) or last.data == "[DONE]" else events


def write_server_sent(event: Event) -> bytes:
    name = f"event: {event.name}\n".encode() if event.name else b""
    return name + b"data: " + _payload(event).replace(b"\n", b"\ndata: ") + b"\n\n"


def read_amazon(content: bytes) -> list[Event]:
    """A failure that the stream reports is named `exception:` and its type."""
    events, start = [], 0
    while start + 16 <= len(content):
        size, headers_size = struct.unpack_from(">II", content, start)
        frame = content[start : start + size]
        if len(frame) < max(size, 16) or zlib.crc32(frame[:-4]) != int.from_bytes(frame[-4:]):
            break
        headers = _amazon_headers(frame[12 : 12 + headers_size])
        failure = headers.get(":exception-type") or headers.get(":error-code", "")
        name = headers.get(":event-type") or _EXCEPTION + failure
        events.append(_event(name, frame[12 + headers_size : -4].decode(errors="replace")))
        start += size
    return events


def _amazon_headers(block: bytes) -> dict[str, str]:
    headers, at = {}, 0
    while at < len(block):
        end = at + 1 + block[at]
        name, kind = block[at + 1 : end].decode(), block[end]
        if kind in _AMAZON_SIZES:
            at = end + 1 + _AMAZON_SIZES[kind]
        else:
            at = end + 3 + int.from_bytes(block[end + 1 : end + 3])
            headers[name] = block[end + 3 : at].decode(errors="replace")
    return headers


def write_amazon(event: Event) -> bytes:
    kind = "exception" if event.name.startswith(_EXCEPTION) else "event"
    headers = {
        f":{kind}-type": event.name.removeprefix(_EXCEPTION),
        ":content-type": "application/json",
        ":message-type": kind,
    }
    block = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", _AMAZON_STRING, len(value)) + value.encode()
        for name, value in headers.items()
    )
    payload = _payload(event)
    sizes = struct.pack(">II", 16 + len(block) + len(payload), len(block))
    frame = sizes + zlib.crc32(sizes).to_bytes(4) + block + payload
    return frame + zlib.crc32(frame).to_bytes(4)
