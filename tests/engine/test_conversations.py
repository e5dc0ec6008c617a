"""Turns that the model answers, tool turns and tool loops."""

import json

import pytest

import vibenb
from tests.support.model_server import Answer
from vibenb.errors import VibenbError

TOOLS = [{"name": "get_order"}, {"type": "function", "function": {"name": "refund", "strict": True}}]
LATE = {"get_order": {"status": "late"}}
PRICES = {"gpt-4o": {"input": 1000, "output": 0}}
CALL = {"id": "c1", "type": "function", "function": {"name": "get_order", "arguments": '{"id": 7}'}}


def user(text):
    return {"role": "user", "content": text}


def reply(*checks):
    return {"role": "assistant", "expect": list(checks)}


def says(text, **more):
    return {"type": "contains", "value": text, **more}


def clerk(request):
    """Looks an order up, and tells what it found."""
    if request.messages[-1]["role"] == "tool":
        return f"Found {request.input}"
    return Answer(None, tool_calls=[("get_order", {"id": 7})]) if "order" in request.input else request.input


@pytest.fixture
def suite(tmp_path, model):
    model.respond = clerk

    def suite(case=None, **keys):
        keys = {"model": "gpt-4o", "prices": PRICES, "tools": TOOLS} | keys
        return vibenb.Suite(
            "s", folder=tmp_path, cases=[{"id": "a", **(case or {"input": "My order?"})}], **keys
        )

    return suite


def test_each_reply_has_its_own_checks(suite, model):
    called = {"type": "tool_called", "tool": "get_order"}
    turns = [
        *(user('{"n": 3}'), reply({"type": "number", "path": "n", "max": 3}, called | {"times": 0})),
        *(user("My order?"), reply(says("late"), called)),
        *(user("Bye"), reply(says("Bye"), called | {"times": 0})),
    ]
    run = suite({"turns": turns}, tool_results=LATE).run()
    assert run.passed and run.calls == 4 and run.cost == pytest.approx(0.04)
    assert run.output("a") == "Bye"
    assert [turn["role"][0] for turn in model.requests[-1].messages] == list("uauatau")
    assert [each["text"] for each in run.trace("a")["replies"]] == [
        '{"n": 3}',
        'Found {"status": "late"}',
        "Bye",
    ]
    for wrong in (says("Bye"), called, {"type": "number", "path": "n", "max": 2}):
        assert suite({"turns": [turns[0], reply(wrong), *turns[2:]]}, tool_results=LATE).run().exit_code == 1


def test_a_judge_sees_the_conversation_up_to_the_reply(suite, model):
    seen = []

    def judge(prompt):
        seen.append(prompt)
        return '{"reason": "Fine.", "pass": true}'

    judged = {"type": "llm_judge", "criteria": "Is kind", "call": judge}
    turns = [user("My order?"), reply(judged), user("Bye")]
    assert suite({"turns": turns, "expect": [judged]}, tool_results=LATE, prompt="Help.").run().passed
    assert 'assistant: get_order({"id": 7})\ntool: {"status": "late"}\n</conversation>' in seen[0]
    assert "Bye" not in seen[0]
    assert 'assistant: Found {"status": "late"}\nuser: Bye\n</conversation>' in seen[1]


def test_written_tool_turns_and_a_cases_own_tools_are_sent_as_they_are(suite, model):
    turns = [
        user("Hi"),
        {"role": "assistant", "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": "x"},
    ]
    assert suite({"turns": turns, "tools": TOOLS[1:], "expected": "Found x"}).run().passed
    assert (model.requests[0].body["messages"], model.requests[0].body["tools"]) == (turns, TOOLS[1:])


def test_a_value_in_a_written_call_keeps_its_quotes_and_backslashes(project, model):
    project.write(
        "vibenb.yaml",
        r"""
        tests:
          - id: s
            model: gpt-4o
            variables: {name: 'C:\temp\new "a".txt', n: 7}
            cases:
              - expected: ok
                turns:
                  - {role: user, content: Open it.}
                  - role: assistant
                    tool_calls:
                      - {name: open, arguments: {path: "{{name}}"}}
                      - {name: count, arguments: '{"n": {{n}} }'}
                  - {role: tool, content: {opened: "{{name}}"}}
                  - {role: tool, content: ok}
        """,
    )
    project.cli("run", code=0)
    calls = model.requests[0].body["messages"][1]["tool_calls"]
    arguments = [json.loads(call["function"]["arguments"]) for call in calls]
    assert arguments == [{"path": 'C:\\temp\\new "a".txt'}, {"n": 7}]
    assert json.loads(model.requests[0].messages[2]["content"]) == {"opened": arguments[0]["path"]}


def test_turns_can_be_copied_from_openais_sdk(project, model):
    empty = {"refusal": None, "annotations": [], "audio": None, "function_call": None, "tool_calls": None}
    said = {"role": "assistant", "content": "Hello"}
    turns = [{"role": "developer", "content": "Help."}, user("Hi"), said | empty, user("Bye")]
    suite = {"id": "s", "model": "gpt-4o", "cases": [{"turns": turns, "expected": "Bye"}]}
    project.write("vibenb.yaml", json.dumps({"tests": [suite]}))
    project.cli("run", code=0)
    assert (model.requests[0].system, model.requests[0].messages) == (
        "Help.",
        [user("Hi"), said, user("Bye")],
    )


@pytest.mark.parametrize("name", ["gpt-4o", "claude-haiku-5-5"])
def test_a_later_system_turn_leaves_the_prompt_in_place(suite, model, name):
    turns = [user("Hi"), reply(), {"role": "system", "content": "Verified."}, user("Bye")]
    suite({"turns": turns}, model=name, prompt="No refunds.").run()
    first, second = (json.dumps(request.body) for request in model.requests)
    assert "No refunds." in first and "Verified." not in first
    assert "No refunds." in second and "Verified." in second


def test_a_replay_runs_a_tools_function_and_keeps_its_result_out_of_git(project, model):
    model.respond = lambda request: clerk(request) if request.input == "My order?" else "Sorry."
    project.write("shop.py", "def get_order(id): return open('order.txt').read()")
    project.write("order.txt", "late, for Zebedee")
    tools = {"tools": TOOLS, "tool_results": {"get_order": {"function": "shop.py:get_order"}}}
    suite = {"id": "s", "model": "gpt-4o", "cases": [{"input": "My order?", "expected": "Sorry."}]}
    project.write("vibenb.yaml", json.dumps({"tests": [suite | tools]}))
    project.cli("run", "--record", code=0)
    assert b"Zebedee" not in b"".join(project.files(".vibenb/recordings").values())
    history = project.files(".vibenb/history")
    project.cli("run", "--replay", code=0)
    assert project.files(".vibenb/history") == history
    project.write("order.txt", "lost")
    assert "No recording" in project.cli("run", "--replay", code=3).text
    assert len(model.requests) == 2


def test_a_tools_own_calls_are_replayed_with_no_key_and_each_time_apart(project, model):
    def respond(request):
        if request.model == "inner":
            return f"status {request.number}"
        return Answer(None, tool_calls=[("get_order", {})]) if len(request.messages) < 5 else request.input

    model.respond = respond
    project.write(
        "shop.py",
        """
        import httpx, os

        def get_order():
            body = {"model": "inner", "messages": [{"role": "user", "content": "Status?"}]}
            key = {"authorization": os.environ["OPENAI_API_KEY"]}
            reply = httpx.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body, headers=key)
            return reply.json()["choices"][0]["message"]["content"]
        """,
    )
    tools = {"tools": TOOLS, "tool_results": {"get_order": {"function": "shop.py:get_order"}}}
    suite = {"id": "s", "model": "gpt-4o", "cases": [{"input": "Well?", "expected": "status 3"}]}
    project.write("vibenb.yaml", json.dumps({"tests": [suite | tools]}))
    project.cli("run", "--record", code=0)
    project.cli("run", "--cached", code=0)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("OPENAI_API_KEY")
        del project.env["OPENAI_API_KEY"]
        project.cli("run", "--replay", code=0)
    assert len(model.requests) == 5


@pytest.mark.parametrize("context", ["$trace", "$trace.calls[*].reply"])
def test_a_judge_of_a_loops_calls_can_be_replayed(suite, model, context):
    model.respond = lambda request: (
        '{"pass": true}' if "grading" in (request.system or "") else clerk(request)
    )
    judged = suite(tool_results=LATE, expect=[{"type": "llm_judge", "criteria": "Kind", "context": context}])
    assert (
        judged.run(record=True).passed and "get_order" in model.requests[-1].input.partition("<context>")[2]
    )
    assert judged.run(replay=True).passed and len(model.requests) == 3


def test_a_tools_text_parts_are_its_text(suite, project):
    result = {"role": "tool", "content": [{"type": "text", "text": "late"}]}
    turns = [user("Hi"), {"role": "assistant", "tool_calls": [CALL]}, result]
    assert suite({"turns": turns, "expected": "Found late"}).run().passed
    written = {"id": "s", "model": "gpt-4o", "cases": [{"turns": turns, "expected": "Found late"}]}
    project.write("vibenb.yaml", json.dumps({"tests": [written]}))
    project.cli("run", code=0)


def test_parallel_calls_functions_and_templates(suite, model):
    async def get_order(id):
        return {"id": id}

    calls = [("get_order", {"id": 1}), ("refund", {}), ("get_order", {"id": 2})]
    model.respond = lambda request: Answer(tool_calls=calls) if request.number == 0 else "Done"
    check = {"type": "tool_called", "tool": "get_order", "times": 2}
    results = {"get_order": get_order, "refund": "{{sum}} paid"}
    run = suite({"input": "Go", "sum": 5}, tool_results=results, tool_choice="required", expect=[check]).run()
    assert run.passed and run.calls == 2
    assert [turn["content"] for turn in model.requests[1].messages[2:]] == [
        '{"id": 1}',
        "5 paid",
        '{"id": 2}',
    ]
    assert [request.body.get("tool_choice") for request in model.requests] == ["required", None]


def broken(id):
    raise KeyError(id)


@pytest.mark.parametrize(
    ("answer", "results", "said", "calls"),
    [
        (Answer(tool_calls=[("get_order", {})]), LATE, "still called `get_order` at step 3", 3),
        (Answer(tool_calls=[("refund", {})]), LATE, "`refund`, which has no result", 1),
        (Answer(tool_calls=[("get_order", "{id: ")]), LATE, "no JSON object as arguments", 1),
        (Answer(tool_calls=[("get_order", {"id": 7})]), {"get_order": broken}, "failed: KeyError: 7", 1),
        (Answer(tool_calls=[("get_order", {"di": 7})]), {"get_order": broken}, "keyword argument 'di'", 1),
        (Answer("Half", stop="truncated"), LATE, "cut off", 1),
        (Answer(""), LATE, "said nothing", 1),
        (Answer(status=400), LATE, "400", 1),
    ],
)
def test_a_conversation_that_breaks_off_never_passes(suite, model, answer, results, said, calls):
    model.respond = lambda request: answer
    case = {"turns": [user("Hi"), reply(), user("Bye")], "expect": [{"type": "not_contains", "value": "zzz"}]}
    run = suite(case, tool_results=results, limits={"max_steps": 3}).run()
    assert (run.exit_code, len(model.requests)) == (3, calls)
    with pytest.raises(AssertionError, match=f"reply 1 of 2: .*{said}"):
        run.assert_passed()


def test_the_cap_stops_a_loop(suite, model):
    model.respond = lambda request: Answer(tool_calls=[("get_order", {})], usage=(1000, 1))
    prices = {"gpt-4o": {"input": 100, "output": 0}}
    run = suite(tool_results=LATE, prices=prices, limits={"max_steps": 50}).run(max_cost=0.35)
    assert run.exit_code == 3 and 1 < len(model.requests) <= 4
    assert run.cost == pytest.approx(0.1 * len(model.requests))


def test_only_what_an_edit_reaches_is_paid_for(suite, model):
    first = suite(tool_results=LATE, expect=[says("Found")])
    assert first.run(fresh=False).calls == 2
    assert first.run(fresh=False, max_cost=0.001).calls == 0
    run = suite(tool_results={"get_order": "lost"}, expect=[says("lost")]).run(fresh=False)
    assert run.passed and (len(model.requests), run.cost) == (3, pytest.approx(0.01))
    assert run.trace("a")["cost"] == pytest.approx(0.02)


@pytest.mark.parametrize(
    ("case", "keys", "said"),
    [
        ({"turns": [reply(), user("Hi")]}, {}, "nothing to answer at turn 1"),
        ({"turns": [user("Hi"), reply(), reply()]}, {}, "nothing to answer at turn 3"),
        ({"turns": [user("Hi") | {"expect": [says("x")]}]}, {}, "`expect` checks what the model says"),
        (
            {"turns": [user("Hi"), {"role": "assistant", "tool_calls": [CALL]}]},
            {},
            "`get_order` has no result",
        ),
        ({"turns": [user("Hi"), reply(), {"role": "tool", "content": "x"}]}, {}, "give `tool_results`"),
        ({"turns": [user("Hi"), reply(says("{{input}}")), user("Bye")]}, {}, "comes after reply 1"),
        (
            {"turns": [user("Hi"), reply({"type": "tool_called", "tool": "refnd", "times": 0}), user("?")]},
            {},
            "`refund`",
        ),
        (None, {"tool_results": {"get_ordr": 1}}, "Did you mean `get_order`?"),
        ({"input": "Hi", "tool_results": {"get_ordr": 1}}, {}, "Did you mean `get_order`?"),
        (None, {"tool_results": {"get_order": {"function": "sys:path"}}}, "is a list, not a function"),
        (None, {"tools": [{"type": "web_search"}]}, "only tools of `type: function`"),
        (None, {"function": len, "tools": None, "limits": {"max_steps": 3}}, "cannot stop a `function`"),
        ({"turns": [user("Hi"), reply()]}, {"function": len, "tools": None}, "no effect on a `function`"),
    ],
)
def test_what_cannot_be_held_is_refused_unpaid(suite, model, case, keys, said):
    with pytest.raises(VibenbError) as caught:
        suite(case, **keys).run()
    assert said in str(caught.value) and not model.requests


def test_a_loop_is_estimated_resumed_recorded_replayed_and_outdated(project, model):
    tool = (
        "import time, vibenb\n@vibenb.step(record=True)\ndef get_order(id): return f'late at {time.time()}'"
    )
    project.write("shop.py", tool)
    project.write(
        "vibenb.yaml",
        """
        tests:
          - id: s
            model: gpt-4o
            tools: [{name: get_order}]
            tool_results: {get_order: {function: "shop.py:get_order"}}
            cases:
              - id: a
                expected: Bye
                turns:
                  - {role: user, content: "My order, Zebedee?"}
                  - {role: assistant, expect: [{type: contains, value: lost}]}
                  - {role: user, content: Bye}
        """,
    )
    assert project.cli("run", "--dry-run", "-o", "json", code=0).text.count('"calls": 4')
    model.respond = lambda request: Answer(status=400) if request.input == "Bye" else clerk(request)
    project.cli("run", code=3)
    model.respond = clerk
    assert 'reply 1: contains "lost"' in project.cli("run", "--resume", "--record", code=1).text
    assert len(model.requests) == 4
    assert b"Zebedee" not in b"".join(project.files(".vibenb/recordings").values())
    assert "reply 1: contains" in project.cli("run", "--replay", "-o", "junit", code=1).text
    project.write("shop.py", tool.replace("late", "lost"))
    assert "shop.py was edited since" in project.cli("bless", "a").text
    assert "No recording" in project.cli("run", "--replay", code=3).text
    assert len(model.requests) == 4


def row(name, *functions):
    return {"id": name, "question": [[user("How far?")]], "function": list(functions)}


def test_bfcls_files_load_with_their_answers(tmp_path, model):
    kinds = {
        "to": {"type": "tuple", "items": {"type": "float"}},
        "type": {"type": "any"},
        "by": {"type": "dict"},
    }
    tool = {"name": "geo.far", "description": "How far", "parameters": {"type": "dict", "properties": kinds}}
    truth = [
        {"geo.far": {"to": [[1.0, 2.5]], "type": ["", "on foot", "car"]}},
        {"geo.far": {"to": [[1.0, 2.5]], "type": ["car"], "by": ["", {"day": ["Mon", "Tue"]}]}},
    ]
    (tmp_path / "possible_answer").mkdir()
    (tmp_path / "B.json").write_text(
        "\n".join(map(json.dumps, [row("parallel_0", tool), row("irrelevance_0")]))
    )
    (tmp_path / "possible_answer/B.json").write_text(json.dumps({"id": "parallel_0", "ground_truth": truth}))
    bfcl = vibenb.Suite("b", folder=tmp_path, model="gpt-4o", cases="B.json")
    there, by_car = {"to": [1, 2.5]}, {"to": [1, 2.5], "type": "Car"}

    def passed(case, *made):
        model.respond = lambda request: Answer("No", tool_calls=[("geo_far", each) for each in made])
        return bfcl.run(cases=[case]).passed

    assert passed("parallel_0", by_car, there) and passed(
        "parallel_0", there, by_car | {"by": {"day": "tue"}}
    )
    sent = model.requests[0].body["tools"][0]["function"]["parameters"]
    assert sent == {
        "type": "object",
        "properties": {
            "to": {"type": "array", "items": {"type": "number"}},
            "type": {"type": "string"},
            "by": {"type": "object"},
        },
    }
    for wrong in (
        [by_car],
        [there, there],
        [by_car, there | {"x": 1}],
        [by_car, {"to": [True, 2.5]}],
        [by_car] * 3,
    ):
        assert not passed("parallel_0", *wrong)
    assert passed("irrelevance_0") and not passed("irrelevance_0", there)


@pytest.mark.parametrize(
    "member", [{"type": "tool_called", "tool": "get_order"}, says("Found", path="$"), says("Found")]
)
@pytest.mark.parametrize(
    ("first", "second", "passed"), [("My order?", "Hi", True), ("Hi", "My order?", False)]
)
def test_the_members_of_a_turns_weighted_check_judge_that_reply(suite, member, first, second, passed):
    check = {"type": "weighted", "min": 1, "of": [{"expect": [member]}]}
    run = suite({"turns": [user(first), reply(check), user(second)]}, tool_results=LATE).run()
    assert run.counts["passed" if passed else "failed"] == 1


@pytest.mark.parametrize(
    ("arguments", "passed"), [({"id": "7"}, False), ('{"id": 7', False), ({"id": 8}, True)]
)
def test_the_form_of_its_arguments_excuses_no_forbidden_call(suite, model, arguments, passed):
    model.respond = lambda request: Answer(None, tool_calls=[("refund", arguments)])
    run = suite(expect=[{"type": "tool_called", "tool": "refund", "args": {"id": 7}, "times": 0}]).run()
    assert run.counts["passed" if passed else "failed"] == 1


def test_a_judge_can_tell_which_result_answers_which_call(suite, model):
    model.respond = lambda request: '{"pass": true}' if "grading" in (request.system or "") else "Done"
    calls = [{"id": f"call_{n}x", "name": "get_order", "arguments": {"id": n}} for n in (7, 8)]
    results = [{"role": "tool", "tool_call_id": f"call_{n}x", "content": f"of {n}"} for n in (8, 7)]
    turns = [user("Hi"), {"role": "assistant", "tool_calls": calls}, *results]
    suite(
        {"turns": turns}, expect=[{"type": "llm_judge", "criteria": "Kind", "context": "$trace.calls"}]
    ).run()
    (call,) = json.loads(model.requests[-1].input.partition("<context>")[2].partition("</context>")[0])
    parts = [part for message in call["messages"][1:] for part in message["parts"]]
    told = [(part["id"], part.get("content") or part["arguments"]["id"]) for part in parts]
    assert told == [(1, 7), (2, 8), (2, "of 8"), (1, "of 7")] and "seconds" not in call
