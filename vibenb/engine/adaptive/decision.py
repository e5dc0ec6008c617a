"""What the runner asks of adaptive sampling: how many samples to take, and what they show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vibenb.engine.adaptive.drift import Column, columns
from vibenb.engine.adaptive.plan import Evidence, Finding, Guard, Schedule, Verdict
from vibenb.engine.adaptive.pooled import Shortfall, shortfalls
from vibenb.engine.adaptive.power import detectable_drop, detectable_rate
from vibenb.wording import count


@dataclass(frozen=True)
class Decision:
    checks: list[list[Verdict]]
    """By case, then by check."""
    suite_regressed: bool
    sentences: list[str]


def wanted(
    cases: Sequence[Evidence],
    *,
    threshold: float,
    cap: int | None,
    approving: bool = False,
    shard_of: int = 0,
) -> list[int]:
    """How many samples each case should have in total, errored ones included. Ask again once they are in."""
    guard = Guard(Schedule.of(cases, threshold, cap, approving, shard_of))
    return [guard.wanted(case) for case in cases]


def decide(
    cases: Sequence[Evidence],
    *,
    threshold: float,
    cap: int | None,
    approving: bool = False,
    shard_of: int = 0,
) -> Decision:
    """The verdicts on the samples so far. Give it the same settings as `wanted`.

    For a shard, `shard_of` is the number of checks in the whole suite, which all share the false alarms.
    """
    plan = Schedule.of(cases, threshold, cap, approving, shard_of)
    guard = Guard(plan)
    findings = [guard.findings(case) for case in cases]
    if shard_of:
        left = "This is one shard. The suite as a whole is tested when the shards are joined."
        return Decision(_verdicts(findings), False, [*_on_checks(findings, plan), left])
    compared = columns(cases)
    dropped = [column for column in compared if column.dropped()]
    short = list(shortfalls(cases, findings, threshold))
    for shortfall in short:
        for index in shortfall.below:
            findings[index][shortfall.position] = Finding("failed", pooled=True)
    if not (dropped or short):
        _withhold_for_errors(cases, findings, threshold)
    alone = all(len(row) < 2 for row in findings)
    sentences = [
        *_on_checks(findings, plan),
        *(_on_shortfall(shortfall, threshold, alone) for shortfall in short),
        *(_on_drop(column, alone) for column in dropped),
    ]
    verdicts = _verdicts(findings)
    seen = {verdict for row in verdicts for verdict in row}
    if any(result is not None for case in cases for row in case.samples for result in row):
        sentences += _on_power(
            cases, plan, compared, "A complete run" if "incomplete" in seen else "This run"
        )
    return Decision(verdicts, bool(dropped), sentences)


def _withhold_for_errors(cases: Sequence[Evidence], findings: list[list[Finding]], threshold: float) -> None:
    """If the suite as a whole would be red with its errors counted as failures, no check with an error passes."""
    at_stake = [
        (row, position)
        for case, row in zip(cases, findings, strict=True)
        if case.has_errors
        for position, finding in enumerate(row)
        if finding.verdict == "passed" and case.errored(position)
    ]
    if not at_stake:
        return
    at_worst = [case.at_worst() for case in cases]
    if any(shortfalls(at_worst, findings, threshold)) or any(each.dropped() for each in columns(at_worst)):
        for row, position in at_stake:
            row[position] = Finding("incomplete", errored=True, pooled=True)


def _verdicts(findings: list[list[Finding]]) -> list[list[Verdict]]:
    return [[finding.verdict for finding in row] for row in findings]


def _percent(rate: float) -> str:
    return f"{round(rate * 100, 1):g}%"


def _on_checks(findings: list[list[Finding]], plan: Schedule) -> Iterator[str]:
    failed: dict[float, str] = {
        0: "never passed, which even threshold 0 does not allow.",
        1: "failed at least once, which threshold 1 does not allow.",
    }
    too_rarely = f"less than {_percent(plan.threshold)} of the time"
    endings = {
        Finding("regressed"): "passed less often than in the baseline, by more than noise explains.",
        Finding("failed"): failed.get(plan.threshold, f"passed {too_rarely}, by more than noise explains."),
        Finding("failed", pooled=True): f"passed {too_rarely}.",
        Finding("incomplete", wants_more=True): "needed more samples to tell bad luck from a real problem.",
        Finding("incomplete"): f"looked bad after {count(plan.looks[-1], 'sample')}, which is too few to be "
        "sure. Raise max_runs to find out.",
        Finding("incomplete", errored=True): "had too many errors for a verdict.",
        Finding(
            "incomplete", errored=True, pooled=True
        ): "had errors that may hide a real problem: counted as "
        "failures, they would fail the suite as a whole.",
        Finding("passed", borderline=True): f"still looked weak after {plan.looks[-1]} samples, but noise "
        "could explain that.",
    }
    tally = Counter(
        finding._replace(wants_more=False) if finding.errored else finding
        for row in findings
        for finding in row
    )
    for finding, ending in endings.items():
        if tally[finding]:
            yield f"{tally[finding]:,} of {count(tally.total(), 'check')} {ending}"


def _on_shortfall(shortfall: Shortfall, threshold: float, alone: bool) -> str:
    what = "samples passed" if alone else f"samples passed check {shortfall.position + 1}"
    return (
        f"Across the suite, {shortfall.passes:,} of {shortfall.judged:,} {what} "
        f"({_percent(shortfall.passes / shortfall.judged)}), "
        f"which is under {_percent(threshold)} by more than noise explains."
    )


def _on_drop(column: Column, alone: bool) -> str:
    before, now = column.rates()
    what = "the pass rate" if alone else f"the pass rate of check {column.position + 1}"
    return (
        f"Across the suite, {what} fell from {_percent(before)} to {_percent(now)}, "
        "which is more than noise explains."
    )


def _on_power(cases: Sequence[Evidence], plan: Schedule, compared: list[Column], run: str) -> list[str]:
    baselines = Counter(baseline for case in cases for baseline in case.baseline)
    rate = detectable_rate(plan, max(baselines, key=baselines.__getitem__, default=None))
    drop = detectable_drop(max(compared, key=lambda column: column.alpha)) if compared else None
    catches, gaps = [], []
    if rate is None:
        gaps.append("With this threshold, baseline and max_runs, one broken case cannot be shown to fail.")
    else:
        catches.append(f"one case falling to a pass rate of {rate}%")
    if drop is not None:
        catches.append(f"every case falling by about {count(drop, 'point')}")
    elif compared:
        gaps.append("There are too few samples, here or in the baseline, to show a drop across the suite.")
    elif not plan.approving and not any(baselines):
        gaps.append(
            "With no baseline, a small drop across the suite goes unseen. "
            "Make one with: nbvibe baseline approve"
        )
    return [f"{run} would catch, 9 times in 10, {' or '.join(catches)}.", *gaps] if catches else gaps
