"""The three comparisons with a golden. They differ only in the rules that they give the diff."""

from collections.abc import Collection, Iterable

from vibenb import diffing, marks
from vibenb.checks.base import GoldenCheck, Subject
from vibenb.checks.extract import dig_json, parse_json, whole_json
from vibenb.diffing import Diff, Differ, Rules, TreeRow, Unmatched
from vibenb.diffing.paths import ROOT
from vibenb.outcome import Outcome
from vibenb.values import ABSENT, Json, as_text, digest
from vibenb.wording import clip

_MAX_RULE_SETS = 256


def default_value(output: Json) -> Json:
    """An output as it is compared and blessed: a reply that is wholly a JSON object or array, parsed."""
    value = whole_json(output) if type(output) is str else ABSENT
    return output if value is ABSENT else value


class _Comparison(GoldenCheck):
    def __init__(self, options: dict[str, Json], diff_schema: Json = None) -> None:
        self._options = options
        self._parse = options.get("parse", "auto")
        self._own = self._differ({})
        self._with_clicks: dict[str, Differ] = {}
        self.diff_schema = diff_schema
        self._display = None if diff_schema is None else Differ(diff_schema)

    def _rules(self) -> Rules:
        return self._options.get("rules", {})  # type: ignore[no-any-return]

    def _ignores_order(self) -> bool:
        return bool(self._options.get("ignore_order"))

    def options(self) -> dict[str, Json]:
        return self._options

    def describe(self) -> str:
        fields = self._options.get("fields")
        return clip(f"{self.type} on {', '.join(fields)}", 60) if fields else self.type

    def value(self, output: Json) -> Json:
        if type(output) is not str or self._parse == "text":
            return output
        value = dig_json(output) if self._parse == "json" else whole_json(output)
        return output if value is ABSENT else value

    def diff(self, subject: Subject) -> Diff:
        differ = self._own
        if subject.rules:
            name = digest({path: dict(rule) for path, rule in subject.rules.items()})
            if name not in self._with_clicks:
                if len(self._with_clicks) == _MAX_RULE_SETS:
                    self._with_clicks.clear()
                self._with_clicks[name] = self._differ(subject.rules)
            differ = self._with_clicks[name]
        golden, output = marks.comparable(*self._sides(subject))
        kinds = {type(golden), type(output)}
        if self._parse != "text" and (kinds == {str} if subject.typed else str in kinds):
            golden, output = _as_scalars(golden, output, differ)
        return differ.diff(golden, output)

    def judge(self, subject: Subject) -> Outcome:
        if subject.golden is ABSENT:
            return Outcome(None, "no golden yet")
        diff = self.diff(subject)
        if not diff.differences:
            return Outcome(True, counts=diff.counts)
        more = len(diff.differences) - 1
        detail = clip(str(diff.differences[0]), 200) + (f" (and {more} more)" if more else "")
        return Outcome(False, detail, counts=diff.counts)

    def tree(self, subject: Subject, expanded: Collection[str] = ()) -> list[TreeRow]:
        return diffing.tree(self.diff(subject), expanded, display=self._display)

    def unmatched(self, documents: Iterable[Json]) -> list[Unmatched]:
        return self._own.unmatched(map(self.value, documents))

    def _sides(self, subject: Subject) -> tuple[Json, Json]:
        """A function that gave data and now gives its text, or the reverse, breaks whatever calls it."""
        golden, output = subject.golden, subject.output
        if self._parse != "json" and subject.returned == "data" and type(output) is str:
            return golden, output
        if self._parse != "json" and subject.returned == "text" and type(output) is not str:
            return as_text(golden), output
        return self.value(golden), self.value(output)

    def _differ(self, clicked: Rules) -> Differ:
        return Differ(
            self._options.get("schema"),
            diffing.combine_rules(clicked, self._rules()),
            ignore_order=self._ignores_order(),
            fields=self._options.get("fields"),
        )


class Golden(_Comparison):
    type = "golden"


class ExactMatch(_Comparison):
    type = "exact_match"


class FuzzyMatch(_Comparison):
    type = "fuzzy_match"

    def _rules(self) -> Rules:
        stated = {k: v for k, v in self._options.items() if k not in ("type", "parse", "fields")}
        return {ROOT: {"ignore_case": True, "ignore_whitespace": True, **stated}}

    def _ignores_order(self) -> bool:
        return True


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
