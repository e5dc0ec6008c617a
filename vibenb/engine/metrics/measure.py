"""From a suite's verdicts to its metrics."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Final

from vibenb.engine.metrics import OTHER, Confusion, Metric, Metrics, Unit, ratios
from vibenb.engine.metrics.alike import Alike, Flawless, group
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

Place = tuple[Alike, int]
"""Some cases, and the position of one of their checks."""


class Measurer:
    """Known failures are left out of every metric but cost and latency."""

    def __init__(self, suite: SuiteResult, *, fields: bool, flawless: Flawless | None = None) -> None:
        self.metrics = Metrics(telling=bool(suite.info.gate))
        self.ratios: dict[str, Ratio] = {}
        self.together: dict[str, Ratio] = {}
        """The mean of the labels or fields that are gated one by one, such as `gated_recall`."""
        self.awaited: list[str] = []
        """The prefixes of labels and fields that are not all known, as some case has no golden yet."""
        self._suite, self._fields, self._groups = suite, fields, group(suite, flawless or {})
        runs = suite.info.runs
        # Under `auto` a case that fails is sampled further, so only the samples that all cases have are fair.
        fewest = min((len(each.case.samples) for each in self._groups), default=1)
        self._samples = max(1, fewest) if runs == "auto" else runs
        self._pass_rates()
        self.scores = self._scores()
        """The keys of the checks' own metrics."""
        self._classes(self.scores)
        self.metrics.pending.append(functools.partial(_percentiles, suite.cases, self.metrics.all))

    def add(self, name: str, of: str | None, ratio: Ratio, unit: Unit = "rate") -> None:
        metric = Metric(name, of, unit, None, None, 0)
        self.metrics.all[metric.key], self.ratios[metric.key] = metric, ratio
        if unit == "score":
            fill(metric, ratio)
        else:
            self.metrics.pending.append(functools.partial(fill, metric, ratio))

    def _taken(self, case: CaseResult) -> list[SampleResult | None]:
        taken = case.samples[: self._samples]
        return [*taken, *[None] * (self._samples - len(taken))]

    def _outcomes(self, case: CaseResult) -> list[list[Outcome]]:
        return [sample.outcomes if sample else [] for sample in self._taken(case)]

    def _pass_row(self, alike: Alike, positions: tuple[int, ...]) -> Row:
        key = self._samples, alike.flawless, positions
        if (row := alike.known.get(key)) is None:
            row = alike.known[key] = self._new_pass_row(alike.case, positions, alike.flawless)
        return row

    def _new_pass_row(self, case: CaseResult, positions: Sequence[int], flawless: Sequence[int]) -> Row:
        """It is paired on the checks that the baseline still speaks of."""
        outcomes = self._outcomes(case)
        now = tuple([_passed(each, positions) for each in outcomes])
        checks = case.checks
        if not (held := [n for n in positions if checks[n].baseline or n in flawless]):
            return _row(now)
        readings = [_readings(checks[n]) if checks[n].baseline else [Reading(True)] * len(now) for n in held]
        approved = zip(*readings, strict=False)
        before = [all(each.passed is not False for each in sample) for sample in approved]
        if len(held) < len(positions) and all(before) and _only_scores(outcomes, held):
            return _row(now)  # Scores that always pass would read as "no change".
        return _row(now, tuple(zip(before, [_passed(each, held) for each in outcomes], strict=False)))

    def _pass_rates(self) -> None:
        cases, fixed, broke = self._suite.cases, list[int](), list[int]()
        places: dict[Row, list[int]] = defaultdict(list)
        for alike in self._groups:
            if positions := tuple([n for n, check in enumerate(alike.case.checks) if not check.measured]):
                places[self._pass_row(alike, positions)] += alike.places
        by_tag: dict[str, Rows] = defaultdict(Counter)
        tags = list(chain.from_iterable(self._suite.by_slice(_tags)))
        for row, found in places.items():
            for together, times in Counter(map(tags.__getitem__, found)).items():
                for tag in together:
                    by_tag[tag][row] += times
            if gain := sum(new[0].right - old[0].right for old, new in row.pairs if new):
                (fixed if gain > 0 else broke).extend(found)
        self.metrics.fixed, self.metrics.broke = _ids(cases, fixed), _ids(cases, broke)
        self.add("pass_rate", None, Ratio(Counter({row: len(found) for row, found in places.items()})))
        for tag, rows in sorted(by_tag.items()):
            self.add("tags", tag, Ratio(rows))

    def _scores(self) -> set[str]:
        """A check is a metric if it has a name, or scores other than 0 and 1. With no scores, it is a pass rate."""
        infos = self._suite.info.checks
        names = [info.name if info.is_named or info.name in self._suite.info.gate else "" for info in infos]
        places: dict[str, list[Place]] = defaultdict(list)
        for alike in self._groups:
            for position, number in enumerate(alike.case.info.checks):
                if names[number] or not infos[number].needs_golden:
                    places[names[number] or alike.case.checks[position].key].append((alike, position))
        added = set()
        for name, found in places.items():
            scores = [
                score
                for alike, position in found
                for sample in alike.case.samples
                if sample.outcomes and (score := sample.outcomes[position].score) is not None
            ]
            key = f"check.{name}" if name in _RESERVED else name
            if scores and (name in names or not set(scores) <= {0, 1}):
                self.metrics.telling = True
                bounds = min(0, *scores), max(1, *scores)
                rows = _counted((self._score_row(alike, n, *bounds), alike) for alike, n in found)
                self.add(key, None, Ratio(rows), "score")
                if bounds == (0, 1) and (found_interval := self.metrics.all[key].interval):
                    self.metrics.all[key].interval = max(0, found_interval[0]), min(1, found_interval[1])
            elif name in names:
                self.add(
                    key, None, Ratio(_counted((self._pass_row(alike, (n,)), alike) for alike, n in found))
                )
            added |= self.ratios.keys() & {key}
        return added

    def _score_row(self, alike: Alike, position: int, lowest: float, highest: float) -> Row:
        def score(said: Outcome | Reading) -> float | None:
            if said.score is None and said.passed is not None:
                return 1.0 if said.passed else lowest
            return said.score

        now = tuple([score(each[position]) if each else None for each in self._outcomes(alike.case)])
        check = alike.case.checks[position]
        # Bare counts tell the scores only of a comparison, which scores 1 where it passes, or of failures.
        known = (entry := check.baseline) and (entry.samples or check.info.needs_golden or not entry.passes)
        before = [score(each) or 0.0 for each in _readings(check)] if known else []
        before = [highest] * len(now) if position in alike.flawless else before
        return _row(now, tuple(zip(before, now, strict=False)), lowest, highest)

    def _classes(self, taken: set[str]) -> None:
        """The metrics of each comparison with the golden, which go by its name where there are several."""
        if not any(info.needs_golden for info in self._suite.info.checks):
            return
        reader, infos = Reader(self._suite), self._suite.info.checks
        names = {n: infos[n].name or infos[n].options.get("path") for n in reader.checks}
        places: dict[str, list[Place]] = defaultdict(list)
        for alike in self._groups:
            for position, number in enumerate(alike.case.info.checks):
                if number in names:
                    found = places[names[number] or "golden"]
                    if not found or found[-1][0] is not alike:
                        found.append((alike, position))
        for name, found in places.items():
            prefix = "" if len(places) == 1 and taken.isdisjoint(OF_CLASSES) else f"{name}."
            starts = tuple(f"{prefix}{each}." for each in OF_CLASSES)
            asked = any(f"{key}.".startswith(starts) for key in self._suite.info.gate)
            if goldens := self._goldens(reader, found, prefix, asked=asked):
                self._of_classes(reader, goldens, prefix)

    def _goldens(
        self, reader: Reader, places: list[Place], prefix: str, *, asked: bool
    ) -> list[tuple[Alike, int, Expected]]:
        """Empty unless all are labels or all have fields. It stops at the first golden that shows otherwise."""
        goldens, labels, has_fields = [], set[str](), False
        most = math.inf if asked else min(_MOST_LABELS, sum(len(each.places) for each, _ in places) / 2)
        for alike, position in places:
            if (expected := reader.expected(alike.case, alike.case.info.checks[position])) is None:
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
            goldens.append((alike, position, expected))
        return goldens

    def _of_classes(self, reader: Reader, goldens: list[tuple[Alike, int, Expected]], prefix: str) -> None:
        shown: dict[str, str] = {}
        for expected in dict.fromkeys(expected for _, _, expected in goldens):
            for name in expected.wanted:
                shown.setdefault(name, name if expected.label is None else expected.label)
        tallies = self._suite.readings.setdefault((prefix, frozenset(shown.items())), _Tallies(shown))
        assert isinstance(tallies, _Tallies)
        rows = Rows()
        cells: dict[tuple[str, str], list[int]] = defaultdict(list)
        for alike, position, expected in goldens:
            key = self._samples, alike.flawless, position, tallies
            if (known := alike.known.get(key)) is None:
                case = alike.case
                taken = self._taken(case)
                now = tuple([reader.mistakes(case, position, each) if each else None for each in taken])
                before = (
                    (NO_MISTAKES,) * len(now)
                    if position in alike.flawless
                    else tallies.approved(expected, case.checks[position])
                )
                known = alike.known[key] = tallies.row(expected, now, before), tallies.cell(expected, now)
            rows[known[0]] += len(alike.places)
            if known[1]:
                cells[known[1]] += alike.places
        if goldens[0][2].label is not None:
            self.metrics.telling = True
            confusion, cases = Confusion(prefix, sorted(shown.values()), {}), self._suite.cases
            self.metrics.confusions.append(confusion)
            self.metrics.pending.append(
                lambda: confusion.cells.update({cell: _ids(cases, places) for cell, places in cells.items()})
            )
        passes = _counted((self._pass_row(alike, (position,)), alike) for alike, position, _ in goldens)
        self.add(f"{prefix}accuracy", None, Ratio(passes))
        gate = self._suite.info.gate
        gated = [name for name in shown if any(f"{prefix}{kind}.{shown[name]}" in gate for kind in BY_CLASS)]
        by_class = ratios.split(rows, gated, tallies.last_split)
        tallies.last_split = rows, dict(by_class)
        for kind, given in BY_CLASS.items():
            self.add(f"{prefix}macro_{kind}", None, Ratio(rows, frozenset(shown), given))
            together = frozenset(name for name in gated if f"{prefix}{kind}.{shown[name]}" in gate)
            if len(together) > 1:
                self.together[f"{prefix}gated_{kind}"] = Ratio(rows, together, given)
        for kind, given in BY_CLASS.items():
            for name in sorted(shown, key=shown.__getitem__):
                self.add(f"{prefix}{kind}", shown[name], tallies.ratio(by_class[name], name, given))


def _tags(suite: SuiteResult) -> list[tuple[str, ...]]:
    """Of each case. Equal ones are one object, which makes them much quicker to count."""
    return list(map(functools.cache(tuple), (tuple(case.info.tags) for case in suite.cases)))


def _percentiles(cases: list[CaseResult], metrics: dict[str, Metric]) -> None:
    """Of the target's answers, reused or not: what an answer costs, rather than what this run paid."""
    answers = [
        found
        for case in cases
        if (found := [each.line.answer for each in case.samples if each.line.answer.state != "error"])
    ]
    metrics |= _spread("latency", "seconds", [_mean([each.seconds for each in found]) for found in answers])
    if any(each.cost != 0 for found in answers for each in found):
        metrics |= _spread("cost", "dollars", [_mean([each.cost for each in found]) for found in answers])


def _spread(name: str, unit: Unit, values: list[float | None]) -> dict[str, Metric]:
    known, found = sorted(value for value in values if value is not None), {}
    for of, share in (("p50", 0.5), ("p95", 0.95)):
        value, bounds = ratios.percentile(known, share) if len(known) == len(values) > 0 else (None, None)
        found[f"{name}.{of}"] = Metric(name, of, unit, value, bounds, len(known))
    return found | {f"{name}.mean": Metric(name, "mean", unit, _mean(values), None, len(known))}


class _Tallies:
    """Turns mistakes into counts of the labels or fields that some golden has. Equal cases share the work."""

    def __init__(self, shown: dict[str, str]) -> None:
        self._shown = shown
        self._by_digest = {digest(name): name for name in shown}
        self.row = functools.cache(self._row)
        self.last_split: tuple[Rows, dict[str, Rows]] = Rows(), {}
        self._ratios: dict[tuple[str, float], Ratio] = {}

    def ratio(self, rows: Rows, name: str, given: float) -> Ratio:
        """The last one, with all that it has worked out, if the label's or field's rows are the same."""
        if (last := self._ratios.get((name, given))) is None or last.rows.items() != rows.items():
            last = self._ratios[name, given] = Ratio(rows, frozenset([name]), given)
        return last

    def cell(self, expected: Expected, now: tuple[Mistakes | None, ...]) -> tuple[str, str] | None:
        """Its place in the confusion matrix."""
        if expected.label is None or not (judged := [each for each in now if each]):
            return None
        (label,) = expected.wanted
        said = [next(iter(each.extra), None) if each.missed else label for each in judged]
        return self._shown[label], self._shown.get(max(said, key=said.count) or "", OTHER)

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
        return Row.of(samples, tuple(pairs), self._tally(expected, NO_MISTAKES), self._tally(expected, worst))

    def _tally(self, expected: Expected, mistakes: Mistakes) -> Tally:
        counts = []
        for name in expected.wanted | mistakes.extra:
            if name in self._shown:
                wanted = expected.wanted.get(name, 0)
                right = wanted - mistakes.missed.get(name, 0)
                counts.append(Count(name, right, wanted, right + mistakes.extra.get(name, 0)))
        return tuple(counts)


def fill(metric: Metric, ratio: Ratio, *, tested: bool = False) -> None:
    """Give a metric its value and its change. One that the gate has judged has both."""
    if metric.status:
        return
    if metric.value is None:
        value, variance, cases = metric.value, _, metric.cases = ratio.measured
        if value is not None and metric.unit == "rate":
            metric.interval = ratios.rate_interval(value, variance, cases)
        elif value is not None and cases > 1:
            metric.spread = cases * math.sqrt(variance / (cases - 1))
            metric.interval = ratios.mean_interval(value, metric.spread, cases)
    metric.change = ratio.tested if tested else ratio.change()


def _ids(cases: list[CaseResult], places: list[int]) -> list[str]:
    return [cases[place].info.id for place in sorted(places)]


def _counted(rows: Iterable[tuple[Row, Alike]]) -> Rows:
    counted = Rows()
    for row, alike in rows:
        counted[row] += len(alike.places)
    return counted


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

    return Row.of(
        tuple(None if value is None else tally(value) for value in now),
        tuple((tally(old), None if new is None else tally(new)) for old, new in pairs),
        tally(highest),
        tally(lowest),
    )


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if len(known) == len(values) > 0 else None
