"""A long text is decided passage by passage, under the same laws as a document."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vibenb.diffing import Differ, diff, merge, offers, tree
from vibenb.diffing.passages import Edit, Passage
from vibenb.errors import UsageError
from vibenb.values import ABSENT

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
FILLER = "".join(f"Clause {n} binds both of the parties. " for n in range(40))
GOLDEN = f"Dear Ada,\n\nYour refund takes 5 days. {FILLER}We regret the delay.\n\n- Call us\n- Fee: $10\n- Tax: $2\n"
OUTPUT = (
    f"Dear Ada,\n\nYour refund takes 50 days. {FILLER.rstrip()}\n\n- Call us\n- Fee: $12\n- Tax: $3\n- New\n"
)

pieces = st.lists(
    st.sampled_from(
        [
            "It rains. ",
            "It rains a lot! ",
            "Box 1 is red.",
            "Box 2 is red.",
            "\n",
            "\r\n",
            " ",
            "1. a",
            "雨。",
            "😀?",
        ]
    ),
    max_size=10,
).map("".join)


def passages(golden, output, **options):
    return diff(golden, output, **options).by_passage().differences


@seeded
@given(pieces, pieces, pieces, pieces, st.randoms(use_true_random=True))
def test_any_subset_in_any_order_changes_only_what_it_names(a, b, c, d, random):
    golden, output = {"text": [a + FILLER + b]}, {"text": [c + FILLER + d]}
    found = diff(golden, output).by_passage()
    assert merge(golden, found.differences) == output
    assert bool(found.differences) == (golden != output)
    ids = [each.id for each in found.differences]
    assert len(set(ids)) == len(ids)
    assert [row.difference for row in tree(found) if row.difference] == ids
    subset = [each for each in found.differences if random.random() < 0.5]
    merged = merge(golden, subset)
    assert merge(golden, random.sample(subset, len(subset))) == merged

    def ink(*texts):
        return sorted("".join("".join(text.split()) for text in texts if text is not ABSENT))

    removed, added = [each.golden for each in subset], [each.output for each in subset]
    assert ink(*merged["text"], *removed) == ink(*golden["text"], *added)
    assert merge(merged, passages(merged, output)) == output


def test_each_edited_sentence_or_line_is_a_difference():
    assert [(each.name, each.kind, each.golden, each.output) for each in passages(GOLDEN, OUTPUT)] == [
        ("$:1", "changed", "Your refund takes 5 days.", "Your refund takes 50 days."),
        ("$:2", "missing", " We regret the delay.", ABSENT),
        ("$:3", "changed", "- Fee: $10", "- Fee: $12"),
        ("$:4", "changed", "- Tax: $2", "- Tax: $3"),
        ("$:5", "new", ABSENT, "- New\n"),
    ]


def test_the_plain_diff_and_a_short_value_have_one_difference():
    (whole,) = diff(GOLDEN, OUTPUT).differences
    assert (whole.golden, whole.output) == (GOLDEN, OUTPUT)
    assert str(whole).startswith("…refund takes [-5-]{+50+} days.")
    (short,) = passages("Yes. It is 5. Bye.", "No. It is 6. Bye.")
    assert short.output == "No. It is 6. Bye."


def test_taking_one_passage_leaves_the_ids_of_the_others():
    found = passages(GOLDEN, OUTPUT)
    for taken in found:
        left = passages(merge(GOLDEN, [taken]), OUTPUT)
        assert [each.id for each in left] == [each.id for each in found if each is not taken]


def test_an_edit_keeps_the_spacing_and_must_be_text():
    _, missing, _, _, new = passages(GOLDEN, OUTPUT)
    merged = merge(GOLDEN, [new.edited("- Other"), missing.edited("Sorry.")])
    assert merged == GOLDEN.replace("We regret the delay.", "Sorry.") + "- Other\n"
    with pytest.raises(UsageError, match="only be replaced by text"):
        merge(GOLDEN, [new.edited(7)])


def test_a_passage_of_another_golden_is_refused():
    with pytest.raises(UsageError, match="not of this golden"):
        merge(f"PS {GOLDEN}", passages(GOLDEN, OUTPUT)[-1:])


def test_rules_hold_for_the_whole_text():
    shouted = GOLDEN.replace("Dear", "DEAR").replace("5 days", "6 days")
    found = diff(GOLDEN, shouted, rules={"$": {"ignore_case": True}}).by_passage()
    assert [each.output for each in found.differences] == ["Your refund takes 6 days."]
    assert "tolerated" in [row.status for row in tree(found) if row.prose]
    assert not passages(GOLDEN, OUTPUT, rules={"$": {"max_edit_distance": 40}})
    assert len(passages(GOLDEN, OUTPUT, rules={"$": {"max_edit_distance": 25}})) == 5
    rewording, offer = offers(found, found.differences[0])
    assert (rewording.rule, offer.rule) == ({"same_meaning": True}, {"alternatives": [shouted]})


def test_what_is_unchanged_folds_and_unfolds():
    found = diff(GOLDEN, OUTPUT).by_passage()
    (fold,) = [row for row in tree(found) if row.folded]
    assert fold.label == "266 unchanged words"
    shown = [
        text for row in tree(found, [fold.id]) for status, text in row.words or () if status != "missing"
    ]
    assert "".join("".join(shown).split()) == "".join(OUTPUT.split())


def test_decided_passages_take_the_place_of_a_text_under_same_meaning():
    golden, output = "Paris is the capital. It is big.", "It is small. The capital is Paris. Go!"
    decided = [
        Passage("changed", ((22, 32),), ((0, 12),), "the size"),
        Passage("tolerated", ((0, 21),), ((13, 34),)),
        Passage("new", ((21, 21),), ((35, 38),), edits=(Edit(21, 21, " Go!"),)),
    ]
    differ = Differ(rules={"$": {"same_meaning": True}})
    changed, new = differ.diff(golden, output, lambda *texts: decided).by_passage().differences
    assert merge(golden, [new, changed]) == "Paris is the capital. Go! It is small."
    assert merge(golden, [new.edited("Stay.")]) == "Paris is the capital. Stay. It is big."
    assert not differ.diff(golden, output, lambda *texts: decided[1:2]).differences
    assert differ.diff(golden, output, lambda *texts: None).differences


@pytest.mark.parametrize("shape", ["few edits", "every sentence", "one line"])
def test_a_huge_text_is_quick(shape):
    lines = [f"Parcel {n} left the depot in the north at about {n % 24} o'clock. " for n in range(30_000)]
    golden = "".join(lines).replace(". ", " and " if shape == "one line" else ". ")
    output = golden.replace("north", "south") if shape == "every sentence" else golden.replace("777 ", "778 ")
    start = time.process_time()
    found = diff(golden, output).by_passage()
    assert len(tree(found)) < 500
    assert merge(golden, found.differences) == output
    assert time.process_time() - start < 5
