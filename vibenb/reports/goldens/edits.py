"""What a bless or a merge did."""

from collections.abc import Callable, Iterator

from vibenb.actions.goldens.editing import Edited, Skipped, Written
from vibenb.diffing import diff, preview
from vibenb.marks import types_if_unlike, untyped
from vibenb.reports import hints
from vibenb.reports.blocks import Block, Differences, Heading, Text
from vibenb.reports.text import command
from vibenb.store.case_records import Recording
from vibenb.store.record_folder import RecordFolder
from vibenb.values import ABSENT, Json
from vibenb.wording import count, listed, more

_DIFFERENCES = 10


def compose(edited: Edited, verb: str) -> Iterator[Block]:
    """`verb` is as in `Blessed 3 cases.`"""
    for new in edited.first:
        name = f"{new.suite.id}/{new.case.id}"
        old = new.replaces.old if new.replaces.value is ABSENT else new.replaces.value
        if new.overrides_expected:
            expected = preview(new.case.info.own["expected"], 100)
            yield Text(f"{name}: this golden now overrides the case's own `expected` value, {expected}")
        if old is ABSENT:
            yield Text(f"{name}: new golden {preview(untyped(new.value), 100)}")
        elif (found := diff(*types_if_unlike(old, new.value))).differences:
            yield from (Heading(f"{name}: {found.summary()}"), Differences(found.differences, _DIFFERENCES))
        else:
            yield Text(f"{name}: the same value")
    yield from map(Text, more(len(edited.written) - len(edited.first)))
    yield from map(Text, skips(edited, lambda each: f"{each.suite.id}/{each.case.id}", 200))
    if edited.steps:
        undo = command("undo", *hints.place(edited.written[-1].suite.store))
        yield Text(f"{verb} {count(len(edited.written), 'case')}. Take it back with:", command=undo)
    else:
        yield Text("No golden changed.")
    if advice := record_again(edited):
        yield Text(advice, command=command("run", "--record"))


def skips(edited: Edited, name: Callable[[Skipped], str], most: int) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for each in edited.skipped:
        by_reason.setdefault(each.reason, []).append(name(each))
    for reason, names in by_reason.items():
        yield f"Skipped, as {'it' if len(names) == 1 else 'each'} {reason}: {listed(names, most)}"


def record_again(edited: Edited) -> str:
    """Empty unless the new goldens would make a replay miss."""
    advice = "A judge is shown the golden, so its recorded replies no longer fit. Record again."
    return advice if any(map(_outdates_recording, edited.written)) else ""


def _outdates_recording(new: Written) -> bool:
    is_judged = any(check.info.criterion and check.info.reads_golden for check in new.case.checks)
    return (
        is_judged and RecordFolder(new.suite.store, Recording, new.suite.id).read(new.case.id)[0] is not None
    )


def as_json(edited: Edited) -> dict[str, Json]:
    return {
        "written": [{"testId": new.suite.id, "caseId": new.case.id} for new in edited.written],
        "skipped": [{"testId": s.suite.id, "caseId": s.case.id, "reason": s.reason} for s in edited.skipped],
    }
