"""A judge's reply that gives no verdict is not reused."""

import pytest

from tests.support import chat

JUDGE = {"type": "llm_judge", "criteria": "Is it right?", "model": "gpt-6.1-terra"}
VERDICT = '{"pass": true, "reason": "fine"}'


def judge_with(model, *replies):
    replies = iter(replies)
    model.respond = lambda request: next(replies) if request.model == JUDGE["model"] else "q"


@pytest.mark.parametrize("again", ["--cached", "--resume"])
def test_the_judge_alone_is_asked_again(project, model, again):
    judge_with(model, "Hm.", "Well.", VERDICT)
    chat.write(project, expect=[JUDGE])
    project.cli("run", code=3)
    project.cli("run", again, code=0)
    project.cli("run", "--cached", code=0)
    assert len(model.requests) == 4


def test_a_good_second_reply_is_reused_and_replayed(project, model):
    judge_with(model, "Hm.", VERDICT)
    chat.write(project, expect=[JUDGE])
    for way in ("--record", "--cached", "--replay"):
        project.cli("run", way, code=0)
    assert len(model.requests) == 3
