"""Blessed outputs, and the rules added to them by a click."""

from typing import ClassVar

from vibenb.store.shelf import Shelved
from vibenb.values import Json


class Golden(Shelved, kw_only=True):
    area: ClassVar[str] = "goldens"
    source: dict[str, Json] | None = None
    """The case's own data when it was blessed. None, as in an imported golden, holds for any data."""
    listed: bool = False
    """For a case with no data of its own: its suite listed it, so it goes when it is taken off the list."""
    output: Json

    @property
    def stands_alone(self) -> bool:
        """Made from an id alone, by `eval` or an import. For a function, that is a case beside the listed ones."""
        return not (self.source or self.listed)


class Rule(Shelved, kw_only=True):
    """`case` is empty for a rule of the whole suite."""

    area: ClassVar[str] = "rules"
    path: str
    rule: dict[str, Json]

    @property
    def key(self) -> str:
        return f"{self.case}\n{self.path}"
