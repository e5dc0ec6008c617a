"""Every view of a run at once, for a page that has no Python behind it. The worst cases get the room first."""

from collections.abc import Iterator
from typing import Final

import msgspec

from vibenb.actions.goldens.answers import Answers
from vibenb.review import compared, grouped, table
from vibenb.review.common import PAGE, notice
from vibenb.review.detail import detail
from vibenb.review.judging import Labels
from vibenb.review.table import Query
from vibenb.review.viewer import Viewer
from vibenb.values import Json

MOST_CASES: Final = 10_000
MOST_DETAIL: Final = 8_000_000
"""Bytes. Like the cases, they are shared among the run's parts."""


class _Room:
    def __init__(self, size: int) -> None:
        self.left = size

    def take(self, view: Json) -> Json:
        self.left -= len(msgspec.json.encode(view))
        return view


def embedded(viewer: Viewer) -> Json:
    numbers = range(len(viewer.parts))
    firsts = list(dict.fromkeys(columns[0] for n in numbers if len(columns := viewer.columns(n)) > 1))
    most, room = MOST_CASES // max(1, len(numbers)), MOST_DETAIL // max(1, len(numbers) + len(firsts))
    parts = [_part(viewer, number, most, _Room(room)) for number in numbers]
    for number, part in enumerate(parts):
        first = viewer.columns(number)[0]
        part["comparison"] = firsts.index(first) if first in firsts else None
    return {
        "parts": parts or [{"view": viewer.view(0, Query()), "entries": {}, "orders": {}}],
        "comparisons": [_comparison(viewer, first, most, _Room(room)) for first in firsts],
        "leftOut": "This was left out to keep the page small. The run's file has it: open that in JupyterLab.",
    }


def _part(viewer: Viewer, number: int, most: int, room: _Room) -> Json:
    suite, view = viewer.part(number).suite, viewer.view(number, Query(), tabs=number == 0)
    answers, labels, marks = Answers(suite), Labels(suite), table.Marks(suite)
    grouping = viewer.grouping(number) if view["summary"]["hasGoldens"] else None
    groups: dict[str, list[str]] = {}
    for group in grouping[0][: grouped.MOST] if grouping else ():
        for case_id in group.cases:
            groups.setdefault(case_id, []).append(group.id)
    entries = {
        index: {
            "row": table.row(suite, index, marks=marks),
            "tags": suite.cases[index].info.tags,
            "unmet": table.unmet(suite.cases[index]),
            "groups": groups.get(suite.cases[index].id, []),
            "details": list(_details(answers, labels, index, room)),
        }
        for index in table.listing(suite, Query())[:most]
    }
    detailed, total = sum(bool(entry["details"]) for entry in entries.values()), len(suite.cases)
    if detailed < total:
        listed = f"lists the worst {len(entries):,} cases and " * (len(entries) < total)
        text = f"To stay small, this page {listed}has the details of the worst {detailed:,} of {total:,}."
        view["notices"].append(notice("info", f"{text} The counts cover them all."))
    orders = {sort: table.listing(suite, Query(sort=sort)) for sort in table.SORTS}
    return {
        "view": view,
        "entries": entries,
        "orders": {sort: [index for index in order if index in entries] for sort, order in orders.items()},
        "groups": grouping and grouped.view(suite, *grouping),
    }


def _details(answers: Answers, labels: Labels, index: int, room: _Room) -> Iterator[Json]:
    if room.left > 0:
        first = room.take(_fixed(detail(answers, labels, index)))
        yield first
        for answer in first["answers"][1:]:
            if room.left > 0:
                yield room.take(
                    _fixed(detail(answers, labels, index, answer["repeat"], noise=first["noise"]))
                )


def _fixed(view: Json) -> Json:
    """Nothing can be expanded where nothing answers."""
    if sample := view["sample"]:
        sample["clipped"] = False
        for row in sample["diff"]["rows"] if sample["diff"] else ():
            row.pop("expandable", None)
    return view


def _comparison(viewer: Viewer, number: int, most: int, room: _Room) -> Json:
    comparison, readers = viewer.comparison(number), viewer.readers(number)
    telling = compared.disagreements_first(comparison)[:most]
    view = compared.compared(comparison, telling, 0, most)
    view["page"]["size"] = PAGE
    if len(telling) < len(comparison.rows):
        view["sentences"].append(f"This page lists the first {len(telling):,} cases.")
    besides = {
        row.id: room.take(compared.beside(comparison, row, readers)) for row in telling if room.left > 0
    }
    return {"comparison": view, "besides": besides}
