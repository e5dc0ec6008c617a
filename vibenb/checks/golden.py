"""The three comparisons with a golden. They differ only in the rules that they give the diff."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

from msgspec import structs
from pydantic import Field

from vibenb import diffing, marks
from vibenb.checks.base import GoldenCheck, Services, Subject
from vibenb.checks.extract import dig_json, parse_json, whole_json
from vibenb.diffing import Diff, Differ, Rules, Unmatched, parts
from vibenb.diffing.difference import Difference, packed
from vibenb.diffing.equality import count_leaves
from vibenb.diffing.options import DiffSchema, RuleSpec, Sections
from vibenb.diffing.paths import ROOT, format_path, parse_path
from vibenb.errors import SuiteError
from vibenb.meaning.deciding import Decisions
from vibenb.options import Text
from vibenb.outcome import Counts, Outcome
from vibenb.spec.checks import Lookup
from vibenb.spec.resolved import Case
from vibenb.values import ABSENT, Json, as_text, digest
from vibenb.wording import clip

_MAX_RULE_SETS = 256


def default_value(output: Json) -> Json:
    """An output as it is compared and blessed: a reply that is wholly a JSON object or array, parsed."""
    value = whole_json(output) if type(output) is str else ABSENT
    return output if value is ABSENT else value


class Comparison(GoldenCheck):
    parse: Literal["auto", "json", "text"] = Field(
        "auto", description="`json` digs JSON out of prose; `text` never parses the reply."
    )

    def prepare(self, lookup: Lookup, diff_schema: Any) -> None:
        self._use(self._stated(), _plain_schema(lookup(diff_schema)))

    @classmethod
    def restored(cls, options: Mapping[str, Json], diff_schema: Json) -> Self:
        """Stored options hold a pydantic model's sections in place of its name, and are used as they are."""
        stated = {key: options[key] for key in ("path", "min", "parse") if key in options}
        check = cls.model_construct(**stated)
        check._use(dict(options), diff_schema)
        return check

    def _use(self, options: dict[str, Json], diff_schema: Json) -> None:
        if self.min is not None and not 0 < self.min <= 1:
            raise SuiteError("a comparison scores from 0 to 1, and `min` must be above 0. For 90%, write 0.9")
        self._options = options
        diff_schema = diff_schema if self.path is None else None  # It describes the whole output.
        self._own = self._differ({})
        self._with_clicks: dict[str, Differ] = {}
        self._labels = diff_schema
        if diff_schema is not None:
            Differ(diff_schema)  # Refuses one that no review could show.

    @property
    def diff_schema(self) -> Json:
        return self._labels

    @property
    def parses_json(self) -> bool:
        return self.parse == "json"

    def accepting(self, answers: list[str]) -> Self:
        raise SuiteError(f"`{self.type}` takes one right answer, and this case lists several. Use `golden`.")

    def _rules(self) -> Rules:
        """A rule's path goes on from the check's own, which it may repeat."""
        rules: Rules = self._options.get("rules", {})
        if self.path is None:
            return rules
        ways = {path: parts.below(path, self.path) for path in rules}
        return {path if way is None else format_path(way): rules[path] for path, way in ways.items()}

    def _ignores_order(self) -> bool:
        return bool(self._options.get("ignore_order"))

    def options(self) -> dict[str, Json]:
        return self._options

    def describe(self) -> str:
        fields = self._options.get("fields")
        return clip(f"{self.type} on {', '.join(fields)}", 60) if fields else self.type

    def value(self, output: Json) -> Json:
        if type(output) is not str or self.parse == "text":
            return output
        value = dig_json(output) if self.parse == "json" else whole_json(output)
        return output if value is ABSENT else value

    def judges_meaning(self, clicked: Rules) -> bool:
        return any(rule.get("same_meaning") for rule in clicked.values())

    def diff(self, subject: Subject) -> Diff:
        return self._diff(subject, Decisions(subject.decisions))

    def _diff(self, subject: Subject, decisions: Decisions, *, certain: bool = False) -> Diff:
        differ = self._own
        if subject.rules:
            name = digest({path: dict(rule) for path, rule in subject.rules.items()})
            if name not in self._with_clicks:
                if len(self._with_clicks) == _MAX_RULE_SETS:
                    self._with_clicks.clear()
                self._with_clicks[name] = self._differ(subject.rules)
            differ = self._with_clicks[name]
        was_returned = subject.returned == "data" or bool(self.path and not subject.expected)
        golden, output = marks.comparable(*self._sides(subject), labels=was_returned)
        kinds = {type(golden), type(output)}
        if self.parse != "text" and (kinds == {str} if subject.typed else str in kinds):
            golden, output = _as_scalars(golden, output, differ)
        return differ.diff(golden, output, partial(decisions.passages, certain=certain))

    def judge(self, subject: Subject) -> Outcome:
        if subject.golden is ABSENT:
            return Outcome(None, "no golden yet")
        decisions = Decisions(subject.decisions)
        diff = certain = self._diff(subject, decisions)
        kept = decisions.known if diff.passages else None
        if not diff.differences:
            return Outcome(True, counts=diff.counts, score=1.0, decisions=kept)
        if decisions.doubts and not (certain := self._diff(subject, decisions, certain=True)).differences:
            return Outcome(None, f"no verdict on the meaning: {decisions.doubts[0]}", decisions=kept)
        found = certain.by_passage().differences
        short = packed(found) if certain is diff else ""
        score = _share_matched(diff.matches, diff.differences)
        return Outcome(
            False, _detail(found), counts=diff.counts, score=score, decisions=kept, differences=short
        )

    async def consult(self, subject: Subject, case: Case, services: Services) -> Outcome:
        self._diff(subject, decisions := Decisions())
        reply = await self.decider.settle(decisions, case, services)
        return structs.replace(self.judge(replace(subject, decisions=decisions.known)), raw=reply)

    def unmatched(self, documents: Iterable[Json]) -> list[Unmatched]:
        return self._own.unmatched(self.value(marks.untyped(each)) for each in documents)

    def seen_from(self, key: str) -> "GoldenCheck":
        """This comparison for the review of a part that holds its own: the rest of that part is left out."""
        if not (way := parts.below(self.path, key)):
            return self
        rules = {format_path((*way, *parse_path(path))): rule for path, rule in self._rules().items()}
        options = {"path": key, "parse": self.parse, "fields": [format_path(way)], "rules": rules}
        return Golden.restored(options | {"ignore_order": self._ignores_order()}, None)

    def _sides(self, subject: Subject) -> tuple[Json, Json]:
        """A function that gave data and now gives its text, or the reverse, breaks whatever calls it."""
        golden, output = subject.golden, subject.output
        if self.parse != "json" and subject.returned == "data" and type(output) is str:
            return golden, output
        if self.parse != "json" and subject.returned == "text" and type(output) is not str:
            return as_text(golden), output
        return self.value(golden), self.value(output)

    def _differ(self, clicked: Rules) -> Differ:
        return Differ(
            self._options.get("schema"),
            diffing.combine_rules(clicked, self._rules()),
            ignore_order=self._ignores_order(),
            fields=self._options.get("fields"),
        )


class Golden(Comparison):
    """The output equals the golden, field by field."""

    type = "golden"
    rules: dict[Text, RuleSpec] = Field({}, description="How to compare, by path, such as `lines[*].price`.")
    schema_: DiffSchema | None = Field(
        None, alias="schema", description="Compare only these sections, or the fields of a pydantic model."
    )
    labels: DiffSchema | None = Field(
        None, alias="diff_schema", description="Sections for display; never changes a verdict."
    )
    ignore_order: bool = Field(False, description="Let every list be in any order.")

    def prepare(self, lookup: Lookup, diff_schema: Any) -> None:
        options = self._stated("schema_", "labels")
        if self.schema_ is not None:
            options["schema"] = _plain_schema(lookup(self.schema_))
        self._use(options, _plain_schema(lookup(self.labels or diff_schema)))

    def judges_meaning(self, clicked: Rules) -> bool:
        return any(rule.same_meaning for rule in self.rules.values()) or super().judges_meaning(clicked)

    def references(self) -> list[str]:
        return [schema for schema in (self.schema_, self.labels) if isinstance(schema, str)]

    def accepting(self, answers: list[str]) -> Self:
        rule = self.rules.get(ROOT) or RuleSpec.model_construct()
        rule = rule.model_copy(update={"alternatives": [*(rule.alternatives or ()), *answers]})
        return self.model_copy(update={"rules": self.rules | {ROOT: rule}})

    def parts(self) -> list[tuple[tuple[str, ...], Self]]:
        bare = {"schema_": None, "labels": None}
        return [
            (("type",), self.model_copy(update={"rules": {}})),
            *(
                (("rules", path), self.model_copy(update={"rules": {path: rule}, **bare}))
                for path, rule in self.rules.items()
            ),
        ]


class ExactMatch(Comparison):
    """The output is exactly the golden."""

    type = "exact_match"
    fields: list[Text] | None = Field(None, min_length=1, description="Compare only these top-level keys.")


class FuzzyMatch(Comparison):
    """The output is close to the golden."""

    type = "fuzzy_match"
    fields: list[Text] | None = Field(None, min_length=1, description="Compare only these top-level keys.")
    ignore_case: bool = Field(True, description="Compare text without regard to letter case.")
    ignore_whitespace: bool = Field(True, description="Trim text and collapse runs of whitespace.")
    numeric_tolerance: float = Field(0, ge=0, description="Allowed relative error: 0.1 is 10%.")
    max_edit_distance: int | None = Field(None, ge=0, description="Allowed number of character edits.")
    min_similarity: float | None = Field(None, ge=0, le=1, description="Least text similarity, 0 to 1.")

    def _rules(self) -> Rules:
        stated = {name: value for name, value in self._options.items() if name in RuleSpec.model_fields}
        return {ROOT: {"ignore_case": True, "ignore_whitespace": True, **stated}}

    def _ignores_order(self) -> bool:
        return True


def after_taking(old: Counts, differences: list[Difference], taken: list[Difference]) -> Outcome | None:
    """What a comparison that found `differences` will say once the golden has `taken`. None if only a diff can tell.

    A plain value outside any list bears on nothing else. Inside one, it may change how the items are paired.
    """
    if not all(map(_stands_alone, taken)):
        return None
    left = [each for each in differences if each not in taken]
    counts = structs.replace(old, matches=old.matches + len(taken), changed=old.changed - len(taken))
    if not left:
        return Outcome(True, counts=counts, score=1.0)
    score = _share_matched(counts.matches, left)
    return Outcome(False, _detail(left), counts=counts, score=score, differences=packed(left))


def _stands_alone(change: Difference) -> bool:
    is_plain = {type(change.golden), type(change.output)}.isdisjoint((dict, list))
    return change.kind == "changed" and is_plain and set(map(type, change.steps)) == {str}


def _detail(found: list[Difference]) -> str:
    return clip(str(found[0]), 200) + (f" (and {len(found) - 1} more)" if len(found) > 1 else "")


def _share_matched(matches: int, differences: list[Difference]) -> float:
    """Of the values compared. A missing or new list counts for all that it holds, and a new order for one."""
    sizes = [1 if each.kind == "moved" else max(map(count_leaves, each.sides)) for each in differences]
    return matches / (matches + sum(sizes))


def _plain_schema(schema: Any) -> Json:
    if isinstance(schema, Sections):
        return schema.model_dump(exclude_defaults=True)
    if isinstance(schema, Mapping):
        return dict(schema)
    return None if schema is None else diffing.schema_from_model(schema)


def _as_scalars(golden: Json, output: Json, differ: Differ) -> tuple[Json, Json]:
    """A reply or a table's cell can only be text, so as a whole value "4" may stand for 4.

    Two texts stay texts, unless there is a numeric tolerance to apply.
    """
    if type(golden) is type(output) and not differ.policy(golden, output).loose_numbers:
        return golden, output
    ours, theirs = (parse_json(side) if type(side) is str else side for side in (golden, output))
    if isinstance(ours, int | float) and isinstance(theirs, int | float):
        return ours, theirs
    return golden, output
