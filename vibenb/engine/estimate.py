"""What a suite will call and cost, and whether every call can be made."""

from dataclasses import dataclass, field

from vibenb.engine.budget import Quote
from vibenb.engine.earlier import Earlier
from vibenb.engine.plan import Ask, Plan
from vibenb.errors import SuiteError
from vibenb.providers.base import Usage
from vibenb.values import ABSENT

ANSWER_TOKENS = 512
"""Assumed for an answer that has no cap."""
VERDICT_TOKENS = 300
UNCAPPED_TOKENS = 8192
"""Set aside, under a cost cap, for a call in flight that has no cap of its own."""


@dataclass
class Estimate:
    suite: str
    variant: str = ""
    cases: int = 0
    calls: int = 0
    """To the target, less those that will be reused."""
    judge_calls: int = 0
    reused: int = 0
    cost: float = 0.0
    """Of the calls whose price is known."""
    unpriced: list[str] = field(default_factory=list)
    """Models with no known price."""
    function: bool = False
    """A function's cost is known only when it reports it."""
    adaptive: bool = False
    """Under `runs: auto` these are the first samples; suspects get more."""


def estimate(plan: Plan, earlier: Earlier, repeats: list[int], *, priced: bool) -> Estimate:
    """Count the calls, and check each that will be made. Pricing is skipped where nothing depends on it."""
    is_function = plan.resolved.function is not None
    total = Estimate(
        plan.info.id,
        plan.info.variant,
        len(plan.cases),
        function=is_function,
        adaptive=plan.info.runs == "auto",
    )
    for index, (case, count) in enumerate(zip(plan.cases, repeats, strict=True)):
        ask = plan.ask(case)
        free = 0
        if case.answer is not ABSENT:
            free = count
        elif earlier.may_have(model=ask is not None):
            for repeat in range(count):
                names = earlier.name_ask(ask, repeat) if ask else earlier.name_function_call(index, repeat)
                free += earlier.has(case.id, *names, model=ask is not None)
        total.reused += free
        total.calls += count - free
        if earlier.replay:
            continue
        answer_tokens = (ask and ask.request.max_tokens) or ANSWER_TOKENS
        if ask and count > free:
            _add(plan, total, ask, count - free, Usage(0, answer_tokens) if priced else None)
        # Whether a judge's verdict can be reused is known only once the answer is, so all are counted.
        for judge in plan.judge_asks(index):
            total.judge_calls += count
            _add(plan, total, judge, count, Usage(answer_tokens, VERDICT_TOKENS) if priced else None)
    return total


def _add(plan: Plan, total: Estimate, ask: Ask, calls: int, beyond: Usage | None) -> None:
    try:
        plan.pool.check(ask.endpoint, ask.request)
    except SuiteError as error:
        raise SuiteError(f"{plan.definition.where('model')}: {error}") from None
    if beyond is None:
        return
    from vibenb.providers.tokens import estimate_input_tokens

    usage = Usage(estimate_input_tokens(ask.request) + beyond.input_tokens, beyond.output_tokens)
    cost = plan.prices.cost(ask.endpoint, ask.request.model, usage)
    if cost is not None:
        total.cost += cost * calls
    elif ask.request.model not in total.unpriced:
        total.unpriced.append(ask.request.model)


def quote(plan: Plan, ask: Ask) -> Quote:
    """With a cap on its tokens a call's worst case is known, and the cost cap is never passed."""
    from vibenb.providers.tokens import max_input_tokens

    tokens = max_input_tokens(ask.request)
    likely, most = (
        plan.prices.cost(ask.endpoint, ask.request.model, Usage(tokens, ask.request.max_tokens or assumed))
        or 0.0
        for assumed in (ANSWER_TOKENS, UNCAPPED_TOKENS)
    )
    return Quote(likely, most)
