"""What `--dry-run` prints."""

from collections.abc import Iterator, Sequence

from vibenb.engine.planning.estimate import ANSWER_TOKENS, Estimate
from vibenb.engine.results import Cost
from vibenb.reports import phrases
from vibenb.reports.blocks import Block, Table, Text
from vibenb.values import Json
from vibenb.wording import listed


def compose(estimates: Sequence[Estimate], cap: float | None, executed: Sequence[str]) -> Iterator[Block]:
    """`executed` names the notebooks whose ordinary cells had to run."""
    rows = [
        [
            f"{each.suite} [{each.variant}]" if each.variant else each.suite,
            *(f"{n:,}" for n in (each.cases, each.calls, each.judge_calls, each.reused)),
            phrases.cost(total([each])),
        ]
        for each in estimates
    ]
    yield Table(["Suite", "Cases", "Calls", "Judge calls", "Reused", "Estimated cost"], rows, range(1, 6))
    limit = "" if cap is None else f", under a cap of {phrases.money(cap)}"
    called = "None of them was made." if executed else "Nothing was called."
    yield Text(
        f"{calls(estimates):,} calls, estimated cost {phrases.cost(total(estimates))}{limit}. {called}"
    )
    if executed:
        ran = f"The other cells of {listed(executed)} ran, since the suites need them."
        yield Text(f"{ran} They could call no model, but any other request of theirs was made.")
    if any(each.cost for each in estimates):
        yield Text(f"Each answer is taken to reach its cap on tokens, or {ANSWER_TOKENS} where it has none.")
    if unpriced := dict.fromkeys(model for each in estimates for model in each.unpriced):
        yield Text(f"No price is known for {', '.join(unpriced)}. State one under `prices`.")
    if any(each.function and each.calls for each in estimates):
        yield Text("What a function costs is known only once it has run.")
    if any(each.adaptive for each in estimates):
        yield Text("Under `runs: auto` these are the first samples. Suspects get more.")


def as_json(estimates: Sequence[Estimate], cap: float | None) -> Json:
    suites = [
        {"testId": each.suite, "cases": each.cases, "calls": each.calls, "judgeCalls": each.judge_calls}
        | ({"variant": each.variant} if each.variant else {})
        | {"reused": each.reused, "estimatedCost": total([each]).total}
        for each in estimates
    ]
    return {
        "calls": calls(estimates),
        "estimatedCost": total(estimates).total,
        "cap": cap,
        "suites": suites,
    }


def calls(estimates: Sequence[Estimate]) -> int:
    return sum(each.calls + each.judge_calls for each in estimates)


def total(estimates: Sequence[Estimate]) -> Cost:
    unknown = sum(bool(each.unpriced or (each.function and each.calls)) for each in estimates)
    return Cost(sum(each.cost for each in estimates), unknown)
