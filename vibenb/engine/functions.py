"""Calling the user's functions, and telling what went wrong in their terms."""

import asyncio
import inspect
import math
import os
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vibenb import threads
from vibenb.errors import CallError
from vibenb.values import Json, to_json

DEADLINE = 600.0
"""Seconds that a function may take where `limits.timeout_per_run` is not set."""
_OURS = (f"{Path(threads.__file__).parent}{os.sep}", f"{Path(asyncio.__file__).parent}{os.sep}")


class Overdue(CallError):
    """The user's code met its deadline. If it has a thread, it runs on."""


@dataclass
class Context:
    """The one argument of a suite's function.

    >>> def shout(ctx):
    ...     return f"{ctx.case_id}: {ctx.input}".upper()
    """

    case_id: str
    input: Any
    vars: dict[str, Any]
    repeat: int = 0
    """Which of the case's samples this is, from 0."""
    cost: float = 0.0
    meta: dict[str, Json] = field(default_factory=dict)
    reported: bool = field(default=False, repr=False)
    """Whether `report_cost` was called."""

    def report_cost(self, usd: float) -> None:
        """Add to what this answer cost. The sum takes the place of what its captured calls cost.

        >>> vibenb.Context("march", "A-7 118.50", {}).report_cost(0.002)
        """
        if not (math.isfinite(usd) and usd >= 0):
            raise ValueError(f"report_cost takes US dollars, zero or more, not {usd!r}")
        self.cost, self.reported = self.cost + float(usd), True

    def report_meta(self, key: str, value: object) -> None:
        """Keep a value beside the answer.

        >>> vibenb.Context("march", "A-7 118.50", {}).report_meta("pages", 3)
        """
        self.meta[str(key)] = to_json(value)


class _Watched(dict[str, Any]):
    """`ctx.vars` in an experiment, which is worth nothing if the function never reads what it changes."""

    def __init__(self, values: Any = (), read: set[str] | None = None) -> None:
        super().__init__(values)
        self.read = set() if read is None else read

    def __reduce__(self) -> tuple[Any, ...]:
        """Whoever copies them all may read any."""
        return dict, (list(self.items()),)


def _watch(name: str, *, one: bool) -> None:
    method = getattr(dict, name)

    def watching(self: _Watched, *arguments: Any) -> Any:
        self.read.update(arguments[:1] if one else dict.keys(self))
        return method(self, *arguments)

    setattr(_Watched, name, watching)


for _name in ("__getitem__", "__contains__", "get", "pop", "setdefault"):
    _watch(_name, one=True)
for _name in ("__iter__", "__repr__", "__eq__", "__or__", "__ror__", "items", "values", "copy", "popitem"):
    _watch(_name, one=False)


def watched(variables: dict[str, Any], read: set[str]) -> dict[str, Any]:
    """`read` gains the name of each variable that is looked at."""
    return _Watched(variables, read)


def reports_cost(function: Callable[..., Any]) -> bool:
    """Whether the function's file, if it can be read, ever reports a cost."""
    try:
        return "report_cost" in "".join(inspect.findsource(inspect.unwrap(function))[0])
    except (OSError, TypeError):
        return True


def failure(error: BaseException) -> CallError:
    """The user's exception with the user's frames, and none of ours."""
    if type(error) is RuntimeError and isinstance(error.__cause__, StopIteration):
        error = error.__cause__  # A coroutine wraps it so.
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_code.co_filename.startswith(_OURS):
        frames = frames.tb_next
    return CallError(
        f"{type(error).__name__}: {error}".removesuffix(": "),
        traceback="".join(traceback.format_exception(type(error), error, frames)),
    )


async def guarded(deadline: float, function: Callable[..., Any], *arguments: Any) -> Any:
    """Run user code so that nothing it raises, not even SystemExit, ends more than its own case."""
    timer = asyncio.timeout(deadline)
    try:
        async with timer:
            return await threads.call(function, *arguments)
    except asyncio.CancelledError as error:
        task = asyncio.current_task()
        if task is None or task.cancelling():
            raise
        raise failure(error) from None
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if timer.expired():
            raise Overdue(
                f"No answer within {deadline:g} s. To wait longer, set limits.timeout_per_run."
            ) from None
        raise failure(error) from None


def remembered(value: object) -> Json:
    """A loaded input as it is shown later. Any object may be an input, so one with no JSON form is only named."""
    try:
        return to_json(value)
    except ValueError:
        return f"<{type(value).__name__}>"
