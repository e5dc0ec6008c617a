"""A cap is passed by one call at most, and is no reason to make calls one by one."""

import pytest

from tests.support import chat
from tests.support.model_server import Answer

PRICES = {"gpt-6-luna": {"input": 0, "output": 5}}


def test_tokens_that_only_the_total_shows_are_billed(project, model):
    usage = {"prompt_tokens": 20, "completion_tokens": 10, "total_tokens": 3030}
    model.respond = lambda request: Answer(body={"choices": [{"message": {"content": "q"}}], "usage": usage})
    chat.write(project, prices=PRICES)
    assert project.cli("run", "-o", "json", code=0).json["totalCost"] == pytest.approx(3010 * 5e-6)


@pytest.mark.parametrize(("max_tokens", "short"), [(None, 0), (None, 3), (50, 0)])
def test_long_replies_pass_the_cap_by_one_call_at_most(project, model, max_tokens, short):
    """With `max_tokens`, this is a server that does not keep to it."""
    model.respond = lambda request: Answer(
        "q", usage=(10, 5 if request.number < short else 60_000), delay=0.02
    )
    chat.write(project, 40, prices=PRICES, concurrency=16, max_tokens=max_tokens)
    spent = project.cli("run", "--max-cost", 1, "-o", "json", code=3).json["totalCost"]
    assert 0.8 < spent < 1.3


@pytest.mark.parametrize("keys", [{}, {"prices": PRICES, "max_tokens": 100}])
def test_an_ordinary_capped_run_keeps_its_concurrency(project, model, keys):
    model.respond = lambda request: Answer(
        "q", until=lambda: request.number < 16 or model.most_in_flight >= 8, delay=0.05
    )
    chat.write(project, 24, concurrency=8, **keys)
    project.cli("run", "--max-cost", 1, code=0)
    assert model.most_in_flight == 8


def test_replies_with_no_usage_count_for_what_they_may_have_cost(project, model):
    model.respond = lambda request: Answer("q", usage=None)
    chat.write(project, 40, prices=PRICES)
    project.cli("run", "--max-cost", 1, code=3)
    assert 20 < len(model.requests) < 30


def test_replies_that_are_lost_on_their_way_count_too(project, model):
    model.respond = lambda request: Answer("q", usage=(10, 1000), cut=request.number > 0)
    chat.write(project, 4, prices=PRICES, max_tokens=1000)
    assert project.cli("run", "--max-cost", 0.03, "-o", "json", code=3).json["totalCost"] is None
    assert len(model.requests) <= 7


def test_a_function_that_runs_on_past_its_deadline_counts_too(project):
    source = """
        import time

        def answer(ctx):
            open(ctx.case_id + ".called", "w").close()
            time.sleep(5)
            ctx.report_cost(0.9)
    """
    chat.write_function(project, source, 10, limits={"timeout_per_run": 100})
    project.cli("run", "--max-cost", 1, code=3)
    assert len(list(project.folder.glob("*.called"))) == 1


JOB = """
    import asyncio

    running = calls = 0

    async def answer(ctx):
        global running, calls
        running, calls = running + 1, calls + 1
        number, most = calls, running
        await asyncio.sleep(0.02)
        running -= 1
        {report}
        return f"q{{most}}"
"""


@pytest.mark.parametrize(("first", "cap", "cost"), [(0, 1, 0.4), (0.001, 1, 0.4), (0.001, 10, 3)])
def test_a_function_that_turns_costly_passes_the_cap_by_one_call_at_most(project, first, cap, cost):
    report = f"ctx.report_cost({first} if number == 1 else {cost})"
    chat.write_function(project, JOB.format(report=report), 30, concurrency=16)
    assert project.cli("run", "--max-cost", cap, "-o", "json", code=3).json["totalCost"] <= cap + cost


@pytest.mark.parametrize(("report", "cap"), [("pass", 0.1), ("ctx.report_cost(0.001)", 10)])
def test_a_free_or_cheap_function_keeps_its_concurrency(project, report, cap):
    chat.write_function(project, JOB.format(report=report), 40, concurrency=8)
    assert "│ q8" in project.cli("run", "--max-cost", cap, "-v", code=0).out
