"""An experiment on a function that never reads what it changes is refused."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import vibenb
from vibenb.errors import UsageError

OK = [{"type": "contains", "value": "ok"}]
EXPERIMENTS = [
    {"targets": ["gpt-a", "gpt-b"]},
    {"variables": {"model": "a"}},
    {"variants": {"plain": {}, "other": {"model": "b"}}},
]


@pytest.fixture
def suite(tmp_path):
    keys = {"folder": tmp_path, "cases": ["x", "y"], "expect": OK, "variables": {"model": "m", "tone": "dry"}}
    return lambda function, **more: vibenb.Suite("s", function=function, **keys | more)


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_it_is_refused_before_any_call_where_the_source_shows_it(suite, experiment):
    calls = []

    def plain(ctx):
        calls.append(ctx.input)
        return "ok " + ctx.vars["tone"]

    with pytest.raises(UsageError, match=r"never reads the variable `model`.*ctx.vars\['model'\]"):
        suite(plain).run(**experiment)
    assert not calls


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_it_is_refused_afterwards_where_only_running_shows_it(suite, experiment):
    def helper(variables):
        return "ok " + variables["tone"]

    with ThreadPoolExecutor() as pool:
        for keys in ({}, {"executor": pool}):
            with pytest.raises(UsageError, match="never reads the variable `model`"):
                suite(lambda ctx: helper(ctx.vars), **keys).run(**experiment)


READERS = [
    lambda ctx: "ok " + ctx.vars.get("model"),
    lambda ctx: "ok {model}".format(**ctx.vars),
    lambda ctx: "ok " + json.dumps(ctx.vars),
    lambda ctx: "ok" if ctx.input == "x" else "ok " + dict(ctx.vars)["model"],
]


@pytest.mark.parametrize("function", READERS)
def test_any_way_of_reading_it_counts(suite, function):
    with ThreadPoolExecutor() as pool:
        for keys in ({}, {"executor": pool}):
            assert suite(function, **keys).run(targets=["gpt-a", "gpt-b"]).exit_code == 0


def test_a_loader_or_a_check_may_be_the_reader(suite):
    def plain(ctx):
        return "ok"

    check = [{"type": "custom", "evaluator": lambda output, case: case.variables["tone"] == "warm"}]
    for keys in ({"inputs": lambda case, variables: variables["tone"]}, {"expect": check}):
        assert suite(plain, **keys).run(variables={"tone": "warm"}).exit_code == 0


def test_two_providers_of_one_model_are_the_same_to_a_function(suite):
    with pytest.raises(UsageError, match="nothing would be compared"):
        suite(READERS[0]).run(targets=["openai:m", "anthropic:m"])
