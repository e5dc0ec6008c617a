"""Finding the paths of rules that match nothing, which are most likely misspelt."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vibenb.diffing.paths import ANY_ITEM, Steps, format_path
from vibenb.diffing.policy import Automaton, PathOptions, Policy
from vibenb.values import Json
from vibenb.wording import closest


class Unmatched(NamedTuple):
    what: str
    """`rule`, `section`, `field` or `key`."""
    path: str
    suggestion: str | None

    def __str__(self) -> str:
        hint = f"Did you mean {self.suggestion}?" if self.suggestion else "Correct it or remove it."
        return f"the {self.what} {self.path} matches nothing. {hint}"


def find_unmatched(named: Sequence[tuple[str, Steps]], documents: Iterable[Json]) -> list[Unmatched]:
    """Reads no more documents than it must. A path that only ever meets null or an empty list is let be."""
    if not named:
        return []
    search = _Search(Automaton(PathOptions(steps, {"what": what}) for what, steps in named))
    for document in documents:
        search.visit(document, search.automaton.root)
        if not search.wanted:
            break
    return [found for number in sorted(search.wanted) if (found := search.verdict(number))]


class _Search:
    def __init__(self, automaton: Automaton) -> None:
        self.automaton = automaton
        self.wanted = set(range(len(automaton.entries)))
        self._met: dict[Policy, list[Json]] = {}
        """For each state: whether anything but null or [] was there, whether a list was, and the keys."""

    def visit(self, value: Json, policy: Policy) -> None:
        self.wanted -= policy.matched
        if not any(number in self.wanted for number, _, _ in policy.pending):
            return
        met = self._met.setdefault(policy, [False, False, set()])
        met[0] |= value is not None and value != []
        met[1] |= type(value) is list
        if type(value) is dict and len(met[2]) < 1000:
            met[2].update(value)
        for _, child, below in policy.children(value):
            self.visit(child, below)
            if not self.wanted:
                return

    def verdict(self, number: int) -> Unmatched | None:
        entry = self.automaton.entries[number]
        stops = [(at, met) for state, met in self._met.items() for n, at, _ in state.pending if n == number]
        furthest = max((at for at, _ in stops), default=0)
        there = [met for at, met in stops if at == furthest]
        if not any(filled for filled, _, _ in there):
            return None
        before, step, after = entry.steps[:furthest], entry.steps[furthest], entry.steps[furthest + 1 :]
        names = sorted({name for _, _, keys in there for name in keys})
        better: Steps | None = None
        if isinstance(step, str):
            dotted = format_path((step, *after))
            if dotted in names:
                better = (*before, dotted)
            elif name := closest(step, names, cutoff=0.6):
                better = (*before, name, *after)
            elif any(is_list for _, is_list, _ in there):
                better = (*before, ANY_ITEM, *(() if step.isdigit() else (step,)), *after)
        return Unmatched(
            entry.options["what"], format_path(entry.steps), format_path(better) if better else None
        )
