"""Which statements of an output its context does not support."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from vibenb.meaning.deciding import Decisions, Question
from vibenb.meaning.evidence import Evidence, in_place
from vibenb.meaning.facts import absent_value, changed_negation
from vibenb.meaning.statements import Statement, split
from vibenb.meaning.words import terms

_NEAR_COPY = 0.8


class Claim(NamedTuple):
    """A statement of the output. `supported` is None where it could not be judged."""

    statement: Statement
    supported: bool | None
    reason: str = ""


def ground(output: str, documents: Sequence[str], decisions: Decisions) -> list[Claim]:
    """A heading or lead-in is judged as part of each statement under it."""
    known = [each for document in documents for each in split(document)]
    evidence = Evidence(known)
    quoted = {(each.key, under) for each in known for under in _places(each)}
    subjects: dict[str, set[str]] = defaultdict(set)
    for each in known:
        subjects[each.key].add(each.about)

    def claim(statement: Statement) -> Claim:
        own = subjects.get(statement.key, {""})
        displaced = statement.about not in ("", statement.under) and own.isdisjoint(("", statement.about))
        if (statement.key, statement.under) in quoted and not displaced:
            return Claim(statement, True)
        if not known:
            return Claim(statement, False, "the context is empty")
        text = f"{statement.about} {statement.plain}" if displaced else in_place(statement)
        nearest = evidence.nearest(text)
        if reason := _misquoted(statement.plain, [known[number] for number in nearest]):
            return Claim(statement, False, reason)
        return Claim(statement, *decisions.of(Question(text, evidence.sources(text, nearest or [0]))))

    statements = split(output)
    lead_ins = {each.under for each in statements if each.form != "code"}
    return [
        claim(each)
        for each in statements
        if not ((each.text if each.form == "row" else each.plain) in lead_ins and _only_introduces(each))
    ]


def _places(statement: Statement) -> tuple[str, ...]:
    """What it may be quoted under. An item can mean the opposite without its lead-in, such as "Never:"."""
    return (statement.under,) if statement.form == "item" else ("", statement.under)


def _only_introduces(statement: Statement) -> bool:
    return (
        (not statement.under and statement.form == "row")
        or statement.form == "heading"
        or statement.plain.endswith(":")
    )


def _misquoted(text: str, nearest: list[Statement]) -> str:
    """Why a near copy of one of the context's statements is not supported, if a value or a negation is to blame."""
    own = {term for term in terms(text) if term.isalpha()}
    copied = []
    for each in nearest:
        other = {term for term in terms(each.plain) if term.isalpha()}
        if own and 2 * len(own & other) >= _NEAR_COPY * (len(own) + len(other)):
            copied.append(each.plain)
    if not copied:
        return ""
    if value := absent_value(text, "\n".join(map(in_place, nearest))):
        return f'the context does not say "{value}" of this'
    return "the context says the opposite" if all(changed_negation(each, text) for each in copied) else ""
