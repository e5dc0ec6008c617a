"""Folding a suite's samples into a verdict for each check and case."""

import functools
import math
from collections import Counter
from fractions import Fraction
from typing import TYPE_CHECKING

from vibenb.engine.results import STATUSES, CaseResult, CheckResult, SuiteResult
from vibenb.memory import bulk
from vibenb.outcome import Outcome
from vibenb.store import ids
from vibenb.store.baselines import ApprovedCheck
from vibenb.store.history import Status
from vibenb.store.records import CaseInfo, CheckInfo
from vibenb.values import digest

if TYPE_CHECKING:
    from vibenb.engine.adaptive import Evidence

NO_GOLDEN = Outcome(None, "No golden yet.")
_OPEN: Status = "error"
"""The status of a check that has been counted, and that its pass rate has yet to decide."""
_RANK = {status: rank for rank, status in enumerate(STATUSES)}


def samples_wanted(suite: SuiteResult) -> list[int]:
    """How many samples each case should have in all, given those it has."""
    info = suite.info
    if info.runs != "auto":
        return [
            0 if info.approving and _nothing_to_approve(suite, case) else info.runs for case in suite.cases
        ]
    from vibenb.engine import adaptive

    _count(suite, suite.cases)
    evidence = [_evidence(case) for case in suite.cases if not case.info.xfail]
    wanted = iter(
        adaptive.wanted(
            evidence,
            threshold=info.threshold,
            cap=info.max_runs,
            approving=info.approving,
            shard_of=info.shard_of,
        )
    )
    return [1 if case.info.xfail else next(wanted) for case in suite.cases]


def _nothing_to_approve(suite: SuiteResult, case: CaseResult) -> bool:
    return all(_lacks_golden(suite.info.checks[number], case) for number in case.info.checks)


@bulk()
def decide(suite: SuiteResult, changed: list[CaseResult] | None = None) -> None:
    """Set every status from the samples and the baseline. `changed` spares counting the other cases again."""
    cases = suite.cases if changed is None else changed
    suite.known_metrics = {}
    _count(suite, cases)
    if suite.info.runs == "auto":
        cases = suite.cases
        _apply_adaptive(suite)
    for case in cases:
        if suite.info.runs != "auto" or case.info.xfail:
            for check in case.checks:
                if check.status == _OPEN:
                    _apply_threshold(check, suite.info.threshold, suite.info.regression_threshold)
                    check.noise = None if suite.gated else check.noise  # The gate tests the cases together.
    for case in cases:
        checks = case.checks
        case.status = (
            checks[0].status if len(checks) == 1 else min([c.status for c in checks], key=_RANK.__getitem__)
        )
    if changed is None:
        _list_removed(suite)


def _count(suite: SuiteResult, cases: list[CaseResult]) -> None:
    infos, runs = suite.info.checks, suite.info.runs
    fingerprints = [digest(info.options) for info in infos]

    @functools.cache
    def placed(numbers: tuple[int, ...]) -> list[tuple[int, CheckInfo, str, str]]:
        keys = check_keys([infos[n].name or infos[n].type for n in numbers])
        return [(position, infos[n], keys[position], fingerprints[n]) for position, n in enumerate(numbers)]

    held = suite.baseline and not suite.info.approving
    for case in cases:
        rows = [sample.current.outcomes for sample in case.samples if sample.current]
        total = runs if runs != "auto" else case.samples[-1].repeat + 1 if case.samples else 0
        leaked = case.leaked
        reached = rows or suite.info.approving  # An approval spends nothing on what has no golden.
        case.checks, case.kind = [], None
        for position, info, key, of_options in placed(case.info.checks):
            fingerprint = of_options + inherited_judge(info, case.info) if info.criterion else of_options
            if info.reads_golden and case.golden_digest:
                fingerprint += case.golden_digest + (case.rules_digest if info.needs_golden else "")
            passes, judged = tally(rows, position)
            measured = not judged and bool(rows) and all(row[position].score is not None for row in rows)
            unreviewed = (reached and _lacks_golden(info, case)) or (
                rows and not judged and (measured or all(row[position] == NO_GOLDEN for row in rows))
            )
            status: Status = "failed" if leaked else "unreviewed" if unreviewed else _OPEN
            case.checks.append(
                CheckResult(info, key, fingerprint, status, passes, judged, total, measured=measured)
            )
        if held and (baseline := suite.baseline.get(ids.hidden(case.id))):
            for check, entry in zip(case.checks, pair(case.checks, baseline.checks), strict=True):
                check.stale = entry is not None and entry.fingerprint not in (check.fingerprint, "")
                check.baseline = None if check.stale else entry


def tally(rows: list[list[Outcome]], position: int) -> tuple[int, int]:
    """Of each sample's outcomes: how many passed the check at this position, and how many got its verdict."""
    passes = judged = 0
    for row in rows:
        if (passed := row[position].passed) is not None:
            passes, judged = passes + passed, judged + 1
    return passes, judged


def _lacks_golden(check: CheckInfo, case: CaseResult) -> bool:
    """A judge can do without a golden, but must not lose the one that it had to an edit of the case."""
    if check.needs_golden:
        return not case.golden_digest
    return check.reads_golden and case.golden == "outdated"


def inherited_judge(check: CheckInfo, case: CaseInfo) -> str:
    """The part of a fingerprint that a judge which names no model owes to the case's."""
    inherits = check.criterion and check.options.keys().isdisjoint(("model", "call"))
    return digest(case.judge) if inherits else ""


def check_keys(types: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    keys = []
    for kind in types:
        seen[kind] += 1
        keys.append(kind if seen[kind] == 1 else f"{kind}#{seen[kind]}")
    return keys


def pair(checks: list[CheckResult], entries: list[ApprovedCheck]) -> list[ApprovedCheck | None]:
    """Each check's entry: that of its fingerprint, so that order does not count, else another of its type."""
    left = list(entries)
    paired: list[ApprovedCheck | None] = [None] * len(checks)
    for exact in (True, False):
        for position, check in enumerate(checks):
            for entry in left if paired[position] is None else ():
                if entry.fingerprint == check.fingerprint if exact else entry.type == check.info.type:
                    paired[position] = entry
                    left.remove(entry)
                    break
    return paired


def _list_removed(suite: SuiteResult) -> None:
    cases = {ids.hidden(case.id): case for case in suite.cases} if suite.baseline else {}
    suite.removed = []
    for record in suite.baseline.values():
        if case := cases.get(ids.hidden(record.case)):
            kept = pair(case.checks, record.checks)
            suite.removed += [(record, entry) for entry in record.checks if entry not in kept]
        elif not suite.info.filtered:
            suite.removed += [(record, entry) for entry in record.checks]


@functools.cache
def _share(fraction: float, whole: int) -> Fraction:
    """Exact, as the decimal was written: 0.28 of 25 is 7."""
    return Fraction(str(fraction)) * whole


@functools.cache
def _needed(threshold: float, total: int) -> int:
    """However low the threshold, a check that never passed has not passed."""
    return max(1, math.ceil(_share(threshold, total)))


def _apply_threshold(check: CheckResult, threshold: float, allowed_drop: float) -> None:
    best = check.passes + check.total - check.judged
    needed = _needed(threshold, check.total)
    if check.passes >= needed:
        check.status = "passed"
    elif best < needed:
        check.status = "failed"
    if (entry := check.baseline) is None or not check.judged:
        return
    # Samples with no verdict show neither a drop nor a rise, but may hide a drop.
    margin = _share(allowed_drop, check.total * entry.total)
    check.regressed = entry.passes * check.total - best * entry.total > margin
    check.improved = check.passes * entry.total - entry.passes * check.total > margin
    if check.regressed:
        from vibenb.engine.stats import noise_could_explain

        check.noise = noise_could_explain(entry.passes, entry.total, check.passes, check.judged)
        if check.status != "failed":
            check.status = "regressed"
    elif check.status == "passed" and entry.passes * check.total - check.passes * entry.total > margin:
        check.status = "error"


def _evidence(case: CaseResult) -> "Evidence":
    from vibenb.engine.adaptive import Evidence

    undecided = [(position, check) for position, check in enumerate(case.checks) if check.status == _OPEN]
    rows: list[list[bool | None]] = [[None] * len(undecided)] * case.checks[0].total
    for sample in case.samples:
        if sample.current:
            rows[sample.repeat] = [sample.current.outcomes[position].passed for position, _ in undecided]
    return Evidence(
        rows, [(c.baseline.passes, c.baseline.total) if c.baseline else None for _, c in undecided]
    )


def _apply_adaptive(suite: SuiteResult) -> None:
    from vibenb.engine import adaptive

    info, cases = suite.info, [case for case in suite.cases if not case.info.xfail]
    evidence = [_evidence(case) for case in cases]
    decision = adaptive.decide(
        evidence,
        threshold=info.threshold,
        cap=info.max_runs,
        approving=info.approving,
        shard_of=info.shard_of,
    )
    suite.regressed, suite.notes = (
        (False, []) if suite.gated else (decision.suite_regressed, decision.sentences)
    )
    for case, verdicts in zip(cases, decision.checks, strict=True):
        for check, verdict in zip([c for c in case.checks if c.status == _OPEN], verdicts, strict=True):
            check.status = "error" if verdict == "incomplete" else verdict
            check.regressed = verdict == "regressed"
    if suite.check_counts.keys() == {"passed"} and not (suite.regressed or info.share or suite.gated):
        held = any(check.baseline for case in suite.cases for check in case.checks)
        against = ", and none has dropped from the baseline" if held else ""
        suite.notes.insert(0, f"Passed. No case fails often enough to be more than noise{against}.")
