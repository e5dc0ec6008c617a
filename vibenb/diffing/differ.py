"""A schema and rules, checked and compiled once, and the diffs that they give."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Final

from msgspec import structs

from vibenb.diffing.compare import Walk
from vibenb.diffing.difference import Difference, of_passages
from vibenb.diffing.passages import LONG, Decided, Passage, split, text_at
from vibenb.diffing.paths import ANY_DEPTH, ANY_ITEM, Glob, Steps, parse_path
from vibenb.diffing.policy import (
    Automaton,
    PathOptions,
    Policy,
    Rules,
    Unmatched,
    combine_rules,
    find_unmatched,
)
from vibenb.diffing.schema import read_schema
from vibenb.diffing.tolerance import normal_text
from vibenb.errors import SuiteError
from vibenb.outcome import Counts
from vibenb.values import Json
from vibenb.wording import more

_SHOWN: Final = 20
_SCOPE, _SECTIONS, _RULES = range(3)
_EVERYTHING: Final = ((), (ANY_DEPTH,), (Glob("*"),))


class Differ:
    """Diffs any number of documents. Raises SuiteError for a bad schema, rule or field."""

    def __init__(
        self,
        schema: object = None,
        rules: Rules | None = None,
        *,
        ignore_order: bool = False,
        fields: Sequence[str] | None = None,
    ) -> None:
        """`fields`, like a schema's sections, limits the comparison to those paths."""
        if not isinstance(rules, Mapping | None):
            raise SuiteError("rules are a mapping from path to options, such as {total: {ignore: true}}")
        if fields is not None and not fields:
            raise SuiteError("`fields` is empty, so nothing would be compared; name a field or leave it out")
        self.schema, self.rules, self.ignore_order, self.fields = schema, rules or {}, ignore_order, fields
        sections, compare_unlisted = ([], True) if schema is None else read_schema(schema)
        entries = [PathOptions(steps, options, _SECTIONS) for steps, options in sections]
        entries += _rule_entries(rules) if rules else []
        self._named = [("field", _field(name)) for name in fields or ()]
        self._named += [] if compare_unlisted else [("section", steps) for steps, _ in sections]
        scope = [PathOptions(steps, {"ignore": False}, _SCOPE) for _, steps in self._named]
        for entry in entries:
            if entry.layer == _RULES:
                self._named.append(("rule", entry.steps))
            if "key" in entry.options and (entry.layer == _RULES or not compare_unlisted):
                self._named.append(("key", (*entry.steps, ANY_ITEM, entry.options["key"])))
        self._whole = self._listed = Automaton(entries, ignore_order).root
        if scope:
            self._listed = Automaton(
                [PathOptions((), {"ignore": True}, _SCOPE), *scope, *entries], ignore_order
            ).root

    def diff(self, golden: Json, output: Json, decided: Decided | None = None) -> "Diff":
        """`decided` is asked about each pair of texts that differ under `same_meaning`."""
        comparison = Walk(decided=decided)
        comparison.compare(golden, output, self.policy(golden, output), ())
        return Diff(
            comparison.differences, comparison.matches, golden, output, self, comparison, comparison.passages
        )

    def policy(self, golden: Json, output: Json) -> Policy:
        """Values that cannot hold the listed fields, such as two texts, are compared whole."""
        listed = self._listed
        if listed is self._whole or type(golden) is type(output) is dict:
            return listed
        return listed if listed.covers(golden) or listed.covers(output) else self._whole

    def with_rules(self, rules: Rules) -> "Differ":
        """This differ with more rules, which win over its own."""
        combined = combine_rules(self.rules, rules)
        return Differ(self.schema, combined, ignore_order=self.ignore_order, fields=self.fields)

    def unmatched(self, documents: Iterable[Json]) -> list[Unmatched]:
        """The rule paths, sections, fields and list keys that none of the documents has."""
        found = find_unmatched(self._named, documents)
        lists = tuple(f"{miss.path}[*]" for miss in found if miss.what != "key")
        return [miss for miss in found if miss.what != "key" or not miss.path.startswith(lists)]


@dataclass(slots=True, repr=False, eq=False)
class Diff:
    """How an output differs from its golden.

    >>> len(vibenb.diff({"total": 10}, {"total": 12}).differences)
    1
    """

    differences: list[Difference]
    matches: int
    """How many leaves were compared and found the same, or close enough."""
    golden: Json
    output: Json
    differ: Differ
    walk: Walk
    """It knows how each pair of lists was aligned."""
    passages: Mapping[Steps, Sequence[Passage]]
    """Those of each text that is divided, the tolerated ones too."""

    def by_passage(self) -> "Diff":
        """The same diff, in which each changed passage of a long text is a difference of its own.

        >>> terms = "Refunds take 5 days. " + "We are sorry. " * 12
        >>> vibenb.diff(terms, terms.replace("5", "50")).by_passage().differences[0].output
        'Refunds take 50 days.'
        """
        for _, output, _ in self.walk.texts.values():
            if len(output) > LONG:
                break
        else:
            return self
        changed = {each.steps for each in self.differences if each.kind == "changed"}
        found = {
            steps: passages
            for steps, (golden, output, policy) in self.walk.texts.items()
            if len(output) > LONG
            and steps not in self.passages
            and (passages := _passages(golden, output, policy, differs=steps in changed))
        }
        differences: list[Difference] = []
        for each in self.differences:
            if each.kind == "changed" and each.steps in found:
                differences += of_passages(each.steps, each.golden, each.output, found[each.steps])
            else:
                differences.append(each)
        return replace(self, differences=differences, passages={**self.passages, **found})

    def by_value(self) -> "Diff":
        """The diff as it was before `by_passage`.

        >>> terms = "Refunds take 5 days. " + "We are sorry. " * 12
        >>> vibenb.diff(terms, terms.replace("5", "50")).by_passage().by_value().differences[0].golden == terms
        True
        """
        return replace(self, differences=self.walk.differences, passages=self.walk.passages)

    @property
    def counts(self) -> Counts:
        """The size of the diff.

        >>> vibenb.diff({"total": 10}, {"total": 12}).counts.changed
        1
        """
        kinds: dict[str, int] = {}
        for difference in self.differences:
            kinds[difference.kind] = kinds.get(difference.kind, 0) + 1
        return Counts(self.matches, **kinds)

    def summary(self) -> str:
        """Its counts in words.

        >>> vibenb.diff({"total": 10, "tax": 1}, {"total": 12, "tax": 1}).summary()
        '1 changed, 1 matched'
        """
        counts = structs.asdict(self.counts)
        counts["matched"] = counts.pop("matches")
        return ", ".join(f"{count} {name}" for name, count in counts.items() if count) or "nothing compared"

    def __repr__(self) -> str:
        lines = [f"Diff: {self.summary()}", *(f"  {difference}" for difference in self.differences[:_SHOWN])]
        return "\n".join(lines + more(len(self.differences) - _SHOWN, "  and {} more"))


def _passages(golden: str, output: str, policy: Policy, *, differs: bool) -> list[Passage]:
    """Case and spacing are let pass in each passage. A limit on edits holds only for the text as a whole."""

    def passes(passage: Passage) -> bool:
        old, new = text_at(golden, passage.golden), text_at(output, passage.output)
        return not differs or normal_text(old, policy) == normal_text(new, policy)

    found = [each._replace(status="tolerated") if passes(each) else each for each in split(golden, output)]
    return [] if differs and all(each.status == "tolerated" for each in found) else found


def _rule_entries(rules: Rules) -> list[PathOptions]:
    from vibenb.diffing.options import RuleSpec, checked

    entries = [
        PathOptions(parse_path(str(path)), checked(RuleSpec, rule, f"the rule for {path}"), _RULES)
        for path, rule in rules.items()
    ]
    ignoring = [entry for entry in entries if "ignore" in entry.options]
    if all(e.options["ignore"] for e in ignoring) and any(e.steps in _EVERYTHING for e in ignoring):
        raise SuiteError("a rule ignores the whole value, so nothing would be compared; name a narrower path")
    return entries


def _field(name: str) -> Steps:
    """A path, or else a top-level key as it is written, such as `Invoice no.`."""
    try:
        return parse_path(name)
    except SuiteError:
        return (name,)


_PLAIN: Final = Differ()


def diff(
    golden: Json,
    output: Json,
    schema: object = None,
    rules: Rules | None = None,
    *,
    ignore_order: bool = False,
    decided: Decided | None = None,
) -> Diff:
    """Compare two JSON values. To compare many under the same rules, make a `Differ` once."""
    if schema is None and rules is None and not ignore_order:
        return _PLAIN.diff(golden, output)
    return Differ(schema, rules, ignore_order=ignore_order).diff(golden, output, decided)
