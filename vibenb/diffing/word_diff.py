"""The word-level diff of two texts."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Final, Literal, NamedTuple

from vibenb.diffing.equality import shared_start, told_apart
from vibenb.diffing.sequences import CommonBlock, common_blocks
from vibenb.lazy_re import lazy
from vibenb.wording import clip

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese put no spaces between words.
_NUMBER = r"[$€£]?\d++(?:[.,]\d++)*%?(?!\w)"  # Half of an amount, changed, reads as another amount.
_tokens = lazy(rf"{_NUMBER}|(?:[^\W{_UNSPACED}]+[\u0300-\u036f]*)+|\s+|.", re.DOTALL).findall
_sentences = lazy(r"(?s)(?=.)(?:[^\n.。]++|\.(?!\s))*+.?\s*+").findall
_LONG: Final = 50_000
"""Characters past which whole sentences are matched first, and only what lies between them word by word."""
_PASSAGE: Final = 200
"""Characters that a run of equal sentences needs, not to be taken for chance."""
_PHRASE: Final = 2000
"""Tokens past which a rewritten stretch is cut at a space."""
_LINE: Final = 120
_WINDOW: Final = 1000
_MARKED: Final = lazy(r"\[-(.+?)-\]|\{\+(.+?)\+\}")


class Segment(NamedTuple):
    status: Literal["same", "missing", "new"]
    text: str


def words(golden: str, output: str) -> list[Segment]:
    """Segments whose `same` and `missing` spell the golden, and whose `same` and `new` spell the output."""
    return list(segments(golden, output))


def segments(golden: str, output: str) -> Iterator[Segment]:
    """The same, worked out only as far as they are read."""
    pieces = (_by_sentence if len(golden) + len(output) > _LONG else _by_word)(golden, output)
    for status, alike in groupby((each for each in pieces if each.text), lambda each: each.status):
        yield Segment(status, "".join(each.text for each in alike))


def edited_words(golden: str, output: str) -> list[Segment]:
    """As `words`, but texts that share little are the one and then the other, which reads better than shreds."""
    found = words(golden, output)
    shared = sum(len(text) for status, text in found if status == "same")
    if 2 * shared >= min(len(golden), len(output)):
        return found
    return [Segment("missing", golden), Segment("new", output)]


def changed_words(golden: str, output: str) -> str:
    """One line such as `…refund within [-5-]{+50+} days`. Empty if the texts are not made of words."""
    shared = shared_start(golden, output)
    before = golden[max(0, shared - 30) : shared]
    if len(before) == 30 and before.isascii() and len(before.split()) < 2:
        return ""
    start = shared - len(" ".join(before.split(" ")[-3:]))
    found = edited_words(golden[start : start + _WINDOW], output[start : start + _WINDOW])
    line = "…" * bool(start)
    for at, (status, text) in enumerate(found):
        if len(line) > _LINE:
            return f"{line} …"
        if status != "same":
            line += marked(found, at, lambda text: clip(_on_one_line(text), _LINE // 2))
        elif len(text) <= 40 or at == len(found) - 1:
            line += clip(_on_one_line(text), 40)
        else:
            line += _on_one_line(f"{text[:18].rsplit(' ', 1)[0]} … {text[-18:].split(' ', 1)[-1]}")
    return line + " …" * (golden[start + _WINDOW :] != output[start + _WINDOW :] and not line.endswith("…"))


def marked(found: Sequence[Segment], at: int, shown: Callable[[str], str] = str) -> str:
    """A changed segment as `[-old-]` or `{+new+}`, spelt out if it looks like the one that it stands against."""
    status, text = found[at]
    beside = found[at + 1 : at + 2] if status == "missing" else found[at - 1 : at]
    text, _ = told_apart(text, next((each.text for each in beside if each.status != "same"), ""))
    return f"[-{shown(text)}-]" if status == "missing" else f"{{+{shown(text)}+}}"


def read_marked(line: str) -> list[Segment]:
    """The segments of a line that `changed_words` wrote."""
    statuses: Final = ("same", "missing", "new")
    return [Segment(statuses[n % 3], text) for n, text in enumerate(_MARKED.split(line)) if text]


def _on_one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f]", lambda found: repr(found[0])[1:-1], text)


def _by_sentence(golden: str, output: str) -> Iterator[Segment]:
    a, b = _sentences(golden), _sentences(output)
    i = j = 0
    for x, y, size in _runs(a, b):
        same = "".join(a[x : x + size])
        if len(same) >= _PASSAGE or not size:
            yield from _by_word("".join(a[i:x]), "".join(b[j:y]))
            yield Segment("same", same)
            i, j = x + size, y + size


def _by_word(golden: str, output: str) -> Iterator[Segment]:
    a, b = _tokens(golden), _tokens(output)
    i = j = 0
    for x, y, size in _runs(a, b):
        rewritten = i < x < i + _PHRASE and y > j and (x + 1, y + 1) != (len(a), len(b))
        if size == 1 and a[x] == " " and rewritten:
            continue  # A lone space would chop a rewritten phrase into single words.
        yield Segment("missing", "".join(a[i:x]))
        yield Segment("new", "".join(b[j:y]))
        yield Segment("same", "".join(a[x : x + size]))
        i, j = x + size, y + size


def _runs(a: list[str], b: list[str]) -> Iterator[CommonBlock]:
    """The common blocks, with neighbours joined, and last an empty one at the ends."""
    i = j = length = 0
    for x, y, size in common_blocks(a, b):
        if (i + length, j + length) != (x, y):
            if length:
                yield i, j, length
            i, j, length = x, y, 0
        length += size
    if length:
        yield i, j, length
    yield len(a), len(b), 0
