"""`@vibenb.step`: the user's own functions as part of a trace."""

import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast, overload

from vibenb.tracing.scopes import current

F = TypeVar("F", bound=Callable[..., Any])


@overload
def step(function: F, /) -> F: ...
@overload
def step(*, record: bool = False) -> Callable[[F], F]: ...
def step(function: F | None = None, /, *, record: bool = False) -> F | Callable[[F], F]:
    """Put a function's arguments and result in the trace of the sample that calls it. Outside a run it does nothing.

    With `record=True` the result is also reused, recorded and replayed, like a model's reply.

    >>> @vibenb.step(record=True)
    ... def search(query: str) -> list[str]:
    ...     return ["Refunds take five days."]
    >>> search("refund")
    ['Refunds take five days.']
    """
    if function is None:
        return lambda function: _traced(function, record)
    return _traced(function, record)


def _traced(function: F, record: bool) -> F:
    if (
        not callable(function)
        or inspect.isgeneratorfunction(function)
        or inspect.isasyncgenfunction(function)
    ):
        raise TypeError(
            f"@vibenb.step takes a function that returns its result, and {function!r} is none. "
            "Its one option is written @vibenb.step(record=True)."
        )

    def begin(args: Any, kwargs: Any) -> AbstractContextManager[Any] | None:
        scope = current()
        heard = scope and getattr(scope.listener, "step", None)
        return heard(function, args, kwargs, record) if heard else None

    def plain(*args: Any, **kwargs: Any) -> Any:
        if (running := begin(args, kwargs)) is None:
            return function(*args, **kwargs)
        with running as step:
            return step.stored() if step.reused else step.finish(function(*args, **kwargs))

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        if (running := begin(args, kwargs)) is None:
            return await function(*args, **kwargs)
        with running as step:
            return step.stored() if step.reused else step.finish(await function(*args, **kwargs))

    return cast(F, functools.wraps(function)(awaited if inspect.iscoroutinefunction(function) else plain))
