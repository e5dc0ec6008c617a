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
