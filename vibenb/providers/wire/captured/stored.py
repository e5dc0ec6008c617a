"""A reply in a form that people can read, and from which its bytes can be made again."""

import base64
import itertools
import json
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from vibenb.providers.wire.captured import framing
from vibenb.providers.wire.captured.framing import Event
from vibenb.values import ABSENT, Json

_FRAMINGS = {
    framing.SERVER_SENT: (framing.read_server_sent, framing.write_server_sent),
    framing.AMAZON: (framing.read_amazon, framing.write_amazon),
}


class Pieces(Struct, omit_defaults=True):
    """The values that one field takes over a series of events: a text and where it was cut, or a JSON list."""

    text: str = ""
    lengths: str = ""
    values: str = ""


class Series(Struct, omit_defaults=True):
    """Consecutive events of one shape. `data` has null where `varying` names the field, as a JSON pointer."""

    data: Json
    event: str = ""
    count: int = 1
    varying: dict[str, Pieces] = {}


class StoredReply(Struct, omit_defaults=True):
    """Holds its content in one of `body`, `stream`, `text` and `base64`."""

    status: int = 200
    media_type: str = "application/json"
    body: Json = ABSENT
    stream: list[Series] = []
    text: str = ""
    base64: str = ""
    error_type: str = ""
    """Amazon's name for an error, which its body lacks."""
    partial: bool = False
    """The reply was abandoned or broke off, so this is only its beginning."""

    def events(self) -> list[Event]:
        return [event for series in self.stream for event in _expand(series)]

    def chunks(self) -> list[bytes]:
        """The content for a client to read, one chunk for each event."""
        if self.media_type in _FRAMINGS and not self.text:
            _, write = _FRAMINGS[self.media_type]
            return [write(event) for event in self.events()]
        if self.body is not ABSENT:
            return [msgspec.json.encode(self.body)]
        return [self.text.encode() or base64.b64decode(self.base64)]


def store(status: int, content_type: str, content: bytes) -> StoredReply:
    """`content` has been decompressed, and may be cut off."""
    reply = StoredReply(status, content_type.partition(";")[0].strip().lower())
    if status == 200 and content.startswith((b"data:", b"event:")):
        reply.media_type = framing.SERVER_SENT  # Not every compatible server says so.
    if reply.media_type in _FRAMINGS and (events := _FRAMINGS[reply.media_type][0](content)):
        alike = itertools.groupby(events, lambda event: (event.name, _shape(event.data)))
        reply.stream = [_series(list(group)) for _, group in alike]
        return reply
    try:
        reply.body = msgspec.json.decode(content)
    except (ValueError, RecursionError):
        try:
            reply.text = content.decode()
        except UnicodeDecodeError:
            reply.base64 = base64.b64encode(content).decode()
    return reply


def _shape(data: Json) -> object:
    if isinstance(data, dict):
        return [(key, _shape(value)) for key, value in data.items()]
    return tuple(map(_shape, data)) if isinstance(data, list) else type(data)


def _step(pointer: str, key: object) -> str:
    return f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"


def _series(events: list[Event]) -> Series:
    varying: dict[str, Pieces] = {}

    def shared(values: list[Json], pointer: str) -> Json:
        first = values[0]
        if isinstance(first, dict):
            return {key: shared([each[key] for each in values], _step(pointer, key)) for key in first}
        if isinstance(first, list):
            return [
                shared(list(items), _step(pointer, at)) for at, items in enumerate(zip(*values, strict=True))
            ]
        if values.count(first) == len(values):
            return first
        if isinstance(first, str):
            varying[pointer] = Pieces("".join(values), " ".join(str(len(each)) for each in values))
        else:
            varying[pointer] = Pieces(values=json.dumps(values, separators=(",", ":")))
        return None

    return Series(shared([event.data for event in events], ""), events[0].name, len(events), varying)


def _values(pieces: Pieces) -> list[Json]:
    """The last piece of a text takes what is left, so masking a key in it or editing it loses nothing."""
    if pieces.values:
        return list(json.loads(pieces.values))
    starts = [0, *itertools.accumulate(map(int, pieces.lengths.split()[:-1])), None]
    return [pieces.text[start:end] for start, end in itertools.pairwise(starts)]


def _expand(series: Series) -> Iterator[Event]:
    def copies(data: Json, pointer: str) -> list[Json]:
        if pointer in series.varying:
            return _values(series.varying[pointer])
        if not any(each.startswith(f"{pointer}/") for each in series.varying):
            return [data] * series.count
        keys = data if isinstance(data, dict) else range(len(data))
        rows = zip(*(copies(data[key], _step(pointer, key)) for key in keys), strict=True)
        return [dict(zip(data, row, strict=True)) if isinstance(data, dict) else list(row) for row in rows]

    return (Event(series.event, data) for data in copies(series.data, ""))
