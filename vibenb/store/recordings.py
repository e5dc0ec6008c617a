"""Answers kept in git for `--replay`."""

from typing import ClassVar

import msgspec

from vibenb.providers.secrets import MASK
from vibenb.store.record_folder import CaseRecord
from vibenb.store.records import Answer


class Recording(CaseRecord, kw_only=True):
    area: ClassVar[str] = "recordings"
    variants: dict[str, dict[str, Answer]]
    """By variant (empty for the plain suite), then by the key of the request."""
    origins: dict[str, str] | None = None
    """By key, a digest of the code, `base_url` and schema that made the answer, if any. Format 1 kept none."""

    def find(self, key: str, origin: str) -> Answer | None:
        if self.origins is not None and self.origins.get(key, "") != origin:
            return None
        answer = next((answers[key] for answers in self.variants.values() if key in answers), None)
        if (
            answer
            and answer.body
            and self.origins is None
            and MASK.encode() in msgspec.json.encode(answer.body)
        ):
            return None  # Format 1 masked a secret in an answer, and did not say so.
        return answer
