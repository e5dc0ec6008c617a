"""Set VIBENB_TEST_LOCAL=1, with the extra `local` installed, to test the real model too."""

import asyncio
import os
import sys
from itertools import permutations

import pytest

from vibenb.checks._deciders import read_answers
from vibenb.diffing import Differ, merge
from vibenb.errors import MissingExtra
from vibenb.meaning.comparison import compare
from vibenb.meaning.deciding import Decisions
from vibenb.meaning.grounding import ground
from vibenb.meaning.local import Local
from vibenb.meaning.statements import split

real = pytest.mark.skipif(not os.environ.get("VIBENB_TEST_LOCAL"), reason="downloads a model")
DIFFER = Differ(rules={"$": {"same_meaning": True}})


class Always:
    def __init__(self, holds):
        self.holds, self.asked = holds, []

    async def decide(self, questions, documents=()):
        self.asked += questions
        return [(self.holds, "")] * len(questions)


def settled(examine, *texts, decider):
    decisions = Decisions()
    examine(*texts, decisions)
    asyncio.run(decisions.settle(decider))
    return decisions


def passed(golden, output, decider):
    statuses = {f.status for f in compare(golden, output, settled(compare, golden, output, decider=decider))}
    return False if "differs" in statuses else None if "undecided" in statuses else True


def supported(output, context, decider):
    return [c.supported for c in ground(output, context, settled(ground, output, context, decider=decider))]


def test_markdown_is_split_with_offsets():
    text = "# Fees\n\nDr. Li pays $1.50. Go on.\n\n- one\n- two\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```\nx. Y\n```"
    found = split(text)
    assert [each.form for each in found] == [
        "heading",
        "sentence",
        "sentence",
        "item",
        "item",
        "row",
        "row",
        "code",
    ]
    assert all(text[each.start : each.end] == each.text for each in found)


@pytest.mark.parametrize(
    ("golden", "output"),
    [
        ("Cats purr. Dogs bark.", "- Dogs **bark**\n- Cats purr"),
        ("It takes 5 days.", "It takes five days."),
        ("- 5 cats\n- 3 dogs", "* 5 cats\n* 3 dogs"),
        ("- 5 cats are ill", "5 cats are ill"),
        ("- cats\n  + old\n- dogs", "+ cats\n  - old\n+ dogs"),
        ("- 5", "-5"),
        ("It costs $1,000.", "It costs 1000 dollars."),
        ("We sold 125 of them.", "We sold one hundred and twenty-five of them."),
    ],
)
def test_equal_statements_and_values_need_no_decider(golden, output):
    assert passed(golden, output, Always(None)) is True


@pytest.mark.parametrize(
    ("golden", "output"),
    [
        ("It takes 5 days.", "It takes 5 weeks."),
        ("It costs $5.", "It costs €5."),
        ("It is due on March 5.", "It is due on April 5."),
        ("It was approved.", "It wasn't approved."),
        ("It rose from 5 to 10.", "It rose from 10 to 5."),
        ("Ann is paid, but Bob is not hired.", "Ann is not paid, but Bob is hired."),
        ("Allowed:\n- cats\n\nBanned:\n- dogs", "Allowed:\n- dogs\n\nBanned:\n- cats"),
        ("```\nx = a + b\n```", "```\nx = a - b\n```"),
        ("It takes two weeks.", "It takes 15 days."),
        ("Order A123 has shipped.", "Order B123 has shipped."),
        ("Run `rm -r old` now.", "Run `rm -rf old` now."),
        ("It is due today.", "It is due tomorrow."),
        ("Add ½ cup.", "Add ¼ cup."),
        ("1. Unplug it\n2. Open the case", "1. Open the case\n2. Unplug it"),
        ("1. Unplug it\n1. Open the case", "1. Open the case\n1. Unplug it"),
        ("1. Unplug it\n2. Open the case", "- Open the case\n- Unplug it"),
        ("Best:\n1. Paris\n2. Rome\n3. Oslo", "Best:\n3. Paris\n2. Rome\n1. Oslo"),
    ],
)
def test_a_changed_fact_fails_whatever_the_decider_says(golden, output):
    assert passed(golden, output, Always(True)) is False


@pytest.mark.parametrize(
    ("form", "one", "other"),
    [
        ("Allowed:\n- {}\n\nBanned:\n- {}", "cats", "dogs"),
        ("**Basic**\nThe price is {}.\n\n**Pro**\nThe price is {}.", "$5", "$10"),
        ("Basic:\nThe price is {}.\n\nPro:\nThe price is {}.", "$5", "$10"),
        ("Name: Ann\nTotal: {}\n\nName: Bob\nTotal: {}", "5", "10"),
        ("Can I return it? {}. Can I swap it? {}.", "Yes", "No"),
        ("Ann called. {}. Bob wrote. {}.", "She is angry", "He is happy"),
    ],
)
def test_equal_statements_that_change_owners_differ_until_accepted(form, one, other):
    golden, output = form.format(one, other), form.format(other, one)
    assert passed(golden, output, Always(True)) is False
    assert merge(golden, DIFFER.diff(golden, output, Decisions().passages).differences) == output


@pytest.mark.parametrize(
    "parts",
    [
        ("Can I return it? Yes.", "Can I swap it? Yes.", "Is it free? No."),
        ("Pros:\n- cheap", "Cons:\n- slow", "Ask us."),
        ("Name: Ann\nTotal: 5", "Name: Bob\nTotal: 5", "Name: Cy\nTotal: 7"),
        ("**Basic**\nIt costs $5.", "**Pro**\nIt costs $10.", "**Max**\nIt costs $10."),
    ],
)
def test_statements_may_move_with_their_owners(parts):
    for order in permutations(parts):
        assert passed("\n\n".join(parts), "\n\n".join(order), Always(None)) is True


@pytest.mark.parametrize(
    ("golden", "output"), [("Use Python 3.10.", "Use Python 3.1."), ("It is 5 MB.", "It is 5 Mb.")]
)
def test_a_spelling_that_may_matter_goes_to_the_decider(golden, output):
    assert passed(golden, output, Always(False)) is False


def test_a_quotation_out_of_its_place_goes_to_the_decider():
    context = ["Pro costs $10. It includes support. Basic costs $5.\n\nNever:\n- Share your password"]
    assert supported("Pro costs $10. It includes support.", context, Always(False)) == [True, True]
    assert supported("Basic costs $5. It includes support.", context, Always(False)) == [True, False]
    assert supported("Share your password.", context, Always(False)) == [False]


def test_a_split_sentence_is_one_question():
    decider = Always(None)
    result = passed(
        "The shop opens early and sells fresh bread.", "It sells fresh bread. The shop opens early.", decider
    )
    assert (len(decider.asked), result) == (1, None)


@pytest.mark.parametrize("holds", [True, False])
@pytest.mark.parametrize(
    ("old", "new"), [("two weeks", "14 days"), ("an hour", "60 minutes"), ("1.5 kg", "1500 g")]
)
def test_one_amount_in_another_unit_goes_to_the_decider(old, new, holds):
    assert passed(f"Allow {old} for it.", f"Allow {new} for it.", Always(holds)) is holds


@pytest.mark.parametrize(
    "form", ["## 1. {}\n## 2. {}", "**1. {}**\n\n**2. {}**", "Do: 1. {}. 2. {}.", "Step 1: {}\nStep 2: {}"]
)
def test_steps_that_are_numbered_outside_a_list_keep_their_order_too(form):
    assert (
        passed(form.format("Unplug it", "Open it"), form.format("Open it", "Unplug it"), Always(False))
        is False
    )


def test_renumbering_and_moving_a_whole_list_change_no_order():
    tea, eggs = "# Tea\n1. Boil water\n2. Pour it", "# Eggs\n1. Crack them\n2. Stir well"
    assert passed(f"{tea}\n\n{eggs}", f"{eggs}\n\n{tea}", Always(None)) is True
    found = compare("1. Boil water\n2. Pour it", "1. Wash up\n2. Boil water\n3. Pour it", Decisions())
    assert [each.status == "same" for each in found] == [False, True, True]


def test_a_long_shuffled_answer_is_aligned():
    lines = [f"Depot {n} ships crate {n * 7} by rail." for n in range(200)]
    output = [line.replace("ships", "sends") for line in reversed(lines)]
    assert passed(" ".join(lines), " ".join(output), Always(True)) is True


TABLE = "| Item | Fee |\n|---|---|\n"


@pytest.mark.parametrize(
    ("golden", "output"),
    [
        (
            "Fee is $5. Cats purr. Dogs bark.\n\n- red\n- green\n",
            "Fee is $50. Dogs bark.\n\n- red\n- blue\n- green\n",
        ),
        ("- Cats purr. Owls hoot.\n- Dogs bark.", "- Dogs bark."),
        ("Dogs bark. Cats purr. Owls hoot.", "Dogs bark."),
        (f"{TABLE}| tea | 5 |\n| jam | 7 |\n| oil | 2 |", f"{TABLE}| tea | 6 |\n| jam | 7 |"),
        (f"{TABLE}| tea | 5 |\n| jam | 7 |", f"{TABLE}| rum | 9 |\n| tea | 5 |\n| jam | 8 |"),
        ("Fees apply.", f"Fees apply.\n\n{TABLE}| tea | 5 |"),
        (f"Fees apply.\n\n{TABLE}| tea | 5 |\n\nAsk us.", "Fees apply.\n\nAsk us."),
        (
            "Run it:\n\n```\nx = 1\n```\n\nThen wait.",
            "Run it:\n\n```\nx = 2\n```\n\nThen wait.\n\n```\nstop()\n```",
        ),
        (f"Fees apply.\n\n{TABLE}| tea | 5 |\n| jam | 7 |", "Fees apply."),
        (f"{TABLE}| tea | 5 |\n| jam | 7 |\n\nAsk us.", "Ask us."),
        ("Cats purr. Owls hoot. Dogs bark.", "Dogs bark."),
        ("Run it.\n\n```\nx = 1\n```\n\nThen wait.", "Run it.\n\nThen wait."),
        (
            "The shop opens at 8 and sells fresh bread. Bye.",
            "The shop opens at 9. It sells fresh bread. Bye.",
        ),
        (
            "The shop opens at 8. It sells fresh bread. Bye.",
            "The shop opens at 9 and sells fresh bread. Bye.",
        ),
        (
            "1. Boil water. Use a pan.\n   - slowly\n2. Add tea.\n3. Serve",
            "1. Add tea.\n2. Boil water. Use a pan.\n   - slowly\n3. Serve",
        ),
    ],
)
def test_differences_are_taken_together_or_one_by_one_with_no_decider(golden, output):
    known = settled(compare, golden, output, decider=Always(False)).known

    def differences(text):
        return DIFFER.diff(text, output, Decisions(known).passages).differences

    assert merge(golden, differences(golden)) == output
    for order in permutations(each.id for each in differences(golden)):
        text = golden
        for name in order:
            text = merge(text, [each for each in differences(text) if each.id == name])
        assert (text, differences(text)) == (output, []), order


@pytest.mark.parametrize(
    "reply",
    [
        "yes",
        '{"answers": []}',
        '{"answers": [{"question": 1, "answer": "yes"}]} No: {"answers": [{"question": 1, "answer": "no"',
        '{"answers": [{"question": 1, "answer": "unsure"}]}',
        '{"answers": [{"question": 0, "answer": "yes"}]}',
        '{"answers": [{"question": 1, "answer": "no", "answer": "yes"}]}',
        '{"answers": [{"question": 1, "answer": "yes"}, {"question": 1, "answer": "no"}]}',
    ],
)
def test_an_unclear_reply_is_no_verdict(reply):
    found = read_answers(reply, 1)
    assert isinstance(found, str) or found[0][0] is None


def test_a_misquoted_context_is_no_support():
    context = ["Cats purr.", "Refunds take 5 days."]
    assert supported("Cats purr. Refunds take 9 days.", context, Always(True)) == [True, False]


def test_a_missing_extra_names_the_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "vibenb.meaning.entailment", None)
    with pytest.raises(MissingExtra, match=r"pip install 'vibenb\[local\]'"):
        Local("absent")


@real
@pytest.mark.parametrize(
    ("golden", "output", "verdict"),
    [
        ("Paris is the capital of France", "The capital of France is Paris", True),
        ("It has not been approved. Allow 50 days.", "It has been approved. Allow 5 days.", False),
        ("The shop opens early and sells fresh bread.", "The shop sells fresh bread. It opens early.", True),
        ("The shop opens early. It sells fresh bread.", "The shop sells fresh bread and opens early.", True),
        ("The shop opens early. It sells fresh bread.", "The shop sells fresh bread and opens late.", False),
        ("Refunds are paid within two weeks.", "We pay refunds within 14 days.", True),
        ("Der Antrag wurde genehmigt.", "Der Antrag wurde abgelehnt.", None),
        ("the cat and " * 200 + "a dog", "the cat and " * 200 + "a fox", None),
    ],
    ids=range(8),
)
def test_the_real_model_compares(golden, output, verdict):
    assert passed(golden, output, Local()) is verdict


@real
def test_the_real_model_grounds():
    context = ["Our office is in Leeds.", "Refunds are paid within 5 days. Shipping is free."]
    output = "We pay refunds within five days. The office has a pool."
    assert supported(output, context, Local()) == [True, False]


@pytest.mark.parametrize(
    "texts",
    [
        ("- 5", "+ 5"),
        ("- 5", "5"),
        ("Balance:\n- $5.20", "Balance:\n+ $5.20"),
        ("- 5 points for speed\n- 3 points for style", "+ 5 points for speed\n+ 3 points for style"),
        ("- 5 for speed\n+ 3 for style", "+ 5 for speed\n- 3 for style"),
        ("+ fast\n- cheap", "- fast\n+ cheap"),
        ("The change is - 5.", "The change is + 5."),
    ],
)
def test_a_changed_sign_differs_until_accepted(texts):
    for golden, output in permutations(texts):
        assert passed(golden, output, Always(True)) is False
        assert merge(golden, DIFFER.diff(golden, output, Decisions().passages).differences) == output
