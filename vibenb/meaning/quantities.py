"""Reading numbers, amounts and dates out of English text, so that "five" and "5" are one value."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from vibenb.lazy_re import lazy


def _numbered(names: str, start: int, step: int = 1) -> dict[str, int]:
    return {name: start + step * place for place, name in enumerate(names.split())}


_SMALL = _numbered("zero one two three four five six seven eight nine", 0)
_TEENS = _numbered("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 10)
_TENS = _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_ORDINALS = (
    _numbered("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", 1)
    | {f"{name}th": value for name, value in _TEENS.items() if value > 12}
    | {f"{name[:-1]}ieth": value for name, value in _TENS.items()}
)
_LOOSE = {"single": "1", "once": "1", "twice": "2", "both": "2", "double": "2", "triple": "3", "half": "0.5"}
_SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
_SUFFIXES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_UNITS = {
    spelling: spellings.split(",")[0]
    for spellings in """$,dollar,usd,us$ €,euro,eur £,pound,gbp,lb ¥,yen,jpy ₹,rupee,inr cad aud chf cent
    %,percent,per_cent,pct millisecond,ms second,sec minute,min hour,hr,h day week,wk month year,yr
    mg,milligram mcg,µg,microgram g,gram kg,kilogram,kilo oz,ounce ton,tonne ml,milliliter,millilitre l,liter,litre
    mm,millimeter,millimetre cm,centimeter,centimetre m,meter,metre km,kilometer,kilometre mile,mi foot,feet,ft
    inch,inches kb,kilobyte mb,megabyte gb,gigabyte tb,terabyte °c,celsius,degrees_celsius
    °f,fahrenheit,degrees_fahrenheit""".split()  # noqa: SIM905
    for spelling in spellings.replace("_", " ").split(",")
}

_MULTIPLES = {
    name: (names.split()[0].partition("=")[0], Decimal(size))
    for names in (
        "second=1 millisecond=0.001 minute=60 hour=3600 day=86400 week=604800",
        "month=1 year=12",
        "g=1 mcg=0.000001 mg=0.001 kg=1000",
        "ml=1 l=1000",
        "m=1 mm=0.001 cm=0.01 km=1000",
        "inch=1 foot=12",
        "cent=1 $=100",
    )
    for name, size in (each.split("=") for each in names.split())
}
"""For a unit that is an exact multiple of another: that other, and how many of it."""


def _any(names: Iterable[str]) -> str:
    return "(?:" + "|".join(map(re.escape, sorted(names, key=len, reverse=True))) + ")"


_LAST_DIGIT = _any([*_SMALL, *list(_ORDINALS)[:9]])
_BELOW_100 = rf"(?:{_any(_TENS)}(?:[- ]{_LAST_DIGIT})?|{_any([*_SMALL, *_TEENS, *_ORDINALS])})\b"
_SCALE = rf"{_any(_SCALES)}\b"
_VALUE = lazy(
    rf"""(?![ ]|\B[a-z])(?:  # No value starts there, and not trying saves most of the time.
    (?P<iso>\b\d{{4}}-(?:0[1-9]|1[0-2])-[0-3]\d(?!\d))
    |(?<![\d.])(?P<clock>\d\d?(?::\d\d)?[ ]?[ap](?:m\b|\.m\b\.?)|\d\d?:\d\d(?![:\d]))
    |(?<!\d)(?P<series>\d+(?:(?:\.\d+){{2,}}|(?:[/:]\d+)+))
    |\b(?P<weekday>{_any(_WEEKDAYS)})s?\b
    |\b(?=(?-i:[A-Z]))(?P<month>{_any([*_MONTHS, "sept", *(name[:3] for name in _MONTHS)])})\b
    |(?P<sign>(?<![\w%)])[-−](?=[$€£¥₹]?\.?\d)|\b(?:minus|negative)[ ])?
     (?:(?P<currency>[$€£¥₹]|\b(?:us\$|usd|eur|gbp|jpy|inr|cad|aud|chf))[ ]?(?P<late_sign>-)?)?
     (?:(?P<digits>\d{{1,3}}(?:,\d{{3}})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+)
        (?:(?:st|nd|rd|th)\b|(?P<suffix>k|mn|bn|(?(currency)[mb]|(?-i:M)))\b|(?P<scales>(?:[ -]{_SCALE})+))?
       |\b(?P<spelled>(?:(?:half[ ]a[ ]|a[ ])?{_SCALE}|(?-x:{_BELOW_100}))
                      (?:[ -]{_SCALE}(?:(?:[ ]and)?[ ](?-x:{_BELOW_100}))?
                        |(?<=dred|sand)(?:[ ]and)?[ ](?-x:{_BELOW_100}))*)
       |\b(?P<loose>{_any(_LOOSE)}|an?(?=[ ](?:minute|hour|day|week|month|year)\b))\b)
     (?:[ -]?(?P<unit>{_any(_UNITS)})(?:(?<=[a-z]{{2}})s)?(?![a-z]))?)""",
    re.IGNORECASE | re.VERBOSE,
)
_AMBIGUOUS = lazy(r"\d+\.\d*[1-9]0+|.*[KMGT]b")
"""Spellings that may matter: version 3.10 is not 3.1, and a Mb is not a MB."""


class Quantity(NamedTuple):
    """`loose` marks a word that is often no count at all, as in "one of them", "first, ..." or "May I"."""

    start: int
    end: int
    value: str
    unit: str = ""
    loose: bool = False

    @property
    def size(self) -> tuple[Decimal | str, str]:
        """Equal for "two weeks" and "14 days"."""
        if self.unit not in _MULTIPLES:
            return self.value, self.unit
        unit, multiple = _MULTIPLES[self.unit]
        return Decimal(self.value) * multiple, unit

    def matches(self, other: "Quantity") -> bool:
        return self.size == other.size or (self.value == other.value and not (self.unit and other.unit))


def quantities(text: str) -> list[Quantity]:
    """Every value in order. A date is its month, day and year, so that their order does not matter."""
    found = []
    for match in _VALUE.finditer(text):
        span = match.span()
        if match["iso"]:
            year, month, day = map(int, match["iso"].split("-"))
            found += [Quantity(*span, value) for value in (_MONTHS[month - 1], str(day), str(year))]
        elif match["clock"]:
            found.append(Quantity(*span, _time(match["clock"].lower())))
        elif literal := match["series"] or match["weekday"]:
            found.append(Quantity(*span, literal.casefold()))
        elif short := (match["month"] or "").casefold():
            name = next((name for name in _MONTHS if name.startswith(short)), short)
            found.append(Quantity(*span, name, loose=name == "may" and not span[0]))
        else:
            found.append(_amount(match))
    return found


def _time(text: str) -> str:
    hour, minute, *_ = [*map(int, re.findall(r"\d+", text)), 0]
    if "m" in text:
        hour = hour % 12 + 12 * ("p" in text)
    return f"{hour}:{minute:02}"


def _amount(match: re.Match[str]) -> Quantity:
    unit = _UNITS.get((match["currency"] or match["unit"] or "").casefold(), "")
    spelled = re.findall(r"\w+", (match["spelled"] or match["scales"] or "").casefold())
    if match["loose"]:
        return Quantity(*match.span(), _LOOSE.get(match["loose"].casefold(), "1"), unit, loose=True)
    digits = (match["digits"] or "0").replace(",", "")
    if len(digits) > 20 or re.match(r"0\d\d", digits):  # An identifier, in which every digit counts.
        return Quantity(*match.span(), digits, unit)
    total, part = Decimal(0), Decimal(digits) * _SUFFIXES.get((match["suffix"] or "").casefold(), 1)
    for word in spelled[:30]:
        if word in ("hundred", "dozen"):
            part = (part or Decimal(1)) * _SCALES[word]
        elif word in _SCALES:
            total, part = total + (part or 1) * _SCALES[word], Decimal(0)
        else:
            part += Decimal("0.5") if word == "half" else (_SMALL | _TEENS | _TENS | _ORDINALS).get(word, 0)
    number = -(total + part) if match["sign"] or match["late_sign"] else total + part
    loose = not unit and spelled in (["one"], ["first"], ["second"], ["third"])
    return Quantity(*match.span(), f"{number.normalize():f}", unit, loose)


def canonical(text: str) -> str:
    """The text with each number and amount in one spelling."""
    parts, done = [], 0
    for each in quantities(text):
        written = text[each.start : each.end]
        if (not each.loose or written.casefold().startswith("one")) and not _AMBIGUOUS.fullmatch(written):
            ordinal = "th" * bool(re.search(r"(?:\d(?:st|nd|rd)|first|second|third|(?<!mon)th)$", written))
            parts += [text[done : each.start], f"<{each.value}{ordinal} {each.unit}>"]
            done = each.end
    return "".join([*parts, text[done:]])


def respelled(text: str, like: str) -> str:
    """The text with its numbers and amounts written as `like` writes the same ones."""
    spellings = {q.size: like[q.start : q.end] for q in _plain_amounts(like)}
    for each in reversed(_plain_amounts(text)):
        if spelling := spellings.get(each.size):
            text = text[: each.start] + spelling + text[each.end :]
    return text


def _plain_amounts(text: str) -> list[Quantity]:
    found = ((each, text[each.start : each.end]) for each in quantities(text) if not each.loose)
    return [each for each, said in found if not (re.match(r"\d{4}-", said) or _AMBIGUOUS.fullmatch(said))]
