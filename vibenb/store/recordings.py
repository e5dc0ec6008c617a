"""Answers kept in git for `--replay`."""

from typing import ClassVar

from vibenb.store.records import Answer
from vibenb.store.shelf import Shelved


class Recording(Shelved, kw_only=True):
    area: ClassVar[str] = "recordings"
    variants: dict[str, dict[str, Answer]]
    """By variant (empty for the plain suite), then by the key of the request."""

    def find(self, key: str) -> Answer | None:
        return next((answers[key] for answers in self.variants.values() if key in answers), None)
