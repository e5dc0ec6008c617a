"""What `--dry-run` prints."""

from collections.abc import Sequence

from vibenb.engine.estimate import ANSWER_TOKENS, Estimate
from vibenb.engine.results import Cost
from vibenb.reports import phrases
from vibenb.reports.text import safe, table
from vibenb.values import dump
from vibenb.wording import listed


def render(estimates: Sequence[Estimate], cap: float | None, executed: Sequence[str] = ()) -> str:
    """`executed` names the notebooks whose ordinary cells had to run."""
    rows = [
        [
            f"{each.suite} [{each.variant}]" if each.variant else each.suite,
            *(f"{n:,}" for n in (each.cases, each.calls, each.judge_calls, each.reused)),
            _cost([each]),
        ]
        for each in estimates
    ]
    lines = table(
        ["Suite", "Cases", "Calls", "Judge calls", "Reused", "Estimated cost"], rows, right=range(1, 6)
    )
    limit = "" if cap is None else f", under a cap of {phrases.money(cap)}"
    lines += [
        "",
        f"{_calls(estimates):,} calls, estimated cost {_cost(estimates)}{limit}. {_called(executed)}",
    ]
    if any(each.cost for each in estimates):
        lines.append(
            f"Each answer is taken to reach its cap on tokens, or {ANSWER_TOKENS} where it has none."
        )
    if unpriced := dict.fromkeys(model for each in estimates for model in each.unpriced):
        lines.append(safe(f"No price is known for {', '.join(unpriced)}. State one under `prices`."))
    if any(each.function and each.calls for each in estimates):
        lines.append("What a function costs is known only when it reports it.")
    if any(each.adaptive for each in estimates):
        lines.append("Under `runs: auto` these are the first samples. Suspects get more.")
    return "\n".join(lines)


def _called(executed: Sequence[str]) -> str:
    if not executed:
        return "Nothing was called."
    return (
        f"None of them was made.\nThe other cells of {safe(listed(executed))} ran, since the suites need them. "
        "Any calls of theirs were made, and are not counted here."
    )


def as_json(estimates: Sequence[Estimate], cap: float | None) -> str:
    suites = [
        {"testId": each.suite, "cases": each.cases, "calls": each.calls, "judgeCalls": each.judge_calls}
        | ({"variant": each.variant} if each.variant else {})
        | {"reused": each.reused, "estimatedCost": _total([each]).total}
        for each in estimates
    ]
    return dump(
        {"calls": _calls(estimates), "estimatedCost": _total(estimates).total, "cap": cap, "suites": suites}
    )


def _calls(estimates: Sequence[Estimate]) -> int:
    return sum(each.calls + each.judge_calls for each in estimates)


def _total(estimates: Sequence[Estimate]) -> Cost:
    unknown = sum(bool(each.unpriced or (each.function and each.calls)) for each in estimates)
    return Cost(sum(each.cost for each in estimates), unknown)


def _cost(estimates: Sequence[Estimate]) -> str:
    return phrases.cost(_total(estimates))
