"""From a suite's verdicts to its metrics."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Final

from vibenb.engine.metrics import OTHER, Confusion, Metric, Metrics, Unit, ratios
from vibenb.engine.metrics.ratios import F1, PRECISION, RECALL, Count, Ratio, Row, Rows, Tally
from vibenb.engine.metrics.readings import NO_MISTAKES, Expected, Mistakes, Reader
from vibenb.engine.results import CaseResult, CheckResult, SampleResult, SuiteResult
from vibenb.outcome import Outcome
from vibenb.store.baselines import Reading
from vibenb.values import digest

BY_CLASS: Final = {"precision": PRECISION, "recall": RECALL, "f1": F1}
OF_CLASSES: Final = ("accuracy", *(f"macro_{name}" for name in BY_CLASS), *BY_CLASS)
"""The names of the metrics that labels and fields give."""
_RESERVED: Final = ("pass_rate", "tags", "latency", "cost")
_MOST_LABELS: Final = 200
"""Unless a gate asks for their metrics, more different goldens than this are not taken for labels."""

Place = tuple[CaseResult, int]
"""A case, and the position of one of its checks."""


class Measurer:
    """Known failures are left out of every metric but cost and latency."""

    def __init__(self, suite: SuiteResult, *, fields: bool, flawless: Collection[int] = ()) -> None:
        """The checks whose `id` is in `flawless` are compared as if the baseline had them at their best."""
        self.metrics = Metrics(telling=bool(suite.info.gate))
        self.ratios: dict[str, Ratio] = {}
        self.together: dict[str, Ratio] = {}
        """The mean of the labels or fields that are gated one by one, such as `gated_recall`."""
        self.awaited: list[str] = []
        """The prefixes of labels and fields that are not all known, as some case has no golden yet."""
        self._suite, self._fields, self._flawless = suite, fields, flawless
        self._cases = [case for case in suite.cases if case.checks and not case.info.xfail]
        runs = suite.info.runs
        # Under `auto` a case that fails is sampled further, so only the samples that all cases have are fair.
        fewest = min((len(case.samples) for case in self._cases), default=1)
        self._samples = max(1, fewest) if runs == "auto" else runs
        self._pass_rates()
        self.scores = self._scores()
        """The keys of the checks' own metrics."""
        self._classes(self.scores)
        self._percentiles()

    def add(self, name: str, of: str | None, ratio: Ratio, unit: Unit = "rate") -> None:
        value, variance, cases = ratio.measured()
        metric = Metric(name, of, unit, value, None, cases, change=ratio.change())
        if value is not None and unit == "rate":
            metric.interval = ratios.rate_interval(value, variance, cases)
        elif value is not None and cases > 1:
            metric.spread = cases * math.sqrt(variance / (cases - 1))
            metric.interval = ratios.mean_interval(value, metric.spread, cases)
        self.metrics.all[metric.key], self.ratios[metric.key] = metric, ratio

    def _taken(self, case: CaseResult) -> list[SampleResult | None]:
        taken = case.samples[: self._samples]
        return [*taken, *[None] * (self._samples - len(taken))]

    def _outcomes(self, case: CaseResult) -> list[list[Outcome]]:
        return [sample.outcomes if sample else [] for sample in self._taken(case)]

    def _pass_row(self, case: CaseResult, positions: Sequence[int]) -> Row:
        """It is paired on the checks that the baseline still speaks of."""
        outcomes = self._outcomes(case)
        now = tuple([_passed(each, positions) for each in outcomes])
        checks = case.checks
        if not (held := [n for n in positions if checks[n].baseline or id(checks[n]) in self._flawless]):
            return _row(now)
        readings = [_readings(checks[n]) if checks[n].baseline else [Reading(True)] * len(now) for n in held]
        approved = zip(*readings, strict=False)
        before = [all(each.passed is not False for each in sample) for sample in approved]
        if len(held) < len(positions) and all(before) and _only_scores(outcomes, held):
            return _row(now)  # Scores that always pass would read as "no change".
        return _row(now, tuple(zip(before, [_passed(each, held) for each in outcomes], strict=False)))

    def _pass_rates(self) -> None:
        whole: Rows = Counter()
        by_tag: dict[str, Rows] = defaultdict(Counter)
        for case in self._cases:
            if not (positions := [n for n, check in enumerate(case.checks) if not check.measured]):
                continue
            row = self._pass_row(case, positions)
            whole[row] += 1
            for tag in case.info.tags:
                by_tag[tag][row] += 1
            if gain := sum(new[0].right - old[0].right for old, new in row.pairs if new):
                (self.metrics.fixed if gain > 0 else self.metrics.broke).append(case.id)
        self.add("pass_rate", None, Ratio(whole))
        for tag, rows in sorted(by_tag.items()):
            self.add("tags", tag, Ratio(rows))

    def _scores(self) -> set[str]:
        """A check is a metric if it has a name, or scores other than 0 and 1. With no scores, it is a pass rate."""
        infos = self._suite.info.checks
        names = [info.name for info in infos]
        places: dict[str, list[Place]] = defaultdict(list)
        for case in self._cases:
            for position, number in enumerate(case.info.checks):
                if names[number] or not infos[number].needs_golden:
                    places[names[number] or case.checks[position].key].append((case, position))
        added = set()
        for name, found in places.items():
            scores = [
                score
                for case, position in found
                for sample in case.samples
                if sample.outcomes and (score := sample.outcomes[position].score) is not None
            ]
            key = f"check.{name}" if name in _RESERVED else name
            if scores and (name in names or not set(scores) <= {0, 1}):
                self.metrics.telling = True
                bounds = min(0, *scores), max(1, *scores)
                self.add(
                    key, None, Ratio(Counter(self._score_row(*each, *bounds) for each in found)), "score"
                )
                if bounds == (0, 1) and (found_interval := self.metrics.all[key].interval):
                    self.metrics.all[key].interval = max(0, found_interval[0]), min(1, found_interval[1])
            elif name in names:
                self.add(key, None, Ratio(Counter(self._pass_row(case, [n]) for case, n in found)))
            added |= self.ratios.keys() & {key}
        return added

    def _score_row(self, case: CaseResult, position: int, lowest: float, highest: float) -> Row:
        def score(said: Outcome | Reading) -> float | None:
            if said.score is None and said.passed is not None:
                return 1.0 if said.passed else lowest
            return said.score

        now = tuple([score(each[position]) if each else None for each in self._outcomes(case)])
        check = case.checks[position]
        # Bare counts tell the scores only of a comparison, which scores 1 where it passes, or of failures.
        known = (entry := check.baseline) and (entry.samples or check.info.needs_golden or not entry.passes)
        before = [score(each) or 0.0 for each in _readings(check)] if known else []
        before = [highest] * len(now) if id(check) in self._flawless else before
        return _row(now, tuple(zip(before, now, strict=False)), lowest, highest)

    def _classes(self, taken: set[str]) -> None:
        """The metrics of each comparison with the golden, which go by its name where there are several."""
        if not any(info.needs_golden for info in self._suite.info.checks):
            return
        reader, infos = Reader(self._suite), self._suite.info.checks
        names = {n: infos[n].name or infos[n].options.get("path") for n in reader.checks}
        places: dict[str, list[Place]] = defaultdict(list)
        for case in self._cases:
            for position, number in enumerate(case.info.checks):
                if number in names:
                    found = places[names[number] or "golden"]
                    if not found or found[-1][0] is not case:
                        found.append((case, position))
        for name, found in places.items():
            prefix = "" if len(places) == 1 and taken.isdisjoint(OF_CLASSES) else f"{name}."
            starts = tuple(f"{prefix}{each}." for each in OF_CLASSES)
            asked = any(f"{key}.".startswith(starts) for key in self._suite.info.gate)
            if goldens := self._goldens(reader, found, prefix, asked=asked):
                self._of_classes(reader, goldens, prefix)

    def _goldens(
        self, reader: Reader, places: list[Place], prefix: str, *, asked: bool
    ) -> list[tuple[CaseResult, int, Expected]]:
        """Empty unless all are labels or all have fields. It stops at the first golden that shows otherwise."""
        goldens, labels, has_fields = [], set[str](), False
        most = math.inf if asked else min(_MOST_LABELS, len(places) / 2)
        for case, position in places:
            if (expected := reader.expected(case, case.info.checks[position])) is None:
                self.awaited += [] if prefix in self.awaited else [prefix]
                continue
            if expected.label is not None:
                labels.update(expected.wanted)
            elif expected.is_prose or not (asked or self._fields):
                self.metrics.lacks_fields |= not expected.is_prose
                return []
            else:
                has_fields = True
            if len(labels) > most or (labels and has_fields):
                return []
            goldens.append((case, position, expected))
        return goldens

    def _of_classes(
        self, reader: Reader, goldens: list[tuple[CaseResult, int, Expected]], prefix: str
    ) -> None:
        shown: dict[str, str] = {}
        for expected in dict.fromkeys(expected for _, _, expected in goldens):
            for name in expected.wanted:
                shown.setdefault(name, name if expected.label is None else expected.label)
        tallies, rows = _Tallies(shown), Rows()
        cells: dict[tuple[str, str], list[str]] = defaultdict(list)
        for case, position, expected in goldens:
            now = [sample and reader.mistakes(case, position, sample) for sample in self._taken(case)]
            check = case.checks[position]
            before = (
                (NO_MISTAKES,) * len(now)
                if id(check) in self._flawless
                else tallies.approved(expected, check)
            )
            rows[tallies.row(expected, tuple(now), before)] += 1
            if expected.label is not None and (judged := [each for each in now if each]):
                (label,) = expected.wanted
                said = [next(iter(each.extra), None) if each.missed else label for each in judged]
                cells[shown[label], shown.get(max(said, key=said.count) or "", OTHER)].append(case.id)
        if goldens[0][2].label is not None:
            self.metrics.telling = True
            self.metrics.confusions.append(Confusion(prefix, sorted(shown.values()), dict(cells)))
        passes = Counter(self._pass_row(case, [position]) for case, position, _ in goldens)
        self.add(f"{prefix}accuracy", None, Ratio(passes))
        gate = self._suite.info.gate
        gated = [name for name in shown if any(f"{prefix}{kind}.{shown[name]}" in gate for kind in BY_CLASS)]
        by_class = ratios.split(rows, gated)
        for kind, given in BY_CLASS.items():
            self.add(f"{prefix}macro_{kind}", None, Ratio(rows, frozenset(shown), given))
            together = frozenset(name for name in gated if f"{prefix}{kind}.{shown[name]}" in gate)
            if len(together) > 1:
                self.together[f"{prefix}gated_{kind}"] = Ratio(rows, together, given)
        for kind, given in BY_CLASS.items():
            for name in sorted(shown, key=shown.__getitem__):
                self.add(f"{prefix}{kind}", shown[name], Ratio(by_class[name], frozenset([name]), given))

    def _percentiles(self) -> None:
        """Of the target's answers, reused or not: what an answer costs, rather than what this run paid."""
        answers = [
            found
            for case in self._suite.cases
            if (found := [each.answer for each in case.samples if each.answer.state != "error"])
        ]
        self._spread("latency", "seconds", [_mean([each.seconds for each in found]) for found in answers])
        costs = [_mean([each.cost for each in found]) for found in answers]
        if any(cost != 0 for cost in costs):
            self._spread("cost", "dollars", costs)

    def _spread(self, name: str, unit: Unit, values: list[float | None]) -> None:
        known = sorted(value for value in values if value is not None)
        for of, share in (("p50", 0.5), ("p95", 0.95)):
            value, bounds = ratios.percentile(known, share) if len(known) == len(values) > 0 else (None, None)
            self.metrics.all[f"{name}.{of}"] = Metric(name, of, unit, value, bounds, len(known))
        self.metrics.all[f"{name}.mean"] = Metric(name, "mean", unit, _mean(values), None, len(known))


class _Tallies:
    """Turns mistakes into counts of the labels or fields that some golden has. Equal cases share the work."""

    def __init__(self, shown: dict[str, str]) -> None:
        self._shown = shown
        self._by_digest = {digest(name): name for name in shown}
        self.row = functools.cache(self._row)

    def approved(self, expected: Expected, check: CheckResult) -> tuple[Mistakes, ...]:
        """A baseline of bare counts does not say what a wrong answer was, so it is taken to have missed all."""
        if check.baseline is None:
            return ()
        found = []
        for each in _readings(check):
            missed, extra = (
                {self._by_digest[key]: n for key, n in side.items() if key in self._by_digest}
                for side in (each.missed, each.extra)
            )
            missed = missed if check.baseline.samples or each.passed else expected.wanted
            found.append(Mistakes(missed, extra) if missed or extra else NO_MISTAKES)
        return tuple(found)

    def _row(self, expected: Expected, now: tuple[Mistakes | None, ...], before: tuple[Mistakes, ...]) -> Row:
        samples = tuple(None if each is None else self._tally(expected, each) for each in now)
        pairs = zip((self._tally(expected, each) for each in before), samples, strict=False)
        worst = Mistakes(expected.wanted, expected.wanted if expected.label is None else {})
        return Row(samples, tuple(pairs), self._tally(expected, NO_MISTAKES), self._tally(expected, worst))

    def _tally(self, expected: Expected, mistakes: Mistakes) -> Tally:
        counts = []
        for name in expected.wanted | mistakes.extra:
            if name in self._shown:
                wanted = expected.wanted.get(name, 0)
                right = wanted - mistakes.missed.get(name, 0)
                counts.append(Count(name, right, wanted, right + mistakes.extra.get(name, 0)))
        return tuple(counts)


def _passed(outcomes: list[Outcome], positions: Iterable[int]) -> bool | None:
    results = [outcomes[position].passed for position in positions] if outcomes else [None]
    return False if False in results else None if None in results else True


def _only_scores(outcomes: list[list[Outcome]], positions: Sequence[int]) -> bool:
    return all(each[position].measured for each in outcomes if each for position in positions)


def _readings(check: CheckResult) -> Sequence[Reading]:
    """The baseline's samples. Where it has only counts, they are made up to match."""
    assert check.baseline is not None
    return check.baseline.samples or _from_counts(check.baseline.passes, check.baseline.total)


@functools.cache
def _from_counts(passes: int, total: int) -> tuple[Reading, ...]:
    """The failures come first, so that a run with fewer samples is not held to the luckiest."""
    return tuple(Reading(repeat >= total - passes) for repeat in range(total))


@functools.lru_cache(maxsize=1024)
def _row(
    now: tuple[float | None, ...],
    pairs: tuple[tuple[float, float | None], ...] = (),
    lowest: float = 0,
    highest: float = 1,
) -> Row:
    """For a metric that is the mean of one number for each sample."""

    def tally(value: float) -> Tally:
        return (Count("", value, 1, 1),)

    return Row(
        tuple(None if value is None else tally(value) for value in now),
        tuple((tally(old), None if new is None else tally(new)) for old, new in pairs),
        tally(highest),
        tally(lowest),
    )


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if len(known) == len(values) > 0 else None
