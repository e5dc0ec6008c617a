"""The changes that are never a rewording, whatever a decider says: numbers, dates, amounts, addresses and negation."""

import re
from collections import defaultdict

from vibenb.lazy_re import lazy
from vibenb.meaning.quantities import Quantity, quantities
from vibenb.meaning.words import stem, terms, words
from vibenb.wording import clip

_ADDRESS = lazy(r"https?://[^\s<>)\]`]*[\w/]|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_LITERAL = lazy(
    r"`[^`\n]+`|\b[A-Z]+-?\d\w*|\b\d+(?:-\d+)+|[¼-¾⅐-⅞]|\[[ x]\]|\b[\w-]+\.(?:com|org|net|io)\b"
    r"|\b(?i:today|tomorrow|yesterday)\b"
)
"""What may be spelled out in other words, but never exchanged for another of its like."""
_SIGN = lazy(r"(?:(?<!\S)([-+−±]) ?(?=[$€£¥₹]?\.?\d)|^([-+]) )(\S*\w)")
_NEGATION = lazy(
    r"\b(?:not(?! only\b| just\b)|no(?!\.? ?\d| (?:more|less|fewer|later|earlier) than\b)|never|none|nobody|nothing"
    r"|nowhere|neither|nor|without|cannot|\w+n['’]t)\b",
    re.IGNORECASE,
)
_IMPLIED_NEGATION = lazy(
    r"\b(?:(?:fail|lack|refus|declin|den[iy]|reject|exclud|prohibit|forbid|avoid|prevent|absen|non)\w*"
    r"|unable|unless|free|zero|missing|yet to|instead|rather than|regardless)\b",
    re.IGNORECASE,
)
_NEGATED_WORD = lazy(r"(?:un|in|im|il|ir|dis)(\w{4,})|(\w{3,})less(?:ly)?")
_CLAUSE_END = lazy(r"[,;:.!?]\s|\b(?:and|but|while|whereas|although|because|if)\b", re.IGNORECASE)


def changed_fact(before: str, after: str) -> str:
    """Why `after` cannot be a rewording of `before`, or nothing."""
    old, new = quantities(before), quantities(after)
    gone, come = _unmatched(old, new), _unmatched(new, old)
    if (gone and come) or not all(each.loose for each in gone + come):
        return _change([before[q.start : q.end] for q in gone], [after[q.start : q.end] for q in come])
    lost, gained = _addresses(before, after), _addresses(after, before)
    if lost or gained:
        return _change(lost, gained)
    lost, gained = _literals(before, after), _literals(after, before)
    if lost and gained:
        return _change(lost, gained)
    return (
        _changed_sign(before, after) or _exchanged(before, old, after, new) or changed_negation(before, after)
    )


def absent_value(text: str, source: str) -> str:
    """A number, date, amount or address of `text` that `source` does not hold, or nothing."""
    absent = [text[q.start : q.end] for q in _unmatched(quantities(text), quantities(source)) if not q.loose]
    return next(iter(absent + _addresses(text, source)), "")


def changed_negation(before: str, after: str) -> str:
    for text, other, verb in ((before, after, "gone"), (after, before, "new")):
        if word := _negation_only_in(text, other):
            return f'"{word}" is {verb}'
    return ""


def _changed_sign(before: str, after: str) -> str:
    """A sign that stands apart from its number or word. `- 5` may have lost its minus to a list, as a bullet."""
    old, new = (
        {((one or other).replace("−", "-"), word) for one, other, word in _SIGN.findall(text)}
        for text in (before, after)
    )
    gone, come = ({word: sign for sign, word in side} for side in (old - new, new - old))
    if word := min(gone.keys() & come.keys(), default=""):
        return _change([f"{gone[word]} {word}"], [f"{come[word]} {word}"])
    for text, other, verb in ((before, after, "gone"), (after, before, "new")):
        if re.match(r"\+ [$€£¥₹]?\.?\d", text) and "+" not in other:
            return f'"+" is {verb}'
    return ""


def _unmatched(own: list[Quantity], others: list[Quantity]) -> list[Quantity]:
    sizes, values = {other.size for other in others}, {other.value for other in others}
    bare = {other.value for other in others if not other.unit}
    return [
        each for each in own if each.size not in sizes and each.value not in (bare if each.unit else values)
    ]


def _addresses(text: str, other: str) -> list[str]:
    known = set(_ADDRESS.findall(other))
    return [address for address in _ADDRESS.findall(text) if address not in known]


def _literals(text: str, other: str) -> list[str]:
    known = {each.strip("`").casefold() for each in _LITERAL.findall(other)}
    return [each for each in _LITERAL.findall(text) if each.strip("`").casefold() not in known]


def _change(gone: list[str], come: list[str]) -> str:
    old, new = (clip(", ".join(dict.fromkeys(side)), 80) for side in (gone, come))
    return f'"{old}" became "{new}"' if old and new else f'"{old}" is gone' if old else f'"{new}" is new'


def _exchanged(before: str, old: list[Quantity], after: str, new: list[Quantity]) -> str:
    """The same values in other places, as when "from 5 to 10" becomes "from 10 to 5"."""
    for reach in (3, 1):
        was, now = _by_place(before, old, reach), _by_place(after, new, reach)
        for place, first in was.items():
            last = now.get(place, [])
            if len(first) == len(last) == 1 and not first[0].matches(last[0]):
                return _change([before[first[0].start : first[0].end]], [after[last[0].start : last[0].end]])
    return ""


def _by_place(text: str, found: list[Quantity], reach: int) -> dict[tuple[str, ...], list[Quantity]]:
    """Numbers by the words before them and, if that is only one word, by the word after them too."""
    places = defaultdict(list)
    for each in found:
        if not each.loose and not each.value.isalpha():
            place = words(text[max(0, each.start - 60) : each.start])[-reach:]
            following = words(text[each.end : each.end + 30])[:1] if reach == 1 else []
            if len(place + following) > 1:
                places[*place, each.unit, *following].append(each)
    return places


def _negation_only_in(text: str, other: str) -> str:
    negations = list(_NEGATION.finditer(text))
    if not negations:
        return ""
    own_words, own_terms = set(words(text)), set(terms(text))

    def negative(part: str) -> bool:
        """Whether it denies something, if only as "unable" does for "not able"."""
        implied = (found[0].casefold() for found in _IMPLIED_NEGATION.finditer(part))
        affixed = filter(None, map(_NEGATED_WORD.fullmatch, set(words(part)) - own_words))
        return bool(
            _NEGATION.search(part)
            or any(word not in own_words for word in implied)
            or any(stem(found[1] or found[2]) in own_terms for found in affixed)
        )

    if not negative(other):
        return negations[0][0]
    denied: set[str] = set()
    affirmed: set[str] = set()
    for clause in _CLAUSE_END.split(other):
        (denied if negative(clause) else affirmed).update(terms(clause))
    affirmed -= denied
    for found in negations:
        scope = terms(_CLAUSE_END.split(text[found.end() : found.end() + 80])[0])
        if scope and scope[0] in affirmed:
            return found[0]
    return ""
