"""wobble's baseline and history, which are never written to. It knew a case by its label, and we by its id."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from vibenb.actions.project.project import Project
from vibenb.actions.runs.stored_runs import noting
from vibenb.engine.planning.plan import Plan
from vibenb.engine.results import worst
from vibenb.engine.verdicts import check_keys, inherited_judge
from vibenb.importers import foreign
from vibenb.importers.foreign import Imported, Wishes
from vibenb.spec.identity import last_user_turn, made_id
from vibenb.spec.resolve import resolve
from vibenb.store import baselines, files, ids, journal
from vibenb.store import history as stored
from vibenb.store.baselines import ApprovedCheck, Baseline
from vibenb.store.history import (
    CasePoint,
    CheckPoint,
    Status,
    SuiteDetails,
    SuiteSummary,
    Summary,
    label_digest,
)
from vibenb.store.records import CaseInfo, CheckInfo
from vibenb.store.root import Store
from vibenb.values import as_text, digest
from vibenb.wording import clip, count, listed


class Tally(Struct, rename="camel", kw_only=True):
    """The oldest files say only whether a check passed."""

    eval_type: str
    pass_count: Annotated[int, Meta(ge=0)] | None = None
    total_runs: Annotated[int, Meta(ge=1)] | None = None
    passed: bool | None = None

    def __post_init__(self) -> None:
        if (self.pass_count is None) != (self.total_runs is None) or self.pass_count is self.passed is None:
            raise ValueError("it needs `passCount` and `totalRuns`, or `passed`")
        if self.passes > self.total:
            raise ValueError("`passCount` is above `totalRuns`")

    @property
    def passes(self) -> int:
        return int(bool(self.passed)) if self.pass_count is None else self.pass_count

    @property
    def total(self) -> int:
        return self.total_runs or 1


class _NamedTally(Tally, kw_only=True):
    test_id: str
    input: str


class _Baseline(Struct):
    entries: dict[str, Tally]


class OldCase(Struct):
    input: str
    evals: list[Tally]


class OldTest(Struct, rename="camel"):
    test_id: str
    cases: list[OldCase] = []
    error: str | None = None


class OldLine(Struct, rename="camel"):
    run_at: dt.datetime
    tests: list[OldTest]
    total_cost: foreign.Amount | None = None


def key(suite: str, label: str, kind: str) -> str:
    """Keys are made and looked up, never split: a label may hold `::`."""
    return f"{suite}::{label}::{kind}"


def read_baseline(path: Path) -> dict[str, Tally]:
    """By key, from any of the three forms."""
    value = foreign.load(path)
    if not isinstance(value, list):
        return foreign.convert(value, _Baseline, path).entries
    return {key(e.test_id, e.input, e.eval_type): e for e in foreign.convert(value, list[_NamedTally], path)}


def read_history(path: Path, problems: list[str]) -> Iterator[OldLine]:
    """What is wrong with a line is added to `problems`."""
    for number, line in enumerate((files.read_bytes(path) or b"").splitlines(), 1):
        place = f"{path}, line {number}"
        with noting(problems):
            if line.strip():
                yield foreign.convert(foreign.parse(line, place), OldLine, place)


class Known(Struct, frozen=True):
    info: CaseInfo
    checks: list[CheckInfo]

    @property
    def labels(self) -> list[str]:
        """With its variables filled in, and as it is written: wobble may have stored either."""
        info = self.info
        if info.input is not None:
            forms = [as_text(info.input), as_text(info.own.get("input", info.input))]
        else:
            forms = [
                last_user_turn(turns) or "(multi-turn)" for turns in (info.turns, info.own.get("turns", []))
            ]
        return list(dict.fromkeys(forms))


class KnownCases:
    """The cases of each suite that an old file speaks of, read when first asked for."""

    def __init__(self, project: Project, wishes: Wishes) -> None:
        self.project = project
        self._definitions = {each.id: each for each in project.survey[0] if not each.needs_kernel}
        self._known: dict[str, list[Known]] = {}
        self.tests = {suite: suite for suite in self._definitions if suite not in wishes.names.values()}
        self.tests |= wishes.names
        """The suite of each of wobble's tests."""

    def of(self, suite: str) -> list[Known]:
        if suite in self._definitions and suite not in self._known:
            resolved, store = resolve(self._definitions[suite]), self.project.store_of(suite)
            plan = Plan(resolved, resolved.cases, store, variant="", filtered=False, judge=None)
            self._known[suite] = [
                Known(info, [plan.info.checks[n] for n in info.checks]) for info in plan.infos
            ]
        return self._known.get(suite, [])


def baseline(cases: KnownCases, path: Path, wishes: Wishes) -> Imported:
    done = Imported(path)
    left: dict[str, Tally] = {}
    with noting(done.damaged):
        left = read_baseline(path)
    shared: list[str] = []
    for test, suite in cases.tests.items():
        if any(key.startswith(f"{test}::") for key in left):
            records = _baselines(test, suite, cases.of(suite), left, shared)
            _write_baselines(cases.project.store_of(suite), suite, records, wishes, done)
    if shared:
        done.notes.append(
            f"wobble kept one count for all checks of a type under one input: the last one's. So these have no "
            f"baseline yet ({len(shared):,}): {listed(shared)}. Give them one with: nbvibe baseline approve"
        )
    if left:
        done.notes.append(
            f"Left out, as they fit no check of today's suites ({len(left):,}): "
            f"{listed(clip(key, 100) for key in left)}. If a test has a new id, add --map TEST=SUITE."
        )
    return done


def _baselines(
    test: str, suite: str, known: list[Known], left: dict[str, Tally], shared: list[str]
) -> list[tuple[str, Baseline]]:
    """From the last check to the first, as the last to have a key is the one whose count wobble kept."""
    present, records = set(left), []
    for case in reversed(known):
        entries: list[ApprovedCheck] = []
        for check, name in reversed(
            [*zip(case.checks, check_keys([c.type for c in case.checks]), strict=True)]
        ):
            keys = [key(test, label, check.type) for label in case.labels]
            if tallies := [left.pop(key) for key in keys if key in left]:
                # With no fingerprint, the count would go to the first check of its type.
                fingerprint = digest(check.options) + inherited_judge(check, case.info)
                entries.insert(
                    0,
                    ApprovedCheck(
                        check.type, check.description, fingerprint, tallies[0].passes, tallies[0].total
                    ),
                )
            elif not present.isdisjoint(keys):
                shared.insert(0, f"{suite}/{case.info.id} [{name}]")
        if entries:
            record = Baseline(
                format=files.FORMAT, suite=suite, case=case.info.stored_id, target="", checks=entries
            )
            records.append((case.info.id, record))
    return records


def _write_baselines(
    store: Store, suite: str, records: list[tuple[str, Baseline]], wishes: Wishes, done: Imported
) -> None:
    ours, changes = baselines.read(store, suite, wishes.baseline), {}
    for case, record in reversed(records):
        old = ours.get(ids.hidden(case))
        same = old is not None and old.checks == record.checks
        if done.wants("baseline", f"{suite}/{case}", wishes, exists=old is not None, same=same):
            changes[suite, case] = record
    if wishes.baseline:
        baselines.write_file(store, wishes.baseline, changes)
    else:
        description = f"Import the baseline of {count(len(changes), 'case')} into {suite}"
        done.undoable |= (
            journal.commit(store, description, [suite], baselines.edits(store, changes)) is not None
        )


def history(cases: KnownCases, path: Path, wishes: Wishes) -> Imported:
    done = Imported(path)
    store_of = cache(cases.project.store_of)
    for line in read_history(path, done.damaged):
        parts: dict[Store, list[tuple[SuiteSummary, SuiteDetails]]] = {}
        for test in line.tests:
            suite = cases.tests.get(test.test_id, test.test_id)
            parts.setdefault(store_of(suite), []).append(_part(suite, cases.of(suite), test, line))
        time = foreign.in_utc(line.run_at)
        name = ids.new_id(time, digest(msgspec.to_builtins(line))[:6])
        for store, found in parts.items():
            if done.wants("past run", name, wishes, exists=stored.summary_of(store, name) is not None):
                suites = [summary for summary, _ in found]
                summary = Summary(format=files.FORMAT, id=name, started=time, door="import", suites=suites)
                store.create()
                stored.write(store, summary, [details for _, details in found])
    return done


def _part(suite: str, known: list[Known], test: OldTest, line: OldLine) -> tuple[SuiteSummary, SuiteDetails]:
    by_label: dict[str, list[Known]] = {}
    for case in known:
        for label in case.labels:
            by_label.setdefault(label, []).append(case)
    seen: Counter[str] = Counter()
    points = []
    for old in test.cases:  # History, unlike the baseline, keeps cases that share a label apart and in order.
        seen[old.input] += 1
        number = seen[old.input]
        if found := by_label.get(old.input, [])[number - 1 : number]:
            points.append(_point(found[0].info.stored_id, found[0].info.label, old))
        else:
            made = made_id({"input": old.input})
            points.append(_point(ids.hidden(f"{made}-{number}" if number > 1 else made), old.input, old))
    checks = Counter(check.status for point in points for check in point.checks)
    checks["error"] += sum(not point.checks for point in points) + bool(test.error)
    everything = sum(map(_samples, line.tests))
    share = _samples(test) / everything if everything else 1 / len(line.tests)
    summary = SuiteSummary(
        id=suite,
        cases=dict(Counter(point.status for point in points)),
        checks=dict(+checks),
        passes=sum(min(each.passes for each in case.evals) for case in test.cases if case.evals),
        judged=_samples(test),
        cost=None if line.total_cost is None else line.total_cost * share,
    )
    return summary, SuiteDetails(points)


def _samples(test: OldTest) -> int:
    return sum(case.evals[0].total for case in test.cases if case.evals)


def _point(case: str, label: str, old: OldCase) -> CasePoint:
    """wobble stored no check at all for a case whose every call failed."""
    keys = check_keys([each.eval_type for each in old.evals])
    checks = [
        CheckPoint(key, _status(each), each.passes, each.total)
        for key, each in zip(keys, old.evals, strict=True)
    ]
    status = worst(Counter(check.status for check in checks)) or "error"
    return CasePoint(case, label_digest(label), status, checks)


def _status(tally: Tally) -> Status:
    return "passed" if (tally.passes == tally.total if tally.passed is None else tally.passed) else "failed"
