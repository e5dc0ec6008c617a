"""What a bless or a merge did, for the terminal."""

from collections.abc import Iterator

from vibenb.actions.goldens.editing import Edited
from vibenb.diffing import diff, preview
from vibenb.reports import hints
from vibenb.reports.text import command, safe
from vibenb.values import ABSENT
from vibenb.wording import count, listed, more

_CASES, _DIFFERENCES = 25, 10


def render(edited: Edited, verb: str) -> str:
    """`verb` is as in `Blessed 3 cases.`"""
    return "\n".join(_lines(edited, verb))


def _lines(edited: Edited, verb: str) -> Iterator[str]:
    for new in edited.written[:_CASES]:
        name = safe(f"{new.suite.id}/{new.case.id}")
        old = new.replaces.old if new.replaces.value is ABSENT else new.replaces.value
        if new.overrides_expected:
            expected = safe(preview(new.case.info.own["expected"], 100))
            yield f"{name}: this golden now overrides the case's own `expected` value, {expected}"
        if old is ABSENT:
            yield f"{name}: new golden {safe(preview(new.value, 100))}"
            continue
        found = diff(old, new.value)
        yield f"{name}: {found.summary() if found.differences else 'the same value'}"
        yield from (f"  {safe(str(difference))}" for difference in found.differences[:_DIFFERENCES])
        yield from more(len(found.differences) - _DIFFERENCES, "  and {} more")
    yield from more(len(edited.written) - _CASES)
    by_reason: dict[str, list[str]] = {}
    for each in edited.skipped:
        by_reason.setdefault(each.reason, []).append(f"{each.suite.id}/{each.case.id}")
    for reason, names in by_reason.items():
        yield f"Skipped, as {'it' if len(names) == 1 else 'each'} {reason}: {safe(listed(names, 200))}"
    if edited.steps:
        undo = command("undo", *hints.place(edited.written[-1].suite.store))
        yield f"{verb} {count(len(edited.written), 'case')}. Take it back with: {undo}"
    else:
        yield "No golden changed."
