"""Which rules hold at each place in a value, and which hold nowhere and so are most likely misspelt.

The rules' paths form an automaton whose states are built on first use, so a step down costs one look-up.
"""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Final, NamedTuple, TypeAlias

from msgspec import Struct

from vibenb.diffing.equality import key_text
from vibenb.diffing.paths import ANY_DEPTH, ANY_ITEM, Glob, Item, Step, Steps, format_path
from vibenb.values import Json
from vibenb.wording import closest, did_you_mean

Rule: TypeAlias = Mapping[str, Json]
Rules: TypeAlias = Mapping[str, Rule]

_NOT_INHERITED: Final = ("kind", "key", "alternatives", "label")
_MAX_REMEMBERED_KEYS: Final = 4096


def combine_rules(weaker: Rules, stronger: Rules) -> dict[str, Rule]:
    """Both sets of rules. For the same path and option, `stronger` wins."""
    kept = {path: rule for path, rule in weaker.items() if path not in stronger}
    return kept | {path: {**weaker.get(path, {}), **rule} for path, rule in stronger.items()}


class PathOptions(Struct, frozen=True):
    """Options for a path. A later layer wins, then the more specific path, then the later entry."""

    steps: Steps
    options: Rule
    layer: int = 0

    def rank(self) -> tuple[int, int, int]:
        named = sum(step != ANY_ITEM and not isinstance(step, Glob) for step in self.steps)
        return self.layer, named, sum(step != ANY_DEPTH for step in self.steps)


class Automaton:
    def __init__(self, entries: Iterable[PathOptions], ignore_order: bool = False) -> None:
        self.entries = sorted(entries, key=PathOptions.rank)
        self.ignore_order = ignore_order
        self._states: dict[tuple[frozenset[tuple[int, int]], frozenset[int]], Policy] = {}
        self.root = self.state([(number, 0) for number in range(len(self.entries))], frozenset())

    def state(self, positions: list[tuple[int, int]], above: frozenset[int]) -> "Policy":
        """`positions` are (entry, steps taken); `above` are the entries that matched further up."""
        for number, taken in positions:  # `**` may also stand for no step at all.
            if self.entries[number].steps[taken : taken + 1] == (ANY_DEPTH,):
                positions.append((number, taken + 1))
        name = frozenset(positions), above
        if name not in self._states:
            self._states[name] = Policy(self, *name)
        return self._states[name]


class Policy:
    """The options in force at one place, and the way to those of its children."""

    def __init__(
        self, automaton: Automaton, positions: frozenset[tuple[int, int]], above: frozenset[int]
    ) -> None:
        entries = automaton.entries
        self._automaton = automaton
        self.matched = {number for number, taken in positions if taken == len(entries[number].steps)}
        self.pending = [
            (number, taken, entries[number].steps[taken])
            for number, taken in sorted(positions)
            if taken < len(entries[number].steps)
        ]
        self._reached = above | self.matched
        options: dict[str, Json] = {}
        for number in sorted(self._reached):
            for name, value in entries[number].options.items():
                if number in self.matched or name not in _NOT_INHERITED:
                    options[name] = value
        self.label: str | None = options.get("label")
        self.kind: str | None = options.get("kind")
        self.key: str | None = options.get("key")
        self.ordered = self.kind in ("scalar", "ordered-array") if self.kind else not automaton.ignore_order
        self.relative: float = options.get("numeric_tolerance", 0)
        self.absolute: float = options.get("absolute_tolerance", 0)
        self.ignore_case: bool = options.get("ignore_case", False)
        self.ignore_whitespace: bool = options.get("ignore_whitespace", False)
        self.max_edit_distance: int = options.get("max_edit_distance", 0)
        self.min_similarity: float = options.get("min_similarity", 1)
        self.same_meaning: bool = options.get("same_meaning", False)
        self.alternatives: Sequence[Json] = options.get("alternatives", ())
        self.loose_numbers = bool(self.relative or self.absolute)
        self.loose_text = self.max_edit_distance > 0 or self.min_similarity < 1

        self.ignored: bool = options.get("ignore", False)
        below = [entries[number].options for number, _, _ in self.pending]
        self.skipped = self.ignored and not any(rule.get("ignore") is False for rule in below)
        """Ignored, with everything below it."""
        self.counts_all = not self.ignored and not any(rule.get("ignore") for rule in below)
        self.strict = self.ordered and not (
            automaton.ignore_order
            or below
            or self.ignored
            or self.alternatives
            or self.loose_numbers
            or self.loose_text
            or self.ignore_case
            or self.ignore_whitespace
        )
        """From here down, only equal values match."""
        self._selectors = {step for _, _, step in self.pending if isinstance(step, Item)} - {ANY_ITEM}
        self._selecting = {step.field for step in self._selectors if step.field is not None}
        self._fields: dict[str, Policy] = {}
        self._items: dict[tuple[Item, ...], Policy] = {}

    def field(self, name: str) -> "Policy":
        policy = self._fields.get(name if self.pending else "")
        if policy is None:
            policy = self._step({step for _, _, step in self.pending if _fits(step, name)})
            if len(self._fields) < _MAX_REMEMBERED_KEYS:
                self._fields[name if self.pending else ""] = policy
        return policy

    def item(self, index: int, value: Json) -> "Policy":
        chosen = self._selected(index, value) if self._selectors else ()
        policy = self._items.get(chosen)
        if policy is None:
            policy = self._items[chosen] = self._step({ANY_ITEM, *chosen})
        return policy

    def children(self, value: Json) -> "Iterable[tuple[Step, Json, Policy]]":
        """Each child of a list or object, with its pattern step and its policy."""
        if type(value) is dict:
            return ((name, child, self.field(name)) for name, child in value.items())
        if type(value) is list:
            return ((ANY_ITEM, child, self.item(index, child)) for index, child in enumerate(value))
        return ()

    def covers(self, value: Json) -> bool:
        """Whether any part of `value` is compared."""
        if self.skipped or not self.ignored:
            return not self.ignored
        return any(policy.covers(child) for _, child, policy in self.children(value))

    def _selected(self, index: int, value: Json) -> tuple[Item, ...]:
        keys = ((field, key_text(value, field)) for field in self._selecting)
        names = [Item(index), *(Item(None, field, text) for field, text in keys if text is not None)]
        return tuple(name for name in names if name in self._selectors)

    def _step(self, fitting: set[Step]) -> "Policy":
        positions = [
            (number, taken + (step != ANY_DEPTH))
            for number, taken, step in self.pending
            if step == ANY_DEPTH or step in fitting
        ]
        return self._automaton.state(positions, self._reached)


def _fits(step: Step, name: str) -> bool:
    return fnmatchcase(name, step.text.replace("?", "[?]")) if isinstance(step, Glob) else step == name


class Unmatched(NamedTuple):
    what: str
    """`rule`, `section`, `field` or `key`."""
    path: str
    suggestion: str | None

    def __str__(self) -> str:
        hint = did_you_mean(self.suggestion, quote="") if self.suggestion else "Correct it or remove it."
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
