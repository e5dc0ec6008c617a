"""Thinking that a model writes into its reply is told from its answer."""

import time

import pytest

from vibenb.providers.thinking import split

DRAFT = 'Perhaps {"action":"refund","amount":20}. No.'
ANSWER = '{"action":"deny"}'
TAGS = [
    ("<think>", "</think>"),
    ("<THINK>\n", "\n</THINK>\n\n"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel>thought\n", "<channel|>"),
]


@pytest.mark.parametrize(("opens", "closes"), TAGS)
def test_both_tags_or_either_mark_thinking(opens, closes):
    assert split(f"\n{opens}{DRAFT}{closes}{ANSWER}") == (DRAFT, ANSWER)
    assert split(f"{DRAFT}{closes}{ANSWER}") == (DRAFT, ANSWER)
    assert split(f"{opens}{DRAFT}") == (DRAFT, "")
    assert split(f"{opens}{DRAFT}{closes}") == (DRAFT, "")


@pytest.mark.parametrize(
    ("text", "thinking", "answer"),
    [
        ("<think>\n\n</think>\n\nyes", "", "yes"),
        ("<think>a</think><think>b</think>yes", "a\n\nb", "yes"),
        ("<think>a</think>b</think>yes", "a\n\nb", "yes"),
        ("Sure. <think> a </think> yes", "a", "Sure.  yes"),
        ("yes\n<think>or not", "or not", "yes"),
        ("maybe refund </think>\n\ndeny", "maybe refund", "deny"),
        ("maybe refund\n</think> deny", "maybe refund", "deny"),
        ("Sure: <think> refund maybe </think> deny", "refund maybe", "Sure:  deny"),
        ("Sure <think> refund maybe </think> deny", "refund maybe", "Sure  deny"),
        ("<think>I end with `</think>`. So.</think>yes", "I end with `</think>`. So.", "yes"),
        ('<think>a</think>{"tag": "x </think> y"}', "a", '{"tag": "x </think> y"}'),
        ('Try {"a":"b</think>{"a":"c"}', 'Try {"a":"b', '{"a":"c"}'),
        ('Say "no"</think>"yes"', 'Say "no"', '"yes"'),
        ("```json\n1\n</think>\n```json\n2\n```", "```json\n1", "```json\n2\n```"),
        ("<think>```\n1\n</think>\n```\n2\n```", "```\n1", "```\n2\n```"),
        ("Try:\n```\n1\n</think>\n\n```\n2\n```", "Try:\n```\n1", "```\n2\n```"),
        ("I use the <think> tag.\n</think>\n\nyes", "I use the <think> tag.", "yes"),
        ("Hm.</think> token expired", "Hm.", "token expired"),
        ("a ` b</think>Use `ls`.", "a ` b", "Use `ls`."),
    ],
)
def test_untidy_replies(text, thinking, answer):
    assert split(text) == (thinking, answer)


@pytest.mark.parametrize(
    "text",
    [
        " plain \n",
        '{"template": "<think>{thought}</think>{answer}"}',
        '["</think>", "a \\" </think> b"]',
        'Here:\n```python\nanswer = text.split("</think>")[-1]\n```\n',
        "```\n<think>\nan example\n</think>\n```",
        "Cut at `</think>`, and drop `<think>`.",
        'Cut at "</think>" first.',
        "Models put it between <think> and </think>, before the answer.",
        "Cut at the </think> tag.",
        "Think first, and end it with </think> on its own line.",
        "End it with </think>",
        "Your SSN is 123. </think> bye",
        "<review><reasoning>Late.</reasoning><score>2</score></review>",
    ],
)
def test_an_answer_that_quotes_a_tag_is_left_alone(text):
    assert split(text) == ("", text)


def test_a_tag_that_the_suite_names_is_part_of_the_answer():
    answer = "<reasoning>Late.</reasoning><answer>no</answer>"
    for written in ("Reply as <reasoning>...</reasoning>", [None, [{"value": "</REASONING>"}]]):
        assert split(answer, written) == ("", answer)
        assert split(f"<think>Hm.</think>{answer}", written) == ("Hm.", answer)


@pytest.mark.parametrize("piece", ['"', ':"', "`", "```a", "[", " a <think> ", ': "\\"'])
def test_a_long_reply_takes_no_long_time(piece):
    started = time.process_time()
    split(f"{piece * 30_000}</think>")
    assert time.process_time() - started < 2
