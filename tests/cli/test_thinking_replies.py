"""A model's thinking is kept and shown, and never judged."""

import json

from tests.support import chat
from tests.support.model_server import Answer

DRAFT = 'Perhaps {"action":"refund","amount":20}. No.'
REPLY = f'<think>{DRAFT}</think>{{"action":"deny"}}'
REFUND = [{"type": "contains", "value": "refund"}]


def test_thinking_is_not_judged_live_reused_or_from_a_recording_that_holds_it(project, model):
    model.respond = lambda request: REPLY
    chat.write(project, expect=REFUND)
    project.cli("run", "--record", code=1)
    shown = project.cli("eval", "c0", "--cached", code=1).out
    assert f"Thinking, which no check sees:\n\n│ {DRAFT}" in shown and "<think>" not in shown

    path = project.folder / ".vibenb/recordings/chat/c0.json"
    recording = json.loads(path.read_text())
    (answer,) = recording["variants"][""].values()
    assert answer["body"] == {"output": '{"action":"deny"}', "thinking": DRAFT, "served_model": "gpt-6-luna"}
    answer["body"] = {"output": REPLY}
    path.write_text(json.dumps(recording))
    project.cli("run", "--replay", code=1)
    assert len(model.requests) == 1


def test_a_reply_that_is_all_thinking_never_passes(project, model):
    apart = {"choices": [{"message": {"content": None, "reasoning": DRAFT}, "finish_reason": "stop"}]}
    replies = [f"<think>{DRAFT}", f"{DRAFT}</think>\n", "<think></think>", Answer(body=apart)]
    model.respond = lambda request: replies[int(request.input[1])]
    chat.write(project, 4, [{"type": "not_contains", "value": "secret"}])
    result = project.cli("run", code=3)
    assert "4 errored of 4" in result.out and "gave no answer" in result.out


def test_a_judges_first_guess_is_no_verdict(project, model):
    model.respond = lambda request: 'First guess: {"pass": true}. But…</think>This fails.'
    chat.write(project, expect=[{"type": "llm_judge", "criteria": "Is it right?"}])
    assert "unusable" in project.cli("run", code=3).out
