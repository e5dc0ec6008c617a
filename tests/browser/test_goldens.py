"""Settling differences by mouse and by keyboard, in one notebook. Each test runs a suite of its own."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.model_server import ModelServer

MARKUP = '<img src=x onerror="window.hit=1"></td><script>window.hit=1</script>'
SETUP = """
    %load_ext vibenb
    from vibenb import Suite

    def changed(name, before, after, runs=1, **keys):
        cases = [{"id": case, "tags": ["odd"] * (n % 2)} for n, case in enumerate(after)]
        known = [case for case in cases if case["id"] in before]
        if known:
            Suite(name, function=lambda ctx: before[ctx.case_id], cases=known).run().bless()
        answer = lambda ctx: after[ctx.case_id].pop(0) if runs > 1 else after[ctx.case_id]
        return Suite(name, function=answer, cases=cases, runs=runs, concurrency=1, **keys).run()
"""


@pytest.fixture(scope="module")
def home(lab_tab):
    project = lab_tab.lab.project()
    lab_tab.open(project.notebook("goldens.ipynb", SETUP, ""))
    lab_tab.run(0)
    yield project
    lab_tab.close_all()
    lab_tab.lab.stop_kernels()


def rules(home, suite):
    stored = [json.loads(content) for content in home.files(f".vibenb/rules/{suite}").values()]
    return {(each["case"], each["path"]): each["rule"] for each in stored}


def test_each_difference_can_be_accepted_kept_edited_or_ruled(show, home):
    old = {"a": 1, "b": "x", "c": 100, "d": [1, 2], "e": "no", "f": 0, "g": 0, "h": 0, "same": {"deep": 1}}
    new = {"a": 2, "b": "y", "c": 101, "d": [2, 1], "e": "nay", "f": 1, "g": 1, "h": 1, "same": {"deep": 1}}
    review = show(f"changed('each', {{'one': {old}}}, {{'one': {new}}})")
    review.press("Expand same")
    expect(review.field("same.deep")).to_be_visible()
    review.press("Accept")
    review.says("Changed the golden")
    assert home.golden("each", "one") == old | {"a": 2}

    review.press("Edit")
    review.root.get_by_label("The golden's new value").fill("[nope")
    review.root.get_by_label("Read as JSON").check()
    review.press("Save")
    review.says("Read as JSON")
    review.root.get_by_label("Read as JSON").uncheck()
    review.press("Save")
    expect(review.field("b")).to_contain_text("[nope")

    for path, offer in (
        ("c", "Allow ±1%"),
        ("d", "Ignore order"),
        ("e", "alternative"),
        ("f", "Ignore this field"),
    ):
        review.rest()
        review.field(path).locator(".vn-node-name").click()
        review.press("Rule")
        if path == "f":
            review.root.get_by_label("Only for this case").check()
        review.press(re.compile(offer))
        review.says(f"Added a rule for {path} ")
    assert rules(home, "each") == {
        ("", "c"): {"numeric_tolerance": 0.01},
        ("", "d"): {"kind": "set"},
        ("one", "e"): {"alternatives": ["nay"]},
        ("one", "f"): {"ignore": True},
    }

    review.rest()
    review.field("b").locator(".vn-node-name").click()
    review.press("Accept 2 others")  # A value that was typed is kept.
    review.shows("1 changed")
    assert home.golden("each", "one") == old | {"a": 2, "b": "[nope", "g": 1, "h": 1}
    review.press("Accept")
    review.counts("1 passed of 1")
    review.press(re.compile("Undo"))
    review.counts("1 failed of 1")


def test_the_keyboard_does_it_all_and_leaves_lab_alone(show, home, lab_tab):
    old, new = {"a": 1, "b": 1, "c": 1, "d": 1}, {"a": 2, "b": 2, "c": 2, "d": 2}
    review = show(f"changed('keys', dict.fromkeys('pqz', {old}), dict.fromkeys('pqz', {new}))")
    lab_tab.command("notebook:enter-command-mode")
    review.select("p")
    expect(lab_tab.page.locator(".jp-Notebook.jp-mod-commandMode")).to_be_visible()
    review.keys("x", "a", "e")
    expect(review.root.get_by_label("The golden's new value")).to_be_focused()
    review.keys("End", "5", "Control+Enter", "n", "r")
    expect(review.button("Allow ±1")).to_be_focused()
    review.keys("Escape", "r")
    expect(review.button("Ignore this field")).to_be_visible()
    review.keys("3", "j")
    expect(review.case).to_have_text("q")
    assert home.golden("keys", "p") == {"a": 1, "b": 2, "c": 15, "d": 1}
    assert rules(home, "keys") == {("", "d"): {"ignore": True}}

    review.keys("b")
    expect(review.case).to_have_text("z")
    review.counts("1 passed, 2 failed of 3")
    review.keys("k", "u")
    review.counts("3 failed of 3")
    review.keys("d", "d", "m", "z", "g")
    review.shows("Field accuracy")
    review.keys("c", "?")
    review.shows("Next and previous difference")
    review.keys("/", "z", "Enter")
    expect(review.rows).to_have_text(["z"])
    expect(lab_tab.page.locator(".jp-NotebookPanel .jp-CodeCell")).to_have_count(2)
    lab_tab.page.keyboard.press("Control+s")
    lab_tab.page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")


def test_many_cases_are_found_and_settled_in_a_few_decisions(show, home):
    review = show("""
        old = {f"c{n:03}": {"currency": "$", "total": 100} for n in range(120)}
        new = {case: {"currency": "USD" if n < 70 else "$", "total": 100 + (n > 99) * n / 100}
               for n, case in enumerate(old)}
        new["c080"]["tax"] = "a needle"
        checks = [{"type": "golden"}, {"type": "max_length", "value": 50}]
        changed("many", old, new | {"fresh": 1, "fresher": 2}, expect=checks)
    """)
    review.counts("29 passed, 91 failed, 2 unreviewed of 122")
    review.press("Next page")
    review.shows("51–100 of 122")
    review.root.get_by_role("searchbox").fill("NEEDLE")
    expect(review.rows).to_have_text(["c080"])
    review.root.get_by_label("Tag").select_option("odd")
    review.press("Clear the filters")
    review.root.get_by_label("Check not passed").select_option(index=2)
    expect(review.rows).to_have_text(["c080"])
    review.press("Bless 1 filtered")
    review.says("Blessed 1 case.")
    review.root.get_by_label("Check not passed").select_option(index=0)
    review.root.get_by_label("Sort").select_option("By id")
    review.press("2 unreviewed")
    expect(review.rows).to_have_text(["fresh", "fresher"])
    review.press("All")
    review.press("Bless 2 new")
    review.counts("31 passed, 91 failed of 122")

    review.press("Differences")
    expect(review.root.get_by_label("Field accuracy")).to_contain_text("currency50/120")
    review.press("Accept in 70 cases")
    review.counts("101 passed, 21 failed of 122")
    assert home.golden("many", "c069")["currency"] == "USD"
    review.press("Show cases")
    expect(review.rows).to_have_count(20)
    review.press("Differences")
    review.press("Rule")
    review.press("Allow ±1.2%")
    review.shows("No output differs")
    review.press(re.compile("Undo: Add a rule"))
    review.press(re.compile("Undo: Accept currency"))
    review.counts("31 passed, 91 failed of 122")
    assert home.golden("many", "c069")["currency"] == "$"


def test_a_double_click_and_another_process_lose_nothing(show, home):
    review = show("changed('race', {'one': {'a': 1, 'b': 1}}, {'one': {'a': 2, 'b': 2}})")
    review.select("one")
    review.rest()
    review.button("Accept").dblclick(delay=60)
    review.says("Changed the golden")
    review.rest()
    assert home.golden("race", "one") == {"a": 2, "b": 1}

    path = home.folder / ".vibenb" / "goldens" / "race" / "one.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"output": {"a": 2, "b": 777}}))
    review.press("Bless")
    review.says("changed on disk after it was shown, so nothing was written")
    expect(review.field("b")).to_contain_text("777")
    assert home.golden("race", "one")["b"] == 777
    review.press("Bless")
    review.says("b: 777 -> 2")
    review.press("Bless it anyway")
    review.counts("1 passed of 1")

    home.cli("undo", code=0)
    review.root.page.mouse.move(0, 0)
    review.root.hover()
    review.counts("1 out of date of 1")
    expect(review.field("b")).to_contain_text("777")


def test_a_change_of_white_space_can_be_seen(show):
    review = show(r"changed('blank', {'one': 'Dear Sir'}, {'one': 'Dear\u00a0Sir\n'})")
    expect(review.root.locator("ins")).to_have_text(["⟨U+00A0⟩", "↵"])


def test_a_field_that_varies_is_marked_and_a_minority_answer_asks_first(show, home):
    review = show(
        "changed('noisy', {'one': {'n': 100}}, {'one': [{'n': 100}, {'n': 101}, {'n': 100}]}, runs=3)"
    )
    expect(review.field("n")).to_contain_text("varies")
    review.press("Bless")
    review.says("minority answer: 1 of the 3")
    review.press("Cancel")
    review.press("Bless")
    review.says("minority answer")
    review.press("2 of 3 alike")
    expect(review.button("Bless it anyway")).to_have_count(0)
    review.press("Sample 2")
    assert home.golden("noisy", "one") == {"n": 100}
    review.press("Bless")
    review.press("Bless it anyway")
    review.says("Blessed")
    assert home.golden("noisy", "one") == {"n": 101}
    review.press("2 of 3 alike")
    review.press("Allow ±1%")
    review.counts("1 passed of 1")


def test_markup_in_outputs_ids_and_paths_stays_text(show, lab_tab):
    review = show(f"m = {MARKUP!r}\nchanged(m, {{m: {{m: 'a'}}}}, {{m: {{m: m}}}})")
    expect(review.case).to_have_text(MARKUP)
    expect(review.root.locator(".vn-node .vn-new")).to_have_text(MARKUP)
    review.press("Differences")
    review.shows("<img src=x")
    expect(lab_tab.cell(1).locator(".vn-static")).to_contain_text(MARKUP)
    expect(lab_tab.cell(1).locator(".jp-OutputArea :is(img, script)")).to_have_count(0)
    assert lab_tab.page.evaluate("window.hit") is None


def test_an_edit_keeps_its_draft_and_its_letters(show, home):
    old = {"note": "Dear Sir", "n": 1, "same": "x"}
    review = show(
        f"changed('edit', dict.fromkeys('pq', {old}), {{'p': {old | {'note': 'Yo', 'n': 2}}, 'q': {old}}})"
    )
    keyboard, box = review.root.page.keyboard, review.root.get_by_label("The golden's new value")
    review.select("p")
    review.keys("e")
    expect(box).to_have_value("Dear Sir")
    review.press("Use the output")
    expect(box).to_have_value("Yo")
    review.press("Use the golden")
    box.press("End")
    keyboard.type(",\nabu")
    review.root.get_by_label("Read as JSON").focus()
    keyboard.type("bau")
    keyboard.press("Escape")
    keyboard.type("b")
    review.select("q")
    review.select("p")
    expect(review.field("note")).to_contain_text("draft")
    review.press("Edit")
    expect(box).to_have_value("Dear Sir,\nabubau")
    assert home.golden("edit", "p") == old

    keyboard.press("Control+Enter")
    expect(box).to_have_count(0)
    keyboard.type("about a bug", delay=30)
    review.shows("Keys resume")
    review.rest()
    assert home.golden("edit", "p") == old | {"note": "Dear Sir,\nabubau"}
    review.keys("u")
    review.says("Undid")
    assert home.golden("edit", "p") == old
    review.keys("U")
    review.says("Redid")
    assert home.golden("edit", "p")["note"] == "Dear Sir,\nabubau"

    expect(review.field("same").locator(".vn-golden, .vn-new")).to_have_text(['"x"', '"x"'])
    review.press("Edit same")
    box.fill("y")
    review.press("Save")
    expect(review.field("same").locator(".vn-golden")).to_have_text("y")

    review.select("q")
    review.press("Edit golden")
    box.fill(json.dumps(old | {"n": 7}))
    review.press("Save")
    review.counts("2 failed of 2")
    assert home.golden("edit", "q") == old | {"n": 7}


def test_keys_typed_ahead_wait_for_their_case_and_esc_leaves(show, home, lab_tab):
    review = show("changed('ahead', dict.fromkeys('pqrst', 1), dict.fromkeys('pqrst', 2))")
    keyboard = lab_tab.page.keyboard
    review.select("p")
    review.keys("ArrowDown", "ArrowDown", "ArrowUp")
    expect(review.case).to_have_text("q")
    review.keys("/", "t")
    expect(review.rows).to_have_text(["t"])
    review.keys("Escape")
    expect(review.rows).to_have_count(5)
    review.keys("j", "j", "j", "x", "k", "k", "k")
    expect(review.root.locator(".vn-row").nth(3)).to_contain_text("1 kept")
    expect(review.case).to_have_text("p")

    review.rest()
    keyboard.type("bbbbbb")
    review.says("was kept")
    review.rest()
    assert [home.golden("ahead", case) for case in "pqrst"] == [2, 2, 2, 1, 1]

    cells = lab_tab.page.locator(".jp-NotebookPanel .jp-CodeCell")
    review.keys("Escape", "j", "Escape")
    keyboard.press("b")
    expect(cells).to_have_count(3)
    lab_tab.command("notebook:delete-cell")
    assert home.golden("ahead", "t") == 1


def test_a_golden_blessed_in_a_terminal_is_not_overwritten_unseen(show, home, lab_tab):
    review = show("changed('late', {'one': {'n': 1}}, {'one': {'n': 2}})")
    review.select("one")
    review.rest()
    lab_tab.page.mouse.move(0, 0)
    home.write("late.py", "def answer(ctx):\n    return {'n': 3}\n")
    home.write("vibenb.yaml", "tests: [{id: late, function: 'late:answer', cases: [{id: one}]}]")
    home.cli("run", "vibenb.yaml", code=1)
    home.cli("bless", "late/one", code=0)

    review.button("Bless").hover()
    review.shows("changed elsewhere while this case was open")
    review.counts("1 out of date of 1")
    review.press("Bless")
    review.says("nothing was written")
    review.keys("b")
    lab_tab.page.keyboard.type("b b b b b b ", delay=40)  # No stray space answers the question.
    review.says("n: 3 -> 2")
    review.press("Cancel")
    assert home.golden("late", "one") == {"n": 3}
    review.press("Open it")
    review.counts("1 passed of 1")


def test_thinking_is_folded_and_stays_out_of_the_golden(show, home):
    with ModelServer() as server:
        server.respond = lambda request: "<think>Two and two.</think>Four"
        review = show(f"""
            __import__("os").environ.update({server.env})
            keys = dict(model="gpt-4o-mini", prompt="Add.", expect=[dict(type="golden")])
            Suite("thinks", cases=[dict(id="sum", input="2+2")], **keys).run()
        """)
    thinking = review.root.get_by_text("Two and two.")
    expect(thinking).to_be_attached()
    expect(thinking).to_be_hidden()
    review.root.get_by_text("Thinking").click()
    expect(thinking).to_be_visible()
    review.press("Bless")
    review.says("Blessed")
    assert home.golden("thinks", "sum") == "Four"


@pytest.fixture
def resize(lab_tab):
    before = lab_tab.page.viewport_size
    yield lambda width, height: lab_tab.page.set_viewport_size({"width": width, "height": height})
    lab_tab.page.set_viewport_size(before)


def test_it_fits_a_laptop_and_long_texts_open(show, lab_tab, resize):
    review = show("""
        verdict = {"pass": True, "reason": "It is polite.\\n" * 9 + "So it passes."}
        judge = {"type": "llm_judge", "criteria": "Polite", "call": lambda *_: __import__("json").dumps(verdict)}
        cases = [{"id": f"c{n}", "input": "A line of the letter.\\n" * 600 + "The end."} for n in range(30)]
        Suite("fit", function=lambda ctx: "Go away.", cases=cases, expect=[judge]).run()
    """)
    review.press("Show all")
    review.shows("The end.")
    review.press("Show less")
    review.press("Disagree")
    lab_tab.page.keyboard.type("a rebuff\n")
    review.shows("disagrees: a rebuff")
    expect(review.root.locator(".vn-row").first).to_contain_text("judge disputed")
    review.root.get_by_label("Checks").get_by_text("Show all").click()
    review.press("Bless")
    review.says("Blessed")

    notebook = lab_tab.page.locator(".jp-NotebookPanel .jp-WindowedPanel-outer")
    for size in ((1366, 650), (1440, 780)):  # What a browser leaves of 1366x768 and 1440x900.
        resize(*size)
        expect(review.said).to_be_in_viewport(ratio=1)
        notebook.evaluate("pane => { pane.scrollTop = 0 }")
        lab_tab.cell(1).evaluate("cell => cell.scrollIntoView()")
        expect(review.said).to_be_in_viewport(ratio=1)
        expect(review.button(re.compile("Undo"))).to_be_in_viewport(ratio=1)
        assert review.root.bounding_box()["height"] <= notebook.bounding_box()["height"]
