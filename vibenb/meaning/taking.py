"""Findings as the passages of a diff, each with the edits that take it alone into the golden."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Literal

from msgspec.structs import replace

from vibenb.diffing.passages import Edit, Passage
from vibenb.lazy_re import lazy
from vibenb.meaning.alignment import Group
from vibenb.meaning.comparison import Finding
from vibenb.meaning.statements import Statement

_GAP = lazy(r"(?:\s*\n(?:[ \t]*>)*)*\s*")
_TABLE_RULE = lazy(r"\s*\n[-|: \t]*-[-|: \t]*")


def passages(golden: str, output: str, findings: list[Finding]) -> Iterator[Passage]:
    """One for each finding that is not the same on both sides. What is undecided is offered as a difference."""
    statements = sorted((each for found in findings for each in found.group.golden), key=lambda s: s.start)
    before: Group | None = None  # The latest group that both texts have.
    reached = 0
    for found, status, reason in _whole_items(golden, findings):
        group = Group(_runs(golden, found.golden), _runs(output, found.output))
        kind: Literal["changed", "missing", "new"] = (
            "new" if not group.golden else "changed" if group.output else "missing"
        )
        place = before.golden[-1].end if before else 0
        old = tuple((each.start, each.end) for each in group.golden) or ((place, place),)
        new = tuple((each.start, each.end) for each in group.output) or ((reached, reached),)
        if status == "reworded":
            yield Passage("tolerated", old, new, reason or "reworded")
        elif status != "same":
            if kind == "new":
                edits = [_insertion(golden, statements, output, group.output[0], before)]
            else:
                edits = [_replacement(golden, output, group)] if group.output else []
                edits += [_removal(golden, each) for each in group.golden[len(edits) :]]
            note = f"no verdict: {reason}" if status == "undecided" else reason
            yield Passage(kind, old, new, note, tuple(edits))
        reached = group.output[0].end if group.output else reached
        before = group if kind == "changed" else before


def _whole_items(golden: str, findings: list[Finding]) -> Iterator[Finding]:
    """A list item of which every sentence is missing goes as one, or its bullet would be left behind."""

    def line(found: Finding) -> object:
        missing = found.status == "differs" and not found.group.output
        return golden.rfind("\n", 0, found.group.golden[0].start) if missing else found.group

    for _, together in groupby(findings, line):
        first, *others = together
        gone = [each for found in (first, *others) for each in found.group.golden]
        if others and gone[0].form == "item" and not golden[gone[-1].end :].partition("\n")[0].strip():
            yield first._replace(group=Group(gone, []))
        else:
            yield from (first, *others)


def _runs(text: str, statements: list[Statement]) -> list[Statement]:
    """With those that stand side by side made one."""
    runs: list[Statement] = []
    for each in statements:
        if runs and not text[runs[-1].end : each.start].strip():
            runs[-1] = replace(runs[-1], end=each.end, text=text[runs[-1].start : each.end])
        else:
            runs.append(each)
    return runs


def _with_rule(text: str, statement: Statement) -> Statement:
    """A table's header comes and goes with the rule beneath it."""
    if statement.form == "row" and not statement.under and (rule := _TABLE_RULE.match(text, statement.end)):
        return replace(statement, end=rule.end(), text=statement.text + rule[0])
    return statement


def _gaps(text: str, statement: Statement) -> tuple[str, str]:
    """The white space and quotation markers before and after a statement."""
    start = len(text[: statement.start].rstrip())
    line = text.rfind("\n", 0, statement.start) + 1
    if not text[line : statement.start].strip("> \t"):
        start = len(text[:line].rstrip())
    return text[start : statement.start], _GAP.match(text, statement.end)[0]  # type: ignore[index]


def _removal(golden: str, statement: Statement) -> Edit:
    """Of the gaps on its two sides, the wider stays. So does a bullet that has another sentence."""
    statement = _with_rule(golden, statement)
    before, after = _gaps(golden, statement)
    last = statement.end + len(after) == len(golden)
    opens_line = "\n" in before or len(before) == statement.start
    if opens_line and not last and "\n" not in after:
        return Edit(statement.start + len(statement.marker), statement.end + len(after), "")
    if not last and (len(before) == statement.start or before.count("\n") > after.count("\n")):
        return Edit(statement.start, statement.end + len(after), "")
    return Edit(statement.start - len(before), statement.end, "")


def _replacement(golden: str, output: str, group: Group) -> Edit:
    old, first, last = group.golden[0], group.output[0], group.output[-1]
    if first is last and first.form == old.form == "row":
        old, first = _with_rule(golden, old), _with_rule(output, first)
    text = first.text
    for earlier, later in pairwise(group.output):
        text += (" " if earlier.form == later.form == "sentence" else "\n") + later.text
    if all(each.form in ("sentence", "item") for each in (old, first)) and "\n" not in text:
        signed = old.signed or first.signed
        return Edit(old.start, old.end, text if signed else old.marker + text.removeprefix(first.marker))
    before, after = _gaps(golden, old)
    if first.form != "sentence" and "\n" not in before and len(before) < old.start:
        text = f"\n\n{text}"
    if last.form != "sentence" and "\n" not in after and old.end + len(after) < len(golden):
        return Edit(old.start, old.end + len(after), f"{text}\n\n")
    return Edit(old.start, old.end, text)


def _insertion(
    golden: str, old_statements: list[Statement], output: str, new: Statement, earlier: Group | None
) -> Edit:
    """After the counterpart of the nearest statement before it, and set off from that as the output sets it off."""
    new = _with_rule(output, new)
    before, after = _gaps(output, new)
    if not earlier:
        inline = new.form == "sentence" and old_statements and old_statements[0].form == "sentence"
        gap = after if "\n" in after or (inline and after) else "\n\n"
        return Edit(0, 0, new.text + (gap if golden else ""))
    anchor = earlier.golden[-1]
    skipped = output[earlier.output[-1].end : new.start]
    if "\n\n" in skipped and "\n\n" not in before and new.form == "sentence":
        before = "\n\n"
    if "\n" not in before and anchor.form in ("sentence", "item"):
        return Edit(anchor.end, anchor.end, (before or " ") + new.text)
    end = _with_rule(golden, anchor).end
    for each in old_statements:  # A new line starts only after the last sentence of the anchor's line.
        if each.start >= end and "\n" not in golden[end : each.start]:
            end = each.end
    return Edit(end, end, (before if "\n" in before else "\n\n") + new.text)
