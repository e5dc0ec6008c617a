"""Long texts in the terminal: the words that changed, and merging one passage."""

FILLER = "".join(f"Clause {n} binds both of the parties. " for n in range(40))
GOLDEN = f"Your refund takes 5 days. {FILLER}The fee is $10.\nWe regret the delay."
OUTPUT = f"Your refund takes 50 days. {FILLER}The fee is $12.\nWe regret the delay. Call us!"


def test_passages_are_shown_and_merged_one_by_one(invoices):
    invoices.blessed(march={"note": GOLDEN})
    invoices.answer(march={"note": OUTPUT})
    assert "takes [-5-]{+50+} days" in invoices.cli("run", code=1).out
    shown = invoices.cli("report", "march").out
    assert "note:2: The fee is [-$10-]{+$12+}." in shown
    assert "unchanged words" in shown
    assert "Clause 20" not in shown
    assert "folded away" not in shown
    assert "2 changed, 1 new" in shown

    invoices.converse(
        "merge march",
        ("[i]tem by item", "i"),
        ("Passage 1 of 3", "k"),
        ("Passage 2 of 3", "k"),
        ("Passage 3 of 3", "d"),
        ("The value", "Write to us."),
        ("Write it?", "y"),
    )
    assert invoices.golden("march") == {"note": f"{GOLDEN} Write to us."}
    invoices.cli("merge", "march", "--take", "note:2", "--set", "note:1", "It takes a week.", code=0)
    merged = f"It takes a week. {FILLER}The fee is $12.\nWe regret the delay. Write to us."
    assert invoices.golden("march") == {"note": merged}
    invoices.cli("merge", "march", "--take", "note:1", "--set", "note", "All of it.", code=0)
    assert invoices.golden("march") == {"note": "All of it."}
