"""Refusing, before any call, a run that would cost more than the user has allowed."""

import math
from collections.abc import Sequence

from vibenb.actions.options import Options
from vibenb.engine.estimate import Estimate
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
    calls = sum(each.calls + each.judge_calls for each in estimates)
    cost = sum(each.cost for each in estimates) + committed
    unpriced = [model for each in estimates for model in each.unpriced]
    if cap is not None and unpriced:
        raise BudgetError(
            f"The cap of ${dollars(cap)} cannot be held: {unpriced[0]} has no known price. State it, in dollars per "
            f"million tokens, with `prices: {{{unpriced[0]!r}: {{input: 0.1, output: 0.5}}}}`. Nothing was called."
        )
    if cap is not None and cost > cap:
        setting = "limits.max_cost_per_run" if options.max_cost is None else "--max-cost"
        raise BudgetError(
            f"{calls:,} calls would cost about ${dollars(cost)}, which is over the cap of ${dollars(cap)}. "
            f"Nothing was called. Raise {setting}, lower limits.max_tokens_per_case or run fewer cases."
        )
    if cap is None and options.ask_first and (calls > ASK_ABOVE_CALLS or cost > ASK_ABOVE_USD):
        price = "at an unknown price" if unpriced or not cost else f"for about ${cost:,.2f}"
        raise BudgetError(
            f"This would make {calls:,} calls {price}. Nothing was called yet. To go ahead, add --yes "
            "(in Python, yes=True), or give the suite a cap: `limits: {max_cost_per_run: 5}`."
        )
