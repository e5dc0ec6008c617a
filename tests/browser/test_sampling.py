"""Buttons that make calls, judges and comparisons, in one notebook with a model on loopback."""

import json
import re
import shutil
import textwrap

import pytest
from playwright.sync_api import expect

from tests.support.model_server import KEY, Answer, ModelServer
from tests.support.review import Review

PROMPT = "model: gpt-4o-mini\nprompt: Be brief.\n"


@pytest.fixture(scope="module")
def server():
    with ModelServer() as started:
        yield started


@pytest.fixture(scope="module")
def home(lab_tab, server):
    project = lab_tab.lab.project()
    env = project.write("env.json", json.dumps(server.env))
    setup = f"%load_ext vibenb\nimport asyncio, json, os\nos.environ.update(json.load(open({env.name!r})))"
    lab_tab.open(project.notebook("sampling.ipynb", setup, ""))
    lab_tab.run(0)
    yield project
    lab_tab.close_all()
    lab_tab.lab.stop_kernels()


@pytest.fixture
def show(lab_tab, home, server):
    server.requests.clear()
    shutil.rmtree(home.folder / ".vibenb" / "cache", ignore_errors=True)

    def run(source, **options):
        lab_tab.run(1, textwrap.dedent(source), **options)
        return Review(lab_tab.cell(1))

    return run


def stored(home, folder):
    return [json.loads(content) for content in home.files(f".vibenb/{folder}").values()]


def test_rows_arrive_live_and_a_run_can_be_stopped_and_sampled_again(show, lab_tab):
    show("""
        loop, waits = asyncio.get_running_loop(), [600]
        async def slow(ctx):
            assert asyncio.get_running_loop() is loop
            await asyncio.sleep(waits.pop() if waits and ctx.case_id == "late" else 0)
            return "a"
    """)
    review = show("%%vibecheck live --out kept\nfunction: slow\ncases: [{id: early}, {id: late}]", wait=False)
    expect(review.rows).to_have_text(["early"])
    review.shows("1 of 2 samples")
    review.select("early")
    expect(review.button("Bless")).to_have_count(0)
    review.press("Stop")
    review.counts("1 unreviewed, 1 not run of 2")
    review.press("Sample again")
    review.counts("2 unreviewed of 2")
    expect(lab_tab.cell(1).locator(".vn-static")).to_contain_text("2 unreviewed of 2")
    show("print(kept.counts)")
    expect(lab_tab.cell(1)).to_contain_text("{'unreviewed': 2}")


def test_errors_are_retried_and_interrupt_stops_a_buttons_run(show, server, lab_tab):
    server.respond = lambda request: Answer("No.", status=400) if request.input == "q" else "a"
    review = show(f"%%vibecheck retried\n{PROMPT}cases: [{{id: p, input: p}}, {{id: q, input: q}}]")
    review.counts("1 errored, 1 unreviewed of 2")
    server.respond = lambda request: "a"
    review.press("Retry the errors")
    review.counts("2 unreviewed of 2")
    assert [each.input for each in server.requests[2:]] == ["q"]

    server.respond = lambda request: Answer(hang=True) if request.input == "q" else "a"
    review.press("Sample again")
    review.shows("1 of 2 samples")
    lab_tab.command("notebook:interrupt-kernel")
    review.counts("1 unreviewed, 1 not run of 2")


def test_a_large_run_waits_for_a_click(show, server):
    server.respond = lambda request: "a"
    costly = "prices: {gpt-4o-mini: {input: 9000, output: 9000}}\ncases: [{input: big}]"
    review = show(f"%%vibecheck large\n{PROMPT}{costly}")
    review.shows("It would make 1 call, for about $4")
    assert not server.requests
    review.press("Run anyway")
    review.counts("1 unreviewed of 1")
    review.press("Sample again")
    review.says("It would make 1 call")
    assert len(server.requests) == 1
    server.respond = lambda request: "sampled anew"
    review.press("Run anyway")
    review.shows("sampled anew")
    assert len(server.requests) == 2


def test_suspects_get_more_samples_and_approval_gathers_evidence(show, server, home):
    server.respond = lambda request: "no" if request.number == 0 else "yes"
    body = "runs: auto\nconcurrency: 1\ncases: [{id: p, input: p}, {id: q, input: q}]"
    review = show(f"%%vibecheck auto\n{PROMPT}{body}\nexpect: [{{type: contains, value: 'yes'}}]")
    review.counts("2 passed of 2")
    taken = len(server.requests)
    assert {each.input for each in server.requests[6:]} == {"p"}
    review.press("Approve as baseline")
    review.says(f"It would make {40 - taken} calls")
    review.press("Gather it and approve")
    review.shows("Approved 2 checks")
    assert len(server.requests) == 40
    assert [each["checks"][0]["passes"] for each in stored(home, "baselines/auto")] == [19, 20]
    review.press(re.compile("Undo: Approve"))
    review.says("Undid")
    assert not stored(home, "baselines/auto")


def test_a_judge_is_labelled_in_one_click(show, server, home):
    verdict = json.dumps({"pass": True, "reason": "It is polite."})
    server.respond = lambda request: "Go away." if request.system == "Be brief." else verdict
    body = "cases: [{input: hi}]\nexpect: [{type: llm_judge, criteria: Polite}]"
    review = show(f"%%vibecheck judged\n{PROMPT}{body}")
    review.shows("It is polite.")
    review.press("Disagree")
    review.press("Save")
    review.shows("missed failures 1 of 1")
    review.press("Use as an example")
    review.shows("calibration example")
    assert [(each["passed"], each["example"]) for each in stored(home, "labels/judged")] == [(False, True)]
    review.press("Approve as baseline")
    review.says("Approved 1 check")
    assert len(server.requests) == 2


def test_answers_that_cannot_be_judged_say_why_and_hold_no_key(show, server, home, lab_tab):
    answers = {
        "cut": Answer("{", "truncated"),
        "no": Answer("I won't.", "refused"),
        "key": Answer(KEY, status=400),
    }
    server.respond = lambda request: answers[request.input]
    review = show(
        f"%%vibecheck faults\n{PROMPT}cases: [{', '.join(f'{{id: {c}, input: {c}}}' for c in answers)}]"
    )
    review.shows("Truncated, so not judged (1): cut")
    expect(review.case).to_have_text("cut")
    expect(review.button("Bless")).to_have_count(0)
    review.select("no")
    review.press("Bless")
    review.says("make its refusal the golden")
    review.select("key")
    review.shows("400")
    lab_tab.save()
    assert KEY not in lab_tab.page.content() + (home.folder / "sampling.ipynb").read_text()

    show("def broken(ctx):\n    return 1 / 0")
    show("%%vibecheck raises\nfunction: broken\ncases: [{id: one}]").shows("return 1 / 0")


def test_targets_are_compared_and_any_column_blessed(show, server, home):
    server.respond = lambda request: f"It is {request.model if request.input == 'q' else 'the same'}."
    cases = "cases: [{id: p, input: p}, {id: q, input: q}]"
    review = show(f"%%vibecheck versus --targets gpt-4o-mini,gpt-4o\n{PROMPT}{cases}")
    rows, sides = review.root.locator(".vn-matrix tbody tr"), review.root.get_by_role("article")
    expect(rows).to_have_count(2)
    review.root.get_by_label("Only disagreements (1)").check()
    expect(rows).to_have_count(1)
    expect(sides.first.locator("del")).to_have_text("-mini")
    review.rest()
    sides.last.get_by_role("button", name="Bless").click()
    review.shows("gpt-4o is 100.0 points ahead of gpt-4o-mini")
    assert home.golden("versus", "q") == "It is gpt-4o."
    review.keys("1")
    review.shows("gpt-4o-mini is 100.0 points ahead")
    review.press("Cases")
    review.press("gpt-4o")
    review.counts("1 failed, 1 unreviewed of 2")


def test_a_variant_is_compared_with_the_plain_run_and_codified_with_its_sweep(show, server, home):
    server.respond = lambda request: request.system if request.input != "r" else "steady"
    cases = "cases: [{id: p, input: p}, {id: q, input: q}, {id: r, input: r}]"
    review = show(f"%%vibecheck trial\n{PROMPT}{cases}")
    review.press("Bless 3 new")
    review.counts("3 passed of 3")
    show(f"%%vibecheck trial --variant long\nmodel: gpt-4o-mini\nprompt: Go on.\n{cases}")
    review.press("Compare with the latest run")
    review.shows("points ahead of long")

    show(f"%%vibecheck trial --case p -v prompt=Formal.\n{PROMPT}{cases}")
    review.press("Codify the change")
    review.press("Sweep the other goldens")
    review.says("It would make 2 calls")
    review.press("Sweep")
    review.shows("1 would fail")
    review.root.get_by_label("Note").fill("A formal tone")
    review.press("Save despite failures")
    review.says("Saved the change")
    [change] = stored(home, "changes")
    assert (change["note"], change["variables"]) == ("A formal tone", {"prompt": "Formal."})
    assert change["sweep"] == {"regression": ["q"], "clean": ["r"]}
    review.press(re.compile("Undo: Note a change"))
    review.says("Undid")
    assert not stored(home, "changes")
