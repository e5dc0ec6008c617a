"""What a comparison says of how far its columns agree."""

import html

import pytest

ANSWERS = """
    def answer(ctx):
        side = ctx.vars["side"]
        if side == "down":
            raise RuntimeError("no connection")
        return {"plain": "ok", "same": "ok", "wordy": "ok, gladly", "wrong": "no"}[side]
"""
SUITE = """
    tests:
      - id: s
        function: answers:answer
        variables: {side: plain}
        cases: [{id: a}, {id: b}]
        expect: [{type: contains, value: ok}]
"""


@pytest.mark.parametrize(
    ("side", "form", "said"),
    [
        ("same", "terminal", "Of 2 cases, they give the same answers on 2."),
        ("wordy", "terminal", "Of 2 cases, they give different answers with the same verdict on 2."),
        ("wrong", "markdown", "Of 2 cases, they disagree on 2."),
        ("down", "markdown", "Of 2 cases, 2 cannot be compared, for want of a judged answer from other."),
    ],
)
def test_equal_verdicts_are_not_equal_answers_and_an_error_is_neither(project, side, form, said):
    project.write("answers.py", ANSWERS)
    project.write("vibenb.yaml", SUITE)
    result = project.cli("compare", "--variant", "plain", "--variant", f"other:side={side}", "-o", form)
    assert said in html.unescape(result.out), result.text
