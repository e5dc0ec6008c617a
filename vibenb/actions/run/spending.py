"""Keeping a run from spending more than the user has allowed, or spending on nothing."""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence

from vibenb.actions.run.options import Options
from vibenb.engine.budget import Budget
from vibenb.engine.planning.estimate import Estimate, cannot_hold
from vibenb.engine.results import SuiteResult
from vibenb.errors import BudgetError, UsageError
from vibenb.spec.definition import Definition
from vibenb.wording import dollars

ASK_ABOVE_USD = 1.0
ASK_ABOVE_CALLS = 1000


def cap_of(definitions: Sequence[Definition], options: Options) -> float | None:
    """One cap covers the whole invocation: the one given for it, else the lowest that any of its suites sets."""
    if options.max_cost is not None:
        if not (isinstance(options.max_cost, int | float) and 0 < options.max_cost < math.inf):
            raise UsageError(f"The cost cap takes US dollars above zero, not {options.max_cost!r}.")
        return options.max_cost
    return min((cap for each in definitions if (cap := each.spec.limits.max_cost_per_run)), default=None)


def admit(estimates: Sequence[Estimate], cap: float | None, options: Options, committed: float = 0.0) -> None:
    """`committed` is what other suites of the invocation have spent or will."""
    calls = sum(each.judge_calls + (0 if each.may_be_free else each.calls) for each in estimates)
    cost = sum(each.cost for each in estimates) + committed
    unpriced = [model for each in estimates for model in each.unpriced]
    if cap is not None and unpriced:
        raise BudgetError(f"{cannot_hold(cap, unpriced[0])} None of the suite's calls was made.")
    if cap is not None and cost > cap:
        setting = "limits.max_cost_per_run" if options.max_cost is None else "--max-cost"
        raise BudgetError(
            f"{calls:,} calls would cost about ${dollars(cost)}, which is over the cap of ${dollars(cap)}. "
            f"None of the suite's calls was made. Raise {setting}, lower limits.max_tokens_per_case or run fewer cases."
        )
    if cap is None and options.ask_first and not options.agreed and is_large(calls, cost):
        price = "at an unknown price" if unpriced or not cost else f"for about ${cost:,.2f}"
        raise BudgetError(
            f"This would make {calls:,} calls {price}. None of the suite's calls was made. To go ahead, add --yes "
            "(in Python, yes=True), or give the suite a cap: `limits: {max_cost_per_run: 5}`."
        )


def budget_for(cap: float | None, spent: float, options: Options) -> Budget:
    return Budget(cap, spent, is_large if cap is None and options.ask_first and not options.agreed else None)


def is_large(calls: float, cost: float) -> bool:
    """Whether a notebook asks before it spends this much."""
    return calls > ASK_ABOVE_CALLS or cost > ASK_ABOVE_USD


def affordable(suites: Sequence[SuiteResult], cap: float | None, options: Options) -> int:
    """How many more samples `runs: auto` may start unasked, before the run as a whole would be large."""
    if cap is not None or not options.ask_first or options.replay:
        return sys.maxsize
    from vibenb.engine.adaptive import FIRST_SAMPLES

    start = FIRST_SAMPLES if options.agreed else 0
    fresh = (call for suite in suites for call in suite.calls() if call.source == "call")
    paid = [call for call in fresh if call.repeat >= start and (call.answer.usage or call.answer.cost != 0)]
    calls, cost = most_per_sample(suites)
    room = (ASK_ABOVE_CALLS - len(paid)) / calls
    if cost:
        room = min(room, (ASK_ABOVE_USD - sum(call.answer.cost or 0.0 for call in paid)) / cost)
    under_way = sum(suite.planned - suite.done for suite in suites)
    return max(0, math.floor(room + 1e-9) - under_way)


def most_per_sample(suites: Sequence[SuiteResult]) -> tuple[int, float]:
    """The most calls, and the most dollars, that one sample has taken so far with its judges."""
    costs: defaultdict[tuple[int, int, int], list[float]] = defaultdict(list)
    for suite in suites:
        for call in suite.calls():
            costs[call.part, call.case, call.repeat].append(call.answer.cost or 0.0)
    return max(map(len, costs.values()), default=1), max(map(sum, costs.values()), default=0.0)


def require_something_to_approve(estimates: Sequence[Estimate], options: Options) -> None:
    """One shard may have nothing to approve while the others have."""
    selection = options.selection
    samples = sum(each.calls + each.reused for each in estimates)
    if selection.approving and not selection.shard and estimates and not samples:
        raise UsageError(
            "There is nothing to approve: every check needs a golden, and no case has a current one. "
            "No sample was taken. Run the suite, and keep the right answers with: nbvibe bless --new"
        )
