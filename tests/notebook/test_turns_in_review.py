"""A conversation in a case's detail."""

import vibenb
from tests.support.model_server import Answer
from vibenb.actions.runs import stored_runs
from vibenb.review.session import Session
from vibenb.store.root import Store

CALL = {"id": "c1", "type": "function", "function": {"name": "get_order", "arguments": '{"id": 7}'}}


def test_turns_read_in_order_with_the_models_own_in_their_places(project, model):
    def clerk(request):
        asks = request.input == "And 8?"
        return Answer(None, tool_calls=[("get_order", {"id": 8})]) if asks else f"So, {request.input}"

    model.respond = clerk
    turns = [
        {"role": "user", "content": "Where is 7?"},
        {"role": "assistant", "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": "late"},
        {"role": "assistant"},
        {"role": "user", "content": "And 8?"},
        {"role": "assistant"},
        {"role": "user", "content": "Bye"},
    ]
    keys = {"tools": [{"name": "get_order"}], "tool_results": {"get_order": "lost"}}
    vibenb.Suite("s", folder=project.folder, model="gpt-4o", cases=[{"turns": turns}], **keys).run()
    session = Session(stored_runs.latest([Store.near(project.folder)]))

    shown = session.answer({"ask": "case", "case": 0})["result"]["input"]
    assert [(each["name"], each["text"]) for each in shown] == [
        ("user", "Where is 7?"),
        ("assistant calls", 'get_order({"id": 7})'),
        ("get_order returns", "late"),
        ("reply 1", "So, late"),
        ("user", "And 8?"),
        ("reply 2", "So, lost"),
        ("user", "Bye"),
    ]


def test_a_comparison_shows_each_models_reply_and_says_which_failed(project, model):
    model.respond = lambda request: f"{request.input} from {request.model}"
    checks = [{"type": "contains", "value": "good"}, {"type": "golden"}]
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "expect": checks}]
    cases = [{"id": "a", "turns": [*turns, {"role": "user", "content": "Bye"}]}]
    suite = vibenb.Suite("s", folder=project.folder, model="good", cases=cases)
    suite.run().bless()
    assert "reply 1: golden" not in set(suite.run().metrics()["metric"])
    run = suite.run(targets=["good", "bad"])
    beside = Session(run._result).answer({"ask": "beside", "id": "a"})["result"]
    replies = [(each["name"], each["text"]) for each in beside["input"][1:3]]
    assert replies == [("reply 1, good", "Hi from good"), ("reply 1, bad", "Hi from bad")]
    assert beside["sides"][1]["reason"] == 'reply 1: does not contain "good"'
