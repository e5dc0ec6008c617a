"""A case's comparisons on several paths, as one comparison of a mapping by key. It is for review, not for verdicts."""

from collections.abc import Iterable, Mapping

from msgspec import structs

from vibenb import diffing
from vibenb.checks.base import GoldenCheck, Subject
from vibenb.checks.golden import default_value
from vibenb.diffing import Diff, Differ, Difference, Rules, Unmatched, parts
from vibenb.diffing.compare import Walk
from vibenb.diffing.policy import Automaton, Policy
from vibenb.outcome import Outcome
from vibenb.values import ABSENT, Json


class ByParts(GoldenCheck):
    """Each part is compared by its own check, under that check's rules."""

    checks: Mapping[str, GoldenCheck]

    def value(self, output: Json) -> Json:
        if not parts.has_parts(output):
            return default_value(output)
        return {key: check.value(output[key]) for key, check in self.checks.items() if key in output}

    def diff(self, subject: Subject) -> Diff:
        walk, golden, output, differs = Walk(), {}, {}, {}
        sides = [{} if side == {} else parts.split(side) for side in (subject.golden, subject.output)]
        for key, check in self.checks.items():
            ours, theirs = (side.get(key, ABSENT) for side in sides)
            found = check.diff(subject.part(key, theirs, ours))
            golden[key], output[key], differs[key] = found.golden, found.output, found.differ
            walk.matches += found.matches
            walk.texts |= {(key, *steps): each for steps, each in found.walk.texts.items()}
            walk.passages |= {(key, *steps): each for steps, each in found.passages.items()}
            if (ours is ABSENT) == (theirs is ABSENT):
                walk.differences += [structs.replace(d, steps=(key, *d.steps)) for d in found.differences]
            else:
                walk.differences.append(
                    Difference("new" if ours is ABSENT else "missing", (key,), found.golden, found.output)
                )
        golden, output = ({k: v for k, v in side.items() if v is not ABSENT} for side in (golden, output))
        differ = _Differs(differs, subject.rules)
        return Diff(walk.differences, walk.matches, golden, output, differ, walk, walk.passages)

    def judge(self, subject: Subject) -> Outcome:
        return Outcome(not self.diff(subject).differences)

    def unmatched(self, documents: Iterable[Json]) -> list[Unmatched]:
        return self.checks[parts.OUTPUT].unmatched(documents) if parts.OUTPUT in self.checks else []


class _Differs(Differ):
    def __init__(self, differs: Mapping[str, Differ], rules: Rules) -> None:
        super().__init__()
        self._differs, self.rules = differs, rules

    def policy(self, golden: Json, output: Json) -> Policy:
        return _Policies(
            {key: each.policy(golden.get(key), output.get(key)) for key, each in self._differs.items()}
        )

    def with_rules(self, rules: Rules) -> Differ:
        differs = {
            key: each.with_rules(parts.clicked_within(key, rules)) for key, each in self._differs.items()
        }
        return _Differs(differs, diffing.combine_rules(self.rules, rules))


class _Policies(Policy):
    def __init__(self, policies: Mapping[str, Policy]) -> None:
        super().__init__(Automaton([]), frozenset(), frozenset())
        self._policies = policies

    def field(self, name: str) -> Policy:
        return self._policies.get(name) or super().field(name)
