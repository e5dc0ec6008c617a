"""What a suite will call and cost, and whether every call can be made."""

from msgspec import Struct

from vibenb.engine.answer_cache import AnswerCache
from vibenb.engine.budget import Quote
from vibenb.engine.dialogue.loop import later_asks, name_call, name_whole
from vibenb.engine.functions import reports_cost
from vibenb.engine.planning.plan import Ask, Plan
from vibenb.errors import SuiteError
from vibenb.providers import vision
from vibenb.providers.base import Usage
from vibenb.providers.choose import MAKERS, check_name, choose, in_place_of
from vibenb.providers.prices import Prices, estimate_input_tokens, max_input_tokens
from vibenb.spec.resolved import ModelChoice
from vibenb.values import ABSENT
from vibenb.wording import dollars

ANSWER_TOKENS = 512
"""Assumed for an answer that has no cap."""
VERDICT_TOKENS = 300
UNREPORTED_TOKENS = 8192
"""Counted toward a cost cap for a reply with no usage and no `max_tokens`, unless its text is longer."""
LONGEST_REPLY = 131_072
"""The tokens that a model may write where no `max_tokens` holds it."""
_UNSEEN = " If the judge can do without it, give the judge `files: false`."


class Estimate(Struct):
    suite: str
    variant: str = ""
    cases: int = 0
    calls: int = 0
    """To the target, less those that will be reused."""
    judge_calls: int = 0
    reused: int = 0
    cost: float = 0.0
    """Of the calls whose price is known."""
    unpriced: list[str] = []
    """Models with no known price."""
    function: bool = False
    """A function's cost is known only once it has run."""
    may_be_free: bool = False
    """It is a function that reports no cost, so only the model calls that it makes will tell."""
    adaptive: bool = False
    """Under `runs: auto` these are the first samples; suspects get more."""


def estimate(plan: Plan, answers: AnswerCache, repeats: list[int], *, priced: bool) -> Estimate:
    """Count the calls, and check each that will be made. Pricing is skipped where nothing depends on it."""
    _check_names(plan)
    function = plan.resolved.function
    total = Estimate(
        plan.info.id,
        plan.info.variant,
        len(plan.cases),
        function=function is not None,
        may_be_free=function is not None and not reports_cost(function),
        adaptive=plan.info.runs == "auto",
    )
    for index, (case, count) in enumerate(zip(plan.cases, repeats, strict=True)):
        ask = plan.ask(case)
        free = whole = 0
        if case.answer is not ABSENT:
            free = whole = count
        elif answers.may_have(model=ask is not None):
            for repeat in range(count):
                names = (
                    name_call(answers, case, ask, repeat)
                    if ask
                    else answers.name_function_call(index, repeat)
                )
                free += (known := answers.has(case.id, *names, model=ask is not None))
                whole += known and case.is_dialogue and answers.cache.has(name_whole(case, *names))
        total.reused += free
        total.calls += count - free
        if answers.replay:
            continue
        answer_tokens = (ask and ask.request.max_tokens) or ANSWER_TOKENS
        if ask and count > free:
            _add(plan, total, ask, count - free, Usage(0, answer_tokens) if priced else None)
        # Each later call of a conversation sends all the replies so far.
        for before, later in enumerate(
            later_asks(plan, case) if case.is_dialogue and count > whole else (), 1
        ):
            total.calls += count - whole
            _add(
                plan,
                total,
                later,
                count - whole,
                Usage(before * answer_tokens, answer_tokens) if priced else None,
            )
        # Whether a judge's verdict can be reused is known only once the answer is, so all are counted.
        for judge in plan.judge_asks(index):
            total.judge_calls += count
            _add(plan, total, judge, count, Usage(answer_tokens, VERDICT_TOKENS) if priced else None, _UNSEEN)
    return total


def _check_names(plan: Plan) -> None:
    """A function may do with its model's name what it likes, and a judge on its case's own server is at home."""
    choices = set() if plan.resolved.function else {case.model for case in plan.cases}
    judges = {number: spec.asks for number, spec in enumerate(plan.specs) if spec.asks}
    for index, info in enumerate(plan.infos if judges else ()):
        for spec in (judges[number] for number in info.checks if number in judges):
            theirs, other = plan.judged_case(index).model, plan.cases[index].judge
            if not spec.model:
                theirs = in_place_of(theirs, other) if theirs and other else theirs
                choices.add(None if spec.provider or spec.base_url else theirs)
            elif not theirs or (not theirs.base_url and choose(theirs)[0].provider in MAKERS):
                choices.add(ModelChoice(spec.model, spec.provider, spec.base_url))
    for choice in sorted(filter(None, choices), key=lambda each: each.model):
        try:
            check_name(choice)
        except SuiteError as error:
            raise SuiteError(f"{plan.definition.where('model')}: {error}") from None


def _add(plan: Plan, total: Estimate, ask: Ask, calls: int, beyond: Usage | None, advice: str = "") -> None:
    """`advice` follows the refusal of a file."""
    try:
        vision.check(ask.endpoint, ask.request, ask.files)
    except SuiteError as error:
        raise SuiteError(f"{plan.definition.where()}: {error}{advice}") from None
    try:
        plan.pool.check(ask.endpoint, ask.request)
    except SuiteError as error:
        raise SuiteError(f"{plan.definition.where('model')}: {error}") from None
    if beyond is None:
        return
    sent = estimate_input_tokens(ask.request) + vision.tokens(ask.endpoint, ask.request, ask.files)[0]
    usage = Usage(sent + beyond.input_tokens, beyond.output_tokens)
    cost = plan.prices.cost(ask.endpoint, ask.request.model, usage)
    if cost is not None:
        total.cost += cost * calls
    elif ask.request.model not in total.unpriced:
        total.unpriced.append(ask.request.model)


def cannot_hold(cap: float, model: str) -> str:
    return (
        f"The cap of ${dollars(cap)} cannot be held: {model} has no known price. State it, in dollars per "
        f"million tokens, with `prices: {{{model!r}: {{input: 0.1, output: 0.5}}}}`."
    )


def quote(prices: Prices, ask: Ask, *, captured: bool = False) -> Quote:
    from vibenb.providers.wire.anthropic import DEFAULT_MAX_TOKENS

    stated = ask.request.max_tokens
    limit = stated or (DEFAULT_MAX_TOKENS if ask.endpoint.provider == "anthropic" else LONGEST_REPLY)
    if "grok" in ask.request.model:  # Its reasoning does not count toward `max_tokens`.
        limit += LONGEST_REPLY
    untried = limit + (LONGEST_REPLY if limit < LONGEST_REPLY else 4 * LONGEST_REPLY)
    likely, most, unbounded = _costs(prices, ask, stated or ANSWER_TOKENS, limit, untried)
    return Quote(likely, most, unbounded, captured=captured)


def unreported(prices: Prices, ask: Ask, characters: int) -> float:
    """What a reply of this length counts toward the cap when the server gave no usage."""
    return _costs(prices, ask, max(ask.request.max_tokens or UNREPORTED_TOKENS, characters))[0]


def _costs(prices: Prices, ask: Ask, *output_tokens: int) -> list[float]:
    sent = max_input_tokens(ask.request) + vision.tokens(ask.endpoint, ask.request, ask.files)[1]
    return [prices.cost(ask.endpoint, ask.request.model, Usage(sent, made)) or 0.0 for made in output_tokens]
