"""`name`, `path` and `min` on every check, and the checks that read a trace, through `vibenb.Suite`."""

import enum
import json
import subprocess
import sys

import httpx
import pytest

import vibenb
from tests.support.model_server import Answer
from vibenb.errors import SuiteError

REPLY = {"label": "late", "lines": [{"sku": "A", "qty": 1}, {"sku": "A", "qty": 30}], "total": 31}
TOOLS = [{"name": name, "parameters": {"type": "object"}} for name in ("check", "refund", "delete")]


class Label(enum.Enum):
    LATE = "late"


@pytest.fixture
def status(project):
    """Of the one case of a suite with these checks."""

    def run(output, *expect, case=(), **keys):
        keys = keys or {"function": output if callable(output) else lambda ctx: output}
        cases = [{"id": "a", "input": "Hi", **dict(case)}]
        done = vibenb.Suite("s", folder=project.folder, cases=cases, expect=list(expect), **keys).run()
        [word] = (word for word, number in done.counts.items() if number)
        assert done.passed == (word == "passed")
        return word

    return run


@pytest.mark.parametrize(
    ("check", "wanted"),
    [
        ({"type": "contains", "path": "label", "value": "late"}, "passed"),
        ({"type": "contains", "path": "label", "value": "sku"}, "failed"),
        ({"type": "not_contains", "path": "missing", "value": "x"}, "failed"),
        ({"type": "not_contains", "path": "lines[*].note", "value": "x"}, "failed"),
        ({"type": "not_contains", "path": "$meta.user", "value": "x"}, "failed"),
        ({"type": "number", "path": "lines[0].qty", "max": 10}, "passed"),
        ({"type": "number", "path": "lines[*].qty", "max": 10}, "failed"),
        ({"type": "number", "path": "lines[sku=A].qty", "max": 10}, "failed"),
    ],
)
def test_a_path_goes_into_data_and_into_a_reply_that_is_json(status, check, wanted):
    assert [status(output, check) for output in (REPLY, json.dumps(REPLY))] == [wanted] * 2


@pytest.mark.parametrize(
    ("expected", "wanted"), [("late", "passed"), ("lost", "failed"), ({"label": "late", "x": 1}, "passed")]
)
def test_expected_is_the_part_or_holds_it(status, expected, wanted):
    check = {"type": "golden", "path": "label"}
    assert status({"label": Label.LATE}, check, case={"expected": expected}) == wanted


@pytest.mark.parametrize(
    ("output", "options", "wanted"),
    [
        ("42.", {"equals": 42}, "passed"),
        (" **1,000**\n", {"min": 1000, "max": 1000}, "passed"),
        (1.1, {"equals": 1, "tolerance": 0.1}, "passed"),
        ("-$2.50", {"max": -2}, "passed"),
        ("7", {"equals": "{{expected}}"}, "passed"),
        ("8", {"equals": "{{expected}}"}, "failed"),
        ("1,5", {"min": 0}, "failed"),
        ("not 42", {"equals": 42}, "failed"),
        (True, {"min": 0}, "failed"),
        (float("nan"), {"max": 1}, "failed"),
    ],
)
def test_number(status, output, options, wanted):
    case = {"expected": 7} if "{" in str(options.get("equals")) else {}
    assert status(output, {"type": "number", **options}, case=case) == wanted


def test_an_unknown_cost_never_passes(status, model):
    cheap = {"type": "number", "path": "$trace.cost", "max": 1}
    assert status(None, cheap, model="gpt-5-mini", prompt="Help.") == "passed"
    model.respond = lambda request: Answer("Hi", usage=None)
    assert status(None, cheap, model="gpt-5-mini", prompt="Help.") == "error"


def test_a_score_decides_only_with_min(status):
    def score(output, trace, meta, scale):
        return len(output) * scale + len(trace["calls"]) + len(meta)

    check = {"type": "custom", "evaluator": score, "with": {"scale": 0.25}}
    assert status("abc", check | {"min": 0.75}) == "passed"
    assert status("ab", check | {"min": 0.75}) == "failed"
    assert status("abc", check) == "unreviewed"
    assert status("abc", check, {"type": "contains", "value": "a"}) == "passed"
    assert status("abc", {"type": "custom", "evaluator": lambda output: True, "min": 0.5}) == "error"


def test_a_comparison_scores_the_share_of_values_that_matched(status):
    case = {"expected": {"a": 1, "b": 2, "c": 3, "d": [4, 5, 6]}}
    assert status({"a": 1, "b": 2, "c": 3}, {"type": "golden", "min": 0.5}, case=case) == "passed"
    assert status({"a": 1, "b": 2, "c": 3}, {"type": "golden", "min": 0.51}, case=case) == "failed"


def test_naming_a_check_keeps_its_baseline(project):
    def run(**name):
        expect = [{"type": "contains", "value": "H", **name}]
        cases = [{"id": "a", "input": "Hi"}]
        return vibenb.Suite(
            "s", folder=project.folder, function=lambda ctx: "Hi", cases=cases, expect=expect
        ).run()

    run().approve()
    [check] = run(name="greets")._result.suites[0].cases[0].checks
    assert (check.key, check.info.description, check.stale) == ("greets", "greets", False)
    assert check.baseline.passes == 1


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"tool": "refund", "args": {"order": "{{order}}"}, "after": "check", "times": 1}, "passed"),
        ({"tool": "refund", "args": {"to": {"card": True}}}, "passed"),
        ({"tool": "delete", "times": 0}, "passed"),
        ({"tool": "delete"}, "failed"),
        ({"tool": "refund", "args": {"order": 8}}, "failed"),
        ({"tool": "refund", "args": {"note": None}}, "failed"),
        ({"tool": "refund", "times": 2}, "failed"),
        ({"tool": "check", "after": "refund"}, "failed"),
    ],
)
def test_tool_called_for_a_prompt_and_for_a_function(status, model, options, wanted):
    calls = [("check", {}), ("refund", {"order": 7, "to": {"card": True, "bank": "X"}})]
    model.respond = lambda request: Answer("", tool_calls=calls)

    def agent(ctx):
        body = {"model": "gpt-5-mini", "messages": [{"role": "user", "content": ctx.input}], "tools": TOOLS}
        httpx.post(f"{model.url}/v1/chat/completions", json=body, verify=False)
        return "Done."

    check, case = {"type": "tool_called", **options}, {"variables": {"order": 7}}
    assert status(None, check, case=case, model="gpt-5-mini", prompt="Help.", tools=TOOLS) == wanted
    assert status(agent, check, case=case) == wanted


@pytest.mark.parametrize(
    "tools",
    [
        [{"type": "function", "function": {"name": "issue_refund", "parameters": {"name": "x"}}}],
        [{"name": "issue_refund"}],
        [{"functionDeclarations": [{"name": "issue_refund"}]}],
    ],
)
def test_a_misspelt_tool_is_not_ruled_out_for_a_function(project, model, tools):
    def agent(ctx):
        body = {"model": "gpt-5-mini", "messages": [{"role": "user", "content": "Hi"}], "tools": tools}
        httpx.post(f"{model.url}/v1/chat/completions", json=body, verify=False)
        return "Done."

    def run(tool, **keys):
        expect = [{"type": "tool_called", "tool": tool, "times": 0, **keys}]
        return vibenb.Suite("s", folder=project.folder, function=agent, cases=["Hi"], expect=expect).run()

    for tool in ("issue_refunds", "refund"):
        assert (refused := run(tool)).exit_code == 2
        assert f"a tool `{tool}`. Did you mean `issue_refund`?" in str(refused)
    assert (refused := run("delete")).exit_code == 2
    assert "a tool `delete`. It offered issue_refund." in str(refused)
    assert run("delete", times=1).exit_code == run("issue_refund", times=1, after="delete").exit_code == 1
    assert run("issue_refund").passed
    assert run("refund", path="$trace.tool_calls").passed


def test_only_what_some_case_offers_can_be_ruled_out(project, model):
    project.write(
        "agent.py",
        """
        import json, os, urllib.request
        def agent(ctx):
            tools = [{"name": "refund", "parameters": {"properties": {"order": {}}}}] * (ctx.input == "admin")
            body = {"model": "gpt-5-mini", "messages": [{"role": "user", "content": "Hi"}], "tools": tools}
            url, headers = os.environ["OPENAI_BASE_URL"] + "/chat/completions", {"content-type": "application/json"}
            with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as reply:
                return reply.status
        """,
    )

    def never(**keys):
        return [{"type": "tool_called", "tool": "refund", "times": 0, **keys}]

    def run(cases, expect, keys=None, **options):
        keys = keys or {"function": "agent.py:agent"}
        return vibenb.Suite("s", folder=project.folder, cases=cases, expect=expect, **keys).run(**options)

    assert run(["guest", "admin"], never(args={"order": 7})).passed
    assert run(["guest"], never()).exit_code == 2
    assert run(["guest"], [{"type": "weighted", "min": 1, "of": [{"expect": never()}]}]).exit_code == 2
    assert "no argument `orders`. Did you mean `order`?" in str(run(["admin"], never(args={"orders": 7})))
    prompt = {
        "model": "gpt-5-mini",
        "tools": [{"name": "refund", "parameters": {"properties": {"order": {}}}}],
    }
    with pytest.raises(SuiteError, match="no argument `id`"):
        run(["Hi"], never(args={"id": 7}), prompt)

    suite = {"id": "s", "function": "agent.py:agent", "cases": [{"input": "guest"}], "expect": never()}
    project.write("vibenb.yaml", json.dumps({"version": 2, "tests": [suite]}))
    name = project.cli("run", "--shard", "1/1", "-o", "json", code=0).json["runId"]
    (project.folder / f".vibenb/runs/{name}.vibenb-run").rename(project.folder / "1.vibenb-run")
    assert "a tool `refund`" in project.cli("join", "1.vibenb-run", code=2).text


def test_no_tool_is_ruled_out_where_model_calls_may_be_unseen(status):
    never = {"type": "tool_called", "tool": "delete", "times": 0}
    assert status("Done.", never | {"path": "$trace.tool_calls"}) == "passed"
    assert status(lambda ctx: subprocess.run([sys.executable, "-V"]).returncode, never) == "error"
    assert status(lambda ctx: ctx.report_cost(0.01) or "Done.", never) == "error"


def test_retrieved_documents_are_checked_and_given_to_the_judge(status, model):
    @vibenb.step
    def search(query):
        return [{"id": "fees", "text": "Fees are $2."}, {"id": "refunds", "text": "Refunds take 5 days."}]

    def rag(ctx):
        return search(ctx.input) and "Five days."

    found = {"type": "golden", "path": "$trace.steps.search[*].id", "rules": {"$": {"kind": "subset"}}}
    assert status(rag, found, case={"expected": {found["path"]: ["refunds"]}}) == "passed"
    assert status(rag, found, case={"expected": {found["path"]: ["refunds", "tax"]}}) == "failed"

    model.respond = lambda request: '{"pass": true}'
    judge = {"type": "llm_judge", "criteria": "Supported?", "model": "gpt-5-mini"}
    assert status(rag, judge | {"context": "$trace.steps.search"}) == "passed"
    assert status(rag, judge | {"context": "Asked: {{input}}"}) == "passed"
    assert status(rag, judge | {"context": "$trace.steps.rerank"}) == "failed"
    by_path, by_text = (request.input for request in model.requests)
    assert "Refunds take 5 days." in by_path and "<context>\nAsked: Hi\n</context>" in by_text


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ([{"type": "contains", "value": "x", "min": 0.5}], "gives no score"),
        ([{"type": "golden", "path": "$trace.toolcalls"}], "Did you mean `tool_calls`"),
        ([{"type": "golden", "path": "$trce.cost"}], r"Did you mean `\$trace`"),
        ([{"type": "golden", "path": "a["}], "cannot be read"),
        ([{"type": "golden", "min": 90}], "from 0 to 1"),
        ([{"type": "llm_judge", "criteria": "Right?", "context": "$trce.steps.search"}], "Did you mean"),
        ([{"type": "number"}], "needs either"),
        ([{"type": "tool_called", "tool": "refnd", "times": 0}], "Did you mean `refund`"),
        ([{"type": "custom", "evaluator": lambda output: True, "with": {"k": 1}}], "unexpected keyword"),
        ([{"type": "golden", "name": "x"}, {"type": "number", "min": 0, "name": "x"}], "named `x`"),
    ],
)
def test_mistakes_are_refused_before_any_call(status, model, checks, message):
    with pytest.raises(SuiteError, match=message):
        status(None, *checks, model="gpt-5-mini", prompt="Help.", tools=TOOLS)
    assert not model.requests
