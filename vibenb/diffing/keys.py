"""Finding the field that names the records of a list."""

import re
from functools import lru_cache
from typing import Final, NamedTuple

from vibenb.diffing.policy import Policy
from vibenb.values import Json

_IDENTIFIERS: Final = ("id", "uuid", "key", "sku", "code", "slug", "name", "email", "label", "title")
_MAX_KEY_LENGTH: Final = 80
_MIN_TO_TRUST_NUMBERS: Final = 5  # A few quantities are often all different by chance.


class Key(NamedTuple):
    field: str
    trusted: bool
    """Its name says that it identifies, so records that share it are one record however they differ."""
    golden: list[str]
    output: list[str]


@lru_cache(maxsize=4096)
def identifier_rank(field: str) -> int:
    """0 for a name like `qty`; higher the more it sounds like `id`, `sku` or `customerId`."""
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", field)
    if not parts or parts[-1].lower() not in _IDENTIFIERS:
        return 0
    return 2 * (len(_IDENTIFIERS) - _IDENTIFIERS.index(parts[-1].lower())) + (len(parts) == 1)


def find_key(golden: list[Json], output: list[Json], policy: Policy) -> Key | None:
    """A field that every record has, that is unique on each side, and that the sides mostly share."""
    first = (golden or output)[0]
    if type(first) is not dict:
        return None
    best, best_score = None, (-1, False)
    shorter = min(len(golden), len(output))
    for field in sorted(first, key=_preference):
        trusted, is_text = identifier_rank(field) > 0, type(first[field]) is str
        if not (trusted or (is_text and shorter) or shorter >= _MIN_TO_TRUST_NUMBERS):
            continue
        if not policy.strict and policy.item(0, first).field(field).ignored:
            continue
        if (ours := _column(golden, field)) is None or (theirs := _column(output, field)) is None:
            continue
        shared = len(set(ours).intersection(theirs))
        if 2 * shared >= shorter and (shared, is_text) > best_score:
            best, best_score = Key(field, trusted, ours, theirs), (shared, is_text)
        if best and best.trusted:
            break
    return best


def _preference(field: str) -> tuple[int, str]:
    return -identifier_rank(field), field


def _column(records: list[Json], field: str) -> list[str] | None:
    texts = []
    for record in records:
        value = record.get(field) if type(record) is dict else None
        if type(value) is str and len(value) <= _MAX_KEY_LENGTH:
            texts.append(value)
        elif type(value) is int or (type(value) is float and value.is_integer()):
            texts.append(str(int(value)))
        else:
            return None
    return texts if len(set(texts)) == len(texts) else None
