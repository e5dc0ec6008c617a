"""A step's arguments and result as JSON, and its result made again from that."""

import base64
import contextlib
import inspect
import typing
from collections.abc import Callable, Sequence
from typing import Any

from vibenb.engine.capture.calls import map_texts
from vibenb.spec.attachments.attachment import Attachment, from_bytes, media_type_of
from vibenb.store.records import StepCall
from vibenb.values import Json, own_copy, simpler, to_json


class Step:
    """One call of a function that is marked `@vibenb.step`."""

    def __init__(
        self, function: Callable[..., Any], args: Any, kwargs: Any, record: bool, files: Sequence[Attachment]
    ) -> None:
        self._function, self._record = function, record
        self._by_path = {file.path.as_posix(): file.marker for file in files if file.path}
        self.event = StepCall(name=getattr(function, "__name__", type(function).__name__))
        bound = inspect.signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        given = bound.arguments
        self.owner = type(given["self"]) if "self" in given else None
        for name, value in given.items():
            if name not in ("self", "cls"):
                self.event.arguments[name] = self._as_json(value, f"its argument `{name}`")

    @property
    def reused(self) -> bool:
        return self.event.reused

    def finish(self, result: Any) -> Any:
        self.event.result = self._as_json(result, "its result", whole=self._record)
        if self._record and not self._comes_back(result):
            raise TypeError(
                f"The step {self.event.name} cannot be recorded: its {type(result).__name__} would not come back "
                "as it is. Return JSON values, or state the type, as in `-> list[Document]`."
            )
        return result

    def stored(self) -> Any:
        """The result, as the type that the function says it returns."""
        from pydantic import TypeAdapter

        result = own_copy(self.event.result)
        with contextlib.suppress(Exception):  # The type may be missing, out of reach or unknown to pydantic.
            return TypeAdapter(typing.get_type_hints(self._function)["return"]).validate_python(result)
        return result

    def _comes_back(self, result: Any) -> bool:
        with contextlib.suppress(ValueError, TypeError):  # An array or a DataFrame compares by element.
            return bool(self.stored() == result)
        return False

    def _as_json(self, value: object, what: str, *, whole: bool = False) -> Json:
        """Unless it must be `whole`, an image or PDF gives way to its marker, since a recording goes into git."""
        try:
            return to_json(value) if whole else map_texts(to_json(value, step=_simpler), self._marked)
        except ValueError as error:
            if not self._record:
                return f"<{type(value).__name__}>"
            raise TypeError(f"The step {self.event.name} cannot be recorded: in {what}, {error}.") from None

    def _marked(self, text: str) -> str:
        """Of a file in base64, or of the path that one of the case's has on this machine."""
        start = text.find(",", 0, 100) + 1 if text.startswith("data:") else 0
        if len(text) > 64:
            with contextlib.suppress(ValueError):
                if media_type_of(base64.b64decode(text[start : start + 24], validate=True)):
                    return from_bytes(base64.b64decode(text[start:], validate=True)).marker
        return self._by_path.get(text, text)


def _simpler(value: Any) -> object:
    return from_bytes(value).marker if isinstance(value, bytes) and media_type_of(value) else simpler(value)
