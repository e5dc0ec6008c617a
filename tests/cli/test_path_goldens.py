"""Goldens on a path, through `nbvibe`: a prompt's tool calls beside its text, and fields of its JSON."""

import contextlib
import json

import pytest
from click.testing import CliRunner

from tests.support.model_server import Answer
from tests.support.project import Result
from vibenb.cli import nbvibe

CALLS = {"type": "golden", "path": "$trace.tool_calls"}
KEY = "$trace.tool_calls"
LOOK, REFUND = ("look_up", {"order": 7}), ("refund", {"order": 7, "amount": 10})


def called(*calls):
    return [{"name": name, "arguments": arguments} for name, arguments in calls]


class Shop:
    def __init__(self, project, model):
        self.project, self.model = project, model

    def suite(self, *expect, cases=({"id": "a", "input": "Refund order 7"},), **keys):
        tools = [{"name": name, "parameters": {"type": "object"}} for name in ("look_up", "refund")]
        suite = {"id": "s", "model": "gpt-5-mini", "prompt": "Help.", "tools": tools, "cases": cases, **keys}
        self.project.write("vibenb.yaml", json.dumps({"tests": [suite | {"expect": expect or None}]}))

    def answer(self, *calls, text="Done."):
        self.model.respond = lambda request: Answer(text, tool_calls=list(calls))

    def cli(self, line, code=0):
        with contextlib.chdir(self.project.folder):
            ran = CliRunner().invoke(nbvibe, line.split(), standalone_mode=False, catch_exceptions=False)
        assert (ran.return_value or 0) == code, ran.output
        return Result(code, ran.stdout, ran.stderr)

    def checks(self, code):
        [case] = self.cli("run -o json", code).json["results"][0]["caseResults"]
        return [check["status"] for check in case["evals"]]

    def golden(self, case="a"):
        return self.project.golden("s", case)


@pytest.fixture
def shop(project, model):
    return Shop(project, model)


def test_tool_calls_are_blessed_diffed_and_merged_without_the_text(shop):
    shop.suite(CALLS)
    shop.answer(LOOK, REFUND)
    assert shop.checks(1) == ["unreviewed"]
    assert "look_up" in shop.cli("report a", 0).out
    shop.cli("bless a")
    assert shop.golden() == {KEY: called(LOOK, REFUND)}
    shop.answer(LOOK, REFUND, text="All done.")
    shop.cli("run")

    shop.answer(("look_up", {"order": 8}), ("refund", {"order": 7, "amount": 99}))
    assert "$trace.tool_calls[name=refund].arguments.amount: 10 -> 99" in shop.cli("run", 1).out
    shop.cli("merge a --take $trace.tool_calls[name=look_up]")
    assert shop.golden() == {KEY: called(("look_up", {"order": 8}), REFUND)}
    shop.cli("merge a --set $trace.tool_calls[*].arguments.amount 99")
    assert shop.cli("report a -o json").json["status"] == "passed"
    shop.cli("undo")
    assert shop.cli("report a -o json").json["status"] == "failed"


def test_a_path_added_to_a_blessed_case_is_unreviewed_and_the_output_is_still_compared(shop):
    shop.suite()
    shop.answer(text="Hello.")
    shop.cli("run", 1)
    shop.cli("bless a")
    shop.suite(CALLS)
    shop.answer(text="Bye.")
    assert shop.checks(1) == ["unreviewed", "failed"]
    shop.answer(text="Hello.")
    assert shop.checks(1) == ["unreviewed", "passed"]
    shop.cli("bless --new")
    assert shop.golden() == {"$output": "Hello.", KEY: []}
    assert shop.checks(0) == ["passed", "passed"]

    shop.suite({"type": "max_length", "value": 500})
    shop.answer(REFUND)
    assert shop.checks(1) == ["passed", "failed", "failed"]


def test_a_blessed_part_is_compared_after_its_check_is_removed(shop):
    shop.suite({"type": "golden"}, CALLS)
    shop.answer(LOOK)
    shop.checks(1)
    shop.cli("bless a")
    shop.suite({"type": "golden", "path": "content"})
    assert shop.checks(0) == ["passed", "passed"]
    shop.suite({"type": "golden", "rules": {"tool_calls": {"ignore": True}}})
    shop.answer(REFUND)
    assert shop.checks(1) == ["passed", "failed"]
    shop.suite({"type": "golden"}, golden=False)
    assert shop.checks(1) == ["failed"]
    shop.cli("bless a")
    assert KEY not in shop.golden()


def test_each_part_is_shown_as_new_before_the_first_bless(shop):
    shop.suite({"type": "golden"}, CALLS)
    shop.answer(LOOK)
    shop.cli("run", 1)
    assert "\n2 new\n" in shop.cli("report a").out


def test_expected_stays_in_force_beside_a_blessed_trace(shop):
    shop.suite(CALLS, cases=[{"id": "a", "input": "Hi", "expected": "Hello."}])
    shop.answer(text="Hello.")
    assert shop.checks(1) == ["unreviewed", "passed"]
    shop.cli("bless --all")
    assert shop.golden() == {KEY: []}
    assert shop.checks(0) == ["passed", "passed"]
    shop.answer(text="Bye.")
    assert shop.checks(1) == ["passed", "failed"]


def test_fields_of_the_output_are_kept_alone_and_grouped_across_cases(shop):
    cases = [{"id": name, "input": "private words"} for name in "ab"]
    shop.suite({"type": "golden", "path": "label"}, {"type": "golden", "path": "lines[*].qty"}, cases=cases)
    reply = {"label": "late", "lines": [{"qty": 1}], "echo": "private words"}
    shop.answer(text=json.dumps(reply))
    shop.cli("run", 1)
    shop.cli("bless --all")
    assert shop.golden() == {"$output.label": "late", "$output.lines[*].qty": [1]}
    shop.answer(text=json.dumps(reply | {"label": "lost", "echo": ""}))
    shop.cli("run", 1)
    [group] = shop.cli("merge --list -o json", 0).json["groups"]
    assert group["path"] == "label"
    shop.cli(f"merge --accept {group['id']}")
    assert shop.golden("b") == {"$output.label": "lost", "$output.lines[*].qty": [1]}


def test_an_answer_that_lacks_the_part_fails_and_cannot_be_blessed(shop):
    shop.suite({"type": "golden", "path": "label"})
    shop.answer(text='{"label": "late"}')
    shop.cli("run", 1)
    shop.cli("bless a")
    shop.answer(text="Sorry.")
    assert shop.checks(1) == ["failed"]
    assert "nothing at label" in shop.project.cli("bless", "a", code=2).text
    assert shop.golden() == {"$output.label": "late"}


@pytest.mark.parametrize(
    ("options", "calls", "code"),
    [
        ({}, [REFUND, LOOK], 1),
        ({"rules": {"$": {"kind": "set"}}}, [REFUND, LOOK], 0),
        ({"rules": {KEY: {"kind": "subset"}}}, [REFUND, LOOK, LOOK], 0),
        ({"rules": {KEY: {"kind": "subset"}}}, [REFUND], 1),
        ({"rules": {"[*].arguments.amount": {"ignore": True}}}, [LOOK, ("refund", {"order": 7})], 0),
    ],
)
def test_rules_and_an_expected_trace(shop, options, calls, code):
    shop.suite(CALLS | options, cases=[{"id": "a", "input": "Hi", "expected": {KEY: called(LOOK, REFUND)}}])
    shop.answer(*calls)
    shop.cli("run", code)
