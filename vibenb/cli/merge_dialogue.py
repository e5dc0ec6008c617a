"""The questions of an interactive merge. They only gather decisions; nothing is written here."""

from collections.abc import Sequence
from typing import Final

import click

from vibenb.actions.goldens import sections
from vibenb.actions.goldens.grouping import Outlook
from vibenb.actions.goldens.merge import typed_value
from vibenb.actions.goldens.sections import DiffSection
from vibenb.checks.base import GoldenCheck
from vibenb.cli.outputs import ask, say
from vibenb.diffing import Diff, Difference, Group, both, diff, merge
from vibenb.errors import UsageError
from vibenb.reports.blocks import Heading, Lines, Text
from vibenb.reports.diff_lines import difference_lines
from vibenb.reports.goldens.grouped import skips, value_lines
from vibenb.values import ABSENT, Json, dump
from vibenb.wording import count, listed

_OFFERS: Final = {
    "keep": "[k]eep the golden's",
    "take": "[t]ake the output's",
    "both": "[b]oth",
    "item": "[i]tem by item",
    "edit": "e[d]it",
    "quit": "[q]uit",
}
_KEYS: Final = {"k": "keep", "t": "take", "b": "both", "i": "item", "d": "edit", "q": "quit"} | {
    "g": "keep",  # These three are vibecheck's: golden, skip and eval.
    "s": "keep",
    "e": "take",
}
_SHOWN: Final = 30


def choose_differences(check: GoldenCheck, found: Diff) -> list[Difference]:
    """Ask about each part that differs, show the outcome, and ask once more. Empty means: write nothing."""
    parts = [part for part in sections.parts(check, found) if part.differences]
    taken = [each for n, part in enumerate(parts, 1) for each in _part(part, f"({n} of {len(parts)})")]
    outcome = diff(found.golden, merge(found.golden, taken)).by_passage().differences
    if not outcome:
        return []
    _show("The golden would change like this", outcome)
    return taken if click.confirm("Write it?") else []


def choose_groups(groups: Sequence[Group], outlooks: Sequence[Outlook]) -> list[Group]:
    """Ask about each group that would change a golden."""
    taken, changed = [], set()
    for number, (group, outlook) in enumerate(zip(groups, outlooks, strict=True), 1):
        click.echo()
        values = [f"{pair}  {cases}".rstrip() for pair, cases in value_lines(group)] or [listed(group.cases)]
        say(Heading(f"{group.sentence} ({number} of {len(groups)})"), *map(Text, values + skips(outlook)))
        if outlook.accepts and _decide(["keep", "take"]) == "take":
            taken.append(group)
            changed.update(outlook.accepts)
    question = f"\nMerge {count(len(taken), 'group')} into the goldens of {count(len(changed), 'case')}?"
    return taken if taken and click.confirm(question) else []


def _part(part: DiffSection, place: str) -> list[Difference]:
    differences = part.differences
    _show(f"{part.label} {place}", differences)
    if len(differences) == 1:
        return _one(differences[0])
    while True:
        choice = _decide(["keep", "take", *(["both"] if both(differences) else []), "item", "edit"])
        if choice == "item":
            return _each(differences)
        if choice != "edit":
            return {"keep": [], "take": differences, "both": both(differences)}[choice]
        if (value := _edit(part.golden, part.output)) is not ABSENT:
            return [Difference("changed", part.steps, part.golden, value)]


def _each(differences: list[Difference]) -> list[Difference]:
    taken = []
    for number, difference in enumerate(differences, 1):
        _show(f"{'Passage' if difference.place else 'Item'} {number} of {len(differences)}", [difference])
        taken += _one(difference)
    return taken


def _one(difference: Difference) -> list[Difference]:
    offers = ["keep", "take"]
    if difference.kind == "changed" and both([difference]):
        offers.append("both")
    if difference.kind != "moved":
        offers.append("edit")
    while True:
        choice = _decide(offers)
        if choice != "edit":
            return {"keep": [], "take": [difference], "both": both([difference])}[choice]
        if (value := _edit(difference.golden, difference.output)) is not ABSENT:
            return [difference.edited(value)]


def _show(title: str, differences: Sequence[Difference]) -> None:
    click.echo()
    say(Heading(title), Lines(difference_lines(differences, _SHOWN)))


def _decide(offers: list[str]) -> str:
    """An empty line decides nothing."""
    while True:
        answer = ask(", ".join(_OFFERS[name] for name in (*offers, "quit"))).lower()
        choice = _KEYS.get(answer, answer)
        if choice == "quit":
            click.echo("Stopped. These choices were not written.")
            raise click.exceptions.Exit
        if choice in offers:
            return choice


def _edit(golden: Json, output: Json) -> Json:
    """ABSENT if no usable value was given."""
    text: str | None = ask("The value (Enter opens your editor)")
    start = golden if output is ABSENT else output
    try:
        if not text:
            is_text = type(start) is str
            text = click.edit(start if is_text else dump(start), extension=".txt" if is_text else ".json")
            if text is not None and is_text:
                return text if start.endswith("\n") else text.removesuffix("\n")
        return ABSENT if text is None else typed_value(text, golden, output)
    except (UsageError, click.ClickException) as error:
        say(Text(str(error), "red"))
        return ABSENT
