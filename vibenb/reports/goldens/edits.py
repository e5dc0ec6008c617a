"""What a bless or a merge did."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from vibenb.actions.goldens.editing import Edited, Entry
from vibenb.diffing import diff, preview
from vibenb.marks import types_if_unlike, untyped
from vibenb.reports import hints
from vibenb.reports.blocks import Block, Differences, Heading, Text
from vibenb.reports.text import command
from vibenb.store.case_records import Recording
from vibenb.store.record_folder import RecordFolder
from vibenb.values import ABSENT, Json
from vibenb.wording import count, more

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
    yield from map(Text, more(edited.total - len(edited.first)))
    yield from map(Text, skips(edited, lambda each: f"{each.suite.id}/{each.case}", 200))
    if edited.steps:
        undo = command("undo", *hints.place(edited.first[-1].suite.store))
        yield Text(f"{verb} {count(edited.total, 'case')}. Take it back with:", command=undo)
    else:
        yield Text("No golden changed.")
    if advice := record_again(edited):
        yield Text(advice, command=command("run", "--record"))


def skips(edited: Edited, name: Callable[[Entry], str], most: int) -> Iterator[str]:
    shown: dict[str, dict[str, None]] = defaultdict(dict)
    counts: Counter[str] = Counter()
    for each in edited.entries():
        if each.skipped and name(each) not in shown[each.skipped]:
            counts[each.skipped] += 1
            if counts[each.skipped] <= most:
                shown[each.skipped][name(each)] = None
    for reason, names in shown.items():
        listing = " ".join([", ".join(names), *more(counts[reason] - most)])
        yield f"Skipped, as {'it' if counts[reason] == 1 else 'each'} {reason}: {listing}"


def record_again(edited: Edited) -> str:
    """Empty unless the new goldens would make a replay miss."""
    advice = "A judge is shown the golden, so its recorded replies no longer fit. Record again."
    return advice if any(map(_outdates_recording, edited.entries())) else ""


def _outdates_recording(new: Entry) -> bool:
    if new.skipped or not new.judge_reads_golden:
        return False
    return RecordFolder(new.suite.store, Recording, new.suite.id).read(new.case)[0] is not None


def as_json(edited: Edited) -> dict[str, Json]:
    """Its lists are made as they are written."""

    def named(*, skipped: bool) -> Iterator[Json]:
        for each in edited.entries():
            if bool(each.skipped) == skipped:
                yield {"testId": each.suite.id, "caseId": each.case} | (
                    {"reason": each.skipped} if skipped else {}
                )

    return {"written": named(skipped=False), "skipped": named(skipped=True)}
