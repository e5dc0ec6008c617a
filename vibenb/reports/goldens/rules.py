"""The rules that were added by a click, in words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final

from vibenb.actions.goldens.rules import StoredRule
from vibenb.diffing import preview
from vibenb.reports.blocks import Block, Table, Text
from vibenb.reports.text import command
from vibenb.store import ids
from vibenb.values import Json
from vibenb.wording import listed

_SWITCHES: Final = {
    "ignore": "ignore",
    "ignore_case": "ignore case",
    "ignore_whitespace": "ignore whitespace",
}


def listing(rules: Sequence[StoredRule], cases: Iterable[str], config: Sequence[str]) -> Iterator[Block]:
    if not rules:
        yield Text("No rule has been added by a click. Those written in a suite are not listed here.")
        return
    rows = [
        [each["id"], each["suite"], each["case"] or "every case", each["path"], each["effect"]]
        for each in records(rules, cases)
    ]
    yield Table(["Rule", "Suite", "Case", "Path", "Effect"], rows)
    yield Text("Remove one with:", command=command("rules", "remove", *config, "RULE"))


def records(rules: Sequence[StoredRule], cases: Iterable[str]) -> list[dict[str, Json]]:
    """`cases` are readable ids, which are shown in the place of hidden ones."""
    readable = {ids.hidden(case): case for case in cases} if any(r.record.case for r in rules) else {}
    return [
        {
            "id": each.id,
            "suite": each.record.suite,
            "case": readable.get(each.record.case, each.record.case) or None,
            "path": each.record.path,
            "rule": each.record.rule,
            "effect": _effect(each.record.rule),
        }
        for each in rules
    ]


def _effect(rule: Mapping[str, Json]) -> str:
    return "; ".join(_option(name, value) for name, value in rule.items())


def _option(name: str, value: Json) -> str:
    match name, value:
        case _, True if name in _SWITCHES:
            return _SWITCHES[name]
        case "numeric_tolerance", int() | float():
            return f"allow ±{value * 100:g}%"
        case "absolute_tolerance", int() | float():
            return f"allow ±{value:g}"
        case "kind", "set":
            return "ignore order"
        case "alternatives", list():
            return f"accept {listed((preview(each, 40) for each in value), 5)}"
    return f"{name}: {preview(value)}"
