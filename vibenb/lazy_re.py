"""Regular expressions that are compiled on first use, since a command needs few of them and each slows its start."""

import re
from typing import Any, AnyStr, cast


class _Pattern:
    def __init__(self, pattern: Any, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # As `copy` and `inspect` ask for.
            raise AttributeError(name)
        found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def lazy(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`, for a module's constants. Call its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", _Pattern(pattern, flags))
