"""The cost cap by itself."""

import asyncio

import pytest

from vibenb.engine.budget import Budget, Quote, function_quote
from vibenb.errors import CallError

QUOTE = Quote(likely=0.1, most=0.2, unbounded=5.0)


def spend(budget, quote, costs):
    """Start a call for each cost, all at once. Gives how many were in flight as each began, and the refusals."""
    flying, widths = set(), []

    async def call(number, cost):
        held = await budget.reserve("model", quote)
        flying.add(number)
        widths.append(len(flying))
        await asyncio.sleep(0)
        flying.remove(number)
        budget.settle("model", quote, held, cost)

    async def main():
        return await asyncio.gather(*(call(*each) for each in enumerate(costs)), return_exceptions=True)

    return widths, [error for error in asyncio.run(main()) if error]


def test_calls_stop_at_the_cap_and_say_how_to_go_on():
    budget = Budget(1.0)
    widths, refusals = spend(budget, QUOTE, [0.1] * 15)
    assert (len(widths), len(refusals), budget.spent) == (10, 5, pytest.approx(1.0))
    assert all(isinstance(each, CallError) and each.fatal and "--resume" in str(each) for each in refusals)


def test_the_first_call_goes_alone_until_the_server_has_kept_to_its_limit():
    widths, refusals = spend(Budget(2.0), QUOTE, [0.1] * 5)
    assert (widths, refusals) == ([1, 1, 2, 3, 4], [])


def test_a_server_that_overran_its_limit_gets_one_call_at_a_time():
    assert spend(Budget(2.0), QUOTE, [0.3] * 5) == ([1] * 5, [])


@pytest.mark.parametrize("cost", [0.01, 0.19, 0.2, 0.7, 3.0])
def test_only_the_last_call_can_pass_the_cap(cost):
    budget = Budget(1.0)
    spend(budget, QUOTE, [cost] * 200)
    assert budget.spent - cost <= 1.0 < budget.spent + max(cost, QUOTE.likely) + 1e-9


def test_what_was_spent_before_counts():
    widths, refusals = spend(Budget(1.0, spent=0.95), QUOTE, [0.1])
    assert (widths, len(refusals)) == ([], 1)


def test_a_function_widens_only_as_its_calls_finish():
    widths, refusals = spend(Budget(1.0), function_quote(reports_cost=False), [0.0] * 8)
    assert not refusals
    assert widths[:2] == [1, 1]
    assert 1 < max(widths) <= 4


def test_a_lost_reply_is_paid_again_only_if_it_fits():
    budget = Budget(1.0, spent=0.5)
    assert (budget.pay_again(0.4), budget.pay_again(0.4), budget.spent) == (True, False, 0.9)
    assert Budget(None).pay_again(1e6)
