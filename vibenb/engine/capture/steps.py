"""A step's arguments and result as JSON, and its result made again from that."""

import contextlib
import inspect
import typing
from collections.abc import Callable
from typing import Any

from vibenb.engine.capture.markers import Markers
from vibenb.engine.capture.terms import Terms
from vibenb.store.records import StepCall
from vibenb.values import Json


class Step:
    """One call of a function that is marked `@vibenb.step`."""

    def __init__(
        self, function: Callable[..., Any], args: Any, kwargs: Any, record: bool, terms: Terms
    ) -> None:
        self._function, self._record = function, record
        self.markers = Markers(terms.store, terms.files)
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
        self.event.result = self._as_json(result, "its result")
        if self._record and not self._comes_back(result):
            raise TypeError(
                f"The step {self.event.name} cannot be recorded: its {type(result).__name__} would not come back "
                "as it is. Return JSON values, or state the type, as in `-> list[Document]`."
            )
        if self._record:
            self.markers.keep(self.event.result)
        return result

    def stored(self) -> Any:
        """The result, as the type that the function says it returns."""
        from pydantic import TypeAdapter

        result = self.markers.restored(self.event.result)
        with contextlib.suppress(Exception):  # The type may be missing, out of reach or unknown to pydantic.
            return TypeAdapter(typing.get_type_hints(self._function)["return"]).validate_python(result)
        return result

    def _comes_back(self, result: Any) -> bool:
        with contextlib.suppress(ValueError, TypeError):  # An array or a DataFrame compares by element.
            return bool(self.stored() == result)
        return False

    def _as_json(self, value: object, what: str) -> Json:
        try:
            return self.markers.marked(value)
        except ValueError as error:
            if not self._record:
                return f"<{type(value).__name__}>"
            raise TypeError(f"The step {self.event.name} cannot be recorded: in {what}, {error}.") from None
