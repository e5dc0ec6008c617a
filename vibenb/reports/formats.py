"""One report, in whichever formats are asked for."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Final

import msgspec
from msgspec import Struct

from vibenb.reports import blocks
from vibenb.reports.blocks import Block, Summary
from vibenb.reports.text import error_text
from vibenb.values import Json, dump

if TYPE_CHECKING:
    from vibenb.engine.results import RunResult

FORMATS: Final = ("terminal", "json", "markdown", "html", "junit")
_MARK: Final = os.urandom(32).hex()


class Report(Struct, dict=True):
    """Neither `parts` nor `data` is worked out unless a format needs it."""

    parts: Iterable[Block]
    data: Callable[[], Json]
    run: "RunResult | None" = None
    """The run that it is about. Only such a report can be JUnit, and the CLI writes its review as the HTML."""
    compared: "Sequence[RunResult]" = ()
    """The stored runs that `run` was put together from."""
    refusal: str = ""
    """Why there is no run."""

    def render(self, form: str) -> Iterable[str]:
        """A piece at a time."""
        if form == "json":
            return _json_pieces(self.data())
        if form == "junit":
            from vibenb.reports.runs import junit

            return [junit.render(self.run) if self.run else junit.refusal(self.refusal)]
        if form == "html":
            return [
                f'<!doctype html><meta charset="utf-8"><title>vibenb</title>{blocks.as_html(self._blocks)}'
            ]
        return [(blocks.markdown if form == "markdown" else blocks.terminal)(self._blocks)]

    @cached_property
    def _blocks(self) -> list[Block]:
        return list(self.parts)


def no_result(message: str) -> Report:
    """Stands in for the report of a run that was refused or killed, and is red in every format."""
    message = error_text(message)
    data = {"hasFailures": True, "errors": [{"kind": "setup", "message": message}], "results": []}
    return Report([Summary("✗ No result", list(blocks.problems([message])))], lambda: data, refusal=message)


def _json_pieces(data: Json, indent: str = "\n") -> Iterator[str]:
    """An iterator in the data stands for a list. Its items are made in their turn, as together they may not fit."""
    lists: list[Iterator[Json]] = []

    def hold_place(items: Iterator[Json]) -> str:
        lists.append(items)
        return _MARK

    text = dump(msgspec.Raw(msgspec.json.encode(data, enc_hook=hold_place))).replace("\n", indent)
    *leads, rest = text.split(f'"{_MARK}"')
    for lead, items in zip(leads, lists, strict=True):
        yield lead
        line = lead.rpartition("\n")[2]
        outer, before = "\n" + " " * (len(line) - len(line.lstrip())), "["
        for item in items:
            pieces = _json_pieces(item, f"{outer}  ")
            yield f"{before}{outer}  {next(pieces)}"
            yield from pieces
            before = ","
        yield "[]" if before == "[" else f"{outer}]"
    yield rest
