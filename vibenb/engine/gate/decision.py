"""What the runner asks of the gate: how many samples to take, and what they show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vibenb.engine.gate.drift import Column, columns
from vibenb.engine.gate.plan import Evidence, Finding, Guard, Plan, Verdict
from vibenb.engine.gate.power import detectable_drop, detectable_rate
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
    guard = Guard(Plan.of(cases, threshold, cap, approving, shard_of))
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
    plan = Plan.of(cases, threshold, cap, approving, shard_of)
    guard = Guard(plan)
    findings = [guard.findings(case) for case in cases]
    tally = Counter(finding for row in findings for finding in row)
    verdicts = [[finding.verdict for finding in row] for row in findings]
    if shard_of:
        left = "This is one shard. A drop across the suite is tested when the shards are joined."
        return Decision(verdicts, False, [*_on_checks(tally, plan), left])
    compared = columns(cases)
    dropped = [column for column in compared if column.dropped()]
    sentences = [
        *_on_checks(tally, plan),
        *(_on_drop(column, alone=len(compared) == 1) for column in dropped),
    ]
    if tally and not dropped and all(finding.verdict == "passed" for finding in tally):
        against = ", and nothing dropped by more than noise explains" if compared else ""
        sentences.insert(0, f"No check was shown to lie below {_percent(threshold)}{against}.")
    if tally and any(case.samples for case in cases):
        finished = all(finding.verdict != "incomplete" for finding in tally)
        sentences += _on_power(cases, plan, compared, "This run" if finished else "A complete run")
    return Decision(verdicts, bool(dropped), sentences)


def _percent(rate: float) -> str:
    return f"{round(rate * 100, 1):g}%"


def _on_checks(tally: Counter[Finding], plan: Plan) -> Iterator[str]:
    too_rarely = f"less than {_percent(plan.threshold)} of the time, by more than noise explains."
    endings = {
        Finding("regressed"): "dropped against the baseline by more than noise explains.",
        Finding("failed"): "failed at least once, which threshold 1 does not allow."
        if plan.threshold == 1
        else f"passed {too_rarely}",
        Finding("incomplete", wants_more=True): "needed more samples to settle. Take more to find out.",
        Finding("incomplete"): "had too few judged samples for a verdict. Fix any errors, or raise the limit "
        "that stopped the sampling (max_runs or the cost limit).",
        Finding("passed", borderline=True): f"still looked weak after {plan.looks[-1]} samples, but could "
        "not be shown to have failed or dropped.",
    }
    for finding, ending in endings.items():
        if tally[finding]:
            yield f"{tally[finding]:,} of {count(tally.total(), 'check')} {ending}"


def _on_drop(column: Column, alone: bool) -> str:
    before, now = column.rates()
    what = "the pass rate" if alone else f"the pass rate of check {column.position + 1}"
    return (
        f"Across the suite, {what} fell from {_percent(before)} to {_percent(now)}, "
        "which is more than noise explains."
    )


def _on_power(cases: Sequence[Evidence], plan: Plan, compared: list[Column], run: str) -> list[str]:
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
