"""`nbvibe merge`."""

import sys

import pytest

from tests.support.invoices import invoice

A, B, C = {"sku": "A", "qty": 1}, {"sku": "B", "qty": 2}, {"sku": "C", "qty": 3}


@pytest.fixture
def changed(invoices):
    """One case that differs in four sections."""
    invoices.blessed(march=invoice(1))
    invoices.answer(march=invoice(2, currency="USD", tags=["late"], lines=[A | {"qty": 5}, C]))
    invoices.cli("run", code=1)
    return invoices


def test_each_kind_of_answer_changes_only_its_own_part(changed):
    screen = changed.converse(
        "merge march",
        ("[q]uit", ""),
        ("[q]uit", "k"),
        ("[q]uit", "d"),
        ("The value", "007"),
        ("[q]uit", "b"),
        ("[i]tem by item", "i"),
        ("Item 1 of 3", "t"),
        ("Item 2 of 3", "s"),
        ("Item 3 of 3", "e"),
        ("Write it?", "y"),
    )
    assert "lines (4 of 4)" in screen
    golden = changed.golden("march")
    assert sorted(golden.pop("lines"), key=str) == [A | {"qty": 5}, B, C]
    assert golden == {"number": 1, "currency": "007", "tags": ["paid", "late"]}
    changed.cli("undo", code=0)
    assert changed.golden("march") == invoice(1)


def test_nothing_is_written_without_the_last_yes(changed):
    before = changed.project.files(".vibenb/goldens")
    assert "No golden changed" in changed.converse("merge march", *[("[q]uit", "t")] * 4, ("Write it?", ""))
    changed.converse("merge march", ("[q]uit", "t"), ("[q]uit", "q"))
    assert "--take" in changed.cli("merge", "march", code=2).err
    assert changed.project.files(".vibenb/goldens") == before


def test_a_section_can_be_rewritten_in_an_editor(changed):
    editor = changed.project.write(
        "editor.py", "import sys; open(sys.argv[1], 'w').write('[{\"sku\": \"Z\"}]')"
    )
    changed.project.env["VISUAL"] = f"{sys.executable} {editor}"
    turns = [
        *[("[q]uit", "k")] * 3,
        ("[q]uit", "d"),
        ("The value", "[oops"),
        ("[q]uit", "d"),
        ("The value", ""),
    ]
    assert "starts like JSON" in changed.converse("merge march", *turns, ("Write it?", "y"))
    assert changed.golden("march") == invoice(1, lines=[{"sku": "Z"}])


def test_options_decide_without_a_terminal(changed):
    assert "These differ: number" in changed.cli("merge", "march", "--take", "totl", code=2).err
    changed.cli("merge", "march", "--take", "lines[*].qty", "--both", "tags", "--set", "number", "7", code=0)
    assert changed.golden("march") == invoice(7, tags=["paid", "late"], lines=[A | {"qty": 5}, B])
    changed.cli("merge", "march", "--take", "$", code=0)
    changed.cli("run", code=0)


def test_a_group_is_accepted_in_every_case_and_nothing_else_is(invoices):
    invoices.blessed(a=invoice(1), b=invoice(2), c=invoice(3))
    invoices.answer(a=invoice(1, currency="USD"), b=invoice(9, currency="USD"), c=invoice(3, tax=0))
    invoices.cli("run", code=1)
    first, *others = invoices.cli("merge", "-f", "json", code=0).json["groups"]
    assert (first["summary"], len(others)) == ("`currency`: `$` -> `USD` in 2 cases", 2)
    invoices.cli("merge", "--accept", first["id"][:6], code=0)
    assert [invoices.golden(case) for case in "abc"] == [
        invoice(1, currency="USD"),
        invoice(2, currency="USD"),
        invoice(3),
    ]
    invoices.converse(
        "merge", ("[q]uit", "k"), ("[q]uit", "t"), ("Merge 1 group into the goldens of 1 case?", "y")
    )
    assert (invoices.golden("b")["number"], invoices.golden("c")) == (2, invoice(3, tax=0))
