"""Splitting a text into statements: sentences, list items, headings, table rows and blocks of code."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import msgspec

from vibenb.lazy_re import lazy

Form = Literal["sentence", "item", "heading", "row", "code"]

_LINE = lazy(r"[^\r\n]*(?:\r\n|[\r\n])|[^\r\n]+")
_FENCE = lazy(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_QUOTE = lazy(r"(?:\s*>(?=\s(?!\s*[$€£]?\d)|>|$))*\s*")
_HEADING = lazy(r"(#{1,6})\s+")
_BULLET = lazy(r"(?:[-*+•]|\d{1,3}[.)])[ \t]+(?=\S)")
_SIGNED = lazy(r"[-+][ \t]+(?=[$€£¥₹]?\.?\d)")
_ONLY_A_VALUE = lazy(r"-[ \t]+[$€£¥₹]?[\d.,]+(?: ?\S{1,3})?")
_STOP = lazy(r"""`[^`\n]*`|(?<![.!?])([.!?]+["'”’)\]*_]*)(?=\s)|([。\uff01\uff1f]+)""")
_NEXT = lazy(r"\s*(\S?)")
_ABBREVIATION = lazy(
    r"(?<![\w'’])(?:[A-Z]|(?:[A-Za-z]\.)+[A-Za-z]|Mrs?|Ms|Dr|Prof|Sr|Jr|St|Mt|Gen|Sen|Rep|Gov|vs|cf|al|approx)$"
)
_BEFORE_NUMBER = lazy(r"\b(?:no|fig|eq|sec|art|vol|pp?|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec)$", re.I)
_NUMBERING = lazy(r"(?:^|: )[*_]*\d{1,2}$")
"""A step's number in bold or within a line, which stays with its step."""
_EMPHASIS = lazy(r"(?<![\w*])(\*{1,3})(?=[^\s*])([^*]*[^\s*])\1(?![\w*])")
_TITLE = lazy(r"\*\*[^*]*[^*.!]\*\*|.*:[*_]*")
_PARAGRAPH_END = lazy(r"[ \t\r]*\n\s*\n")
_LABEL = lazy(r"[^:]{1,30}(?=: )")
_PRONOUN = lazy(r"(?:He|She|It|They|His|Her|Its|Their|This|These)\b")


class Statement(msgspec.Struct, frozen=True, omit_defaults=True):
    """`text` is the whole text's `[start:end]`. `under` is the heading, lead-in or table header above it."""

    start: int
    end: int
    text: str
    form: Form = "sentence"
    under: str = ""
    about: str = ""
    """The earlier statement without which it says something else: its title, record, question or subject."""
    signed: bool = False
    """What looks like its bullet is a plus or a minus."""

    @property
    def plain(self) -> str:
        """What it says, without its bullet, emphasis or line wrapping. A row's cells get their columns' names."""
        if self.form == "code":
            return self.text
        if self.form == "row":
            names, cells = _cells(self.under), _cells(self.text)
            if len(names) == len(cells):
                cells = [f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=True)]
            return _unstyled("; ".join(cells))
        if self.signed and (sign := _SIGNED.match(self.text)) and self.text[0] == "-":
            return _unstyled(f"-{self.text[sign.end() :]}")
        return _unstyled(self.text.removeprefix(self.marker))

    @property
    def marker(self) -> str:
        """The bullet, number or hashes that the text starts with."""
        pattern = {"item": _BULLET, "heading": _HEADING}.get(self.form)
        found = pattern.match(self.text) if pattern and not self.signed else None
        return found[0] if found else ""

    @property
    def key(self) -> str:
        """Equal for equal statements, whatever their layout, full stop or order of columns."""
        if self.form == "code":
            return "\n".join(line.rstrip() for line in self.text.splitlines())
        if self.form == "row":
            return "; ".join(sorted(self.plain.split("; ")))
        return self.plain.removesuffix(".")


class _Block(NamedTuple):
    form: Form
    start: int
    end: int
    indent: int = -1  # Outside a list.
    header: str = ""


def split(text: str) -> list[Statement]:
    """The statements in order. Only white space, rules and quotation markers lie between them."""
    found: list[Statement] = []
    heading = ""
    lead_ins: list[tuple[int, str]] = []  # What the next list item may stand under, with its indent.
    blocks = list(_blocks(text))
    signed = _signed_items(text, blocks)
    for form, start, end, indent, header in blocks:
        if form in ("row", "code"):
            found.append(Statement(start, end, text[start:end], form, header))
        elif form == "heading":
            found.append(Statement(start, end, text[start:end], form))
            heading, lead_ins = found[-1].plain, []
        else:
            lead_ins = [lead for lead in lead_ins if lead[0] < indent]
            under = lead_ins[-1][1] if lead_ins else heading
            for first, last in _sentences(text, start, end):
                own: Form = form if first == start else "sentence"
                found.append(Statement(first, last, text[first:last], own, under, signed=first in signed))
            if form == "item" or found[-1].plain.endswith(":"):
                lead_ins.append((indent, found[-1].plain))
    return list(_with_subjects(text, found))


def _signed_items(text: str, blocks: list[_Block]) -> set[int]:
    """The starts of `+ 5`, of a `- 5` in no list, and of the items of a list that has both signs."""
    levels: dict[int, list[_Block]] = {}
    for block in blocks:
        if block.form == "item" and text[block.start] in "-+":
            levels.setdefault(block.indent, []).append(block)
    signed = set()
    for items in levels.values():
        has_both = len({text[item.start] for item in items}) > 1
        is_alone = len(items) == 1 and _ONLY_A_VALUE.fullmatch(text, items[0].start, items[0].end)
        for item in items:
            if has_both or is_alone or (text[item.start] == "+" and _SIGNED.match(text, item.start)):
                signed.add(item.start)
    return signed


def _with_subjects(text: str, statements: list[Statement]) -> Iterator[Statement]:
    """Records are lines such as `Name: Ada`, and each starts with the first label that the text repeats."""
    plains = [each.plain for each in statements]
    labels = [found[0] if (found := _LABEL.match(plain)) else "" for plain in plains]
    first_label = next((label for label, times in Counter(labels).items() if label and times > 1), None)
    title = record = subject = ""
    for each, plain, label in zip(statements, plains, labels, strict=True):
        opens_line = not each.start or text[each.start - 1] == "\n"
        if each.form == "heading" or (opens_line and _TITLE.fullmatch(each.text)):
            title, record, subject = plain, "", plain
        elif each.form in ("sentence", "item"):
            leans = subject.endswith("?") or _PRONOUN.match(plain)
            in_record = label and label != first_label and record
            each = msgspec.structs.replace(each, about=subject if leans else in_record or title)
            if title.endswith(":") and _PARAGRAPH_END.match(text, each.end):
                title = ""
            record = plain if label == first_label else record
            subject = subject if _PRONOUN.match(plain) and not subject.endswith("?") else plain
        yield each


def _blocks(text: str) -> Iterator[_Block]:
    """The text's blocks. Wrapped lines are one block, and so is fenced code."""
    lines = list(_LINE.finditer(text))
    fence = header = ""
    held: _Block | None = None
    for number, line in enumerate(lines):
        raw = line[0].rstrip()
        indent = len(_QUOTE.match(raw)[0])  # type: ignore[index]
        body, start, end = raw[indent:], line.start() + indent, line.start() + len(raw)
        marker = _FENCE.match(raw)
        block: _Block | None = None
        if fence:
            if raw.strip().startswith(fence) and not raw.strip().strip(fence[0]):
                fence = ""
            if held and raw:
                held = held._replace(end=end)
            continue
        if marker:
            fence, block = marker[1], _Block("code", marker.start(1) + line.start(), end)
        elif not body:
            header = ""
        elif len(body) >= 3 and not body.strip("-=*_|: \t"):
            pass
        elif "|" in body and (header or body[0] == "|" or _is_table_rule(lines[number + 1 : number + 2])):
            block = _Block("row", start, end, header=header)
            header = header or body
        elif _HEADING.match(body):
            block = _Block("heading", start, end)
        elif _BULLET.match(body):
            block = _Block("item", start, end, indent)
        elif held and held.form in ("sentence", "item") and _continues(lines[number - 1][0].rstrip(), body):
            held = held._replace(end=end)
            continue
        else:
            block = _Block("sentence", start, end, indent or -1)
        if held:
            yield held
        held = block
    if held:
        yield held


def _is_table_rule(lines: list[re.Match[str]]) -> bool:
    return any("|" in line[0] and "-" in line[0] and not line[0].strip("-|: \t\r\n") for line in lines)


def _continues(before: str, line: str) -> bool:
    """Whether a line break only wraps a sentence, as against ending a line such as `Name: Ada`."""
    return not re.match(r"[^:]{1,30}:(\s|$)", line) and (line[0].islower() or len(before) >= 60)


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    bullet = _BULLET.match(text, start, end)
    for stop in _STOP.finditer(text, bullet.end() if bullet else start, end):
        following = _NEXT.match(text, stop.end(), end)
        if not stop.lastindex or not following or not following[1]:
            continue
        before = text[max(start, stop.start() - 12) : stop.start()]
        shortened = _ABBREVIATION.search(before) or (following[1].isdigit() and _BEFORE_NUMBER.search(before))
        numbering = _NUMBERING.search(before)
        if not (following[1].islower() or (stop[0] == "." and (shortened or numbering))):
            yield start, stop.end()
            start = following.start(1)
    yield start, end


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.removeprefix("|").removesuffix("|"))]


def _unstyled(text: str) -> str:
    return _EMPHASIS.sub(r"\2", " ".join(re.sub(r"\n[ \t]*>+ ", " ", text).split()))


def joined(statements: Iterable[Statement]) -> str:
    """Several statements as running text."""
    *others, last = [statement.plain for statement in statements]
    return " ".join([*(text if text.endswith(tuple(".!?:;,")) else f"{text}." for text in others), last])
