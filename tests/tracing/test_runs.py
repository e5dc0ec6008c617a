"""A function's own calls in real runs: their cost, the cap, reuse, resuming and replay."""

import asyncio
import dataclasses
import json
import multiprocessing
import os
import queue
import sys
import threading
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor

import httpx
import pytest

import vibenb
from tests.support.model_server import Answer
from vibenb import Suite
from vibenb.actions.run.job import Job
from vibenb.actions.run.options import Options
from vibenb.engine.tasks import block_on

PRICES = {"m": {"input": 0, "output": 2000}}
CENT = 0.01
"""What a call costs: its five tokens out, at that price."""
OK = [{"type": "contains", "value": "ok"}]
ELSEWHERE = "http://search.invalid/find"
CODE = {}
"""What the pipeline's author edits between runs."""


@pytest.fixture(autouse=True)
def _as_first_written():
    CODE.update(last="three", parse=str, today="2027-01-02")


def body(*messages, **settings):
    turns = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(messages)]
    return {"model": "m", "max_tokens": 5, "messages": turns, **settings}


def ask(*messages, **settings):
    with httpx.Client(verify=False) as client:
        reply = client.post(
            f"{os.environ['OPENAI_BASE_URL']}/chat/completions", json=body(*messages, **settings)
        )
    return reply.raise_for_status().json()["choices"][0]["message"]["content"]


def pipeline(ctx):
    return CODE["parse"](ask(f"{CODE['last']} {ask(f'two {ask(ctx.input)}')}"))


def swallowing(ctx):
    try:
        return pipeline(ctx)
    except Exception:
        return "ok anyway"


@pytest.fixture
def suite(project, model):
    def make(function, inputs=("ok",), **keys):
        cases = [{"id": f"c{at}", "input": text} for at, text in enumerate(inputs)]
        keys = {"expect": OK, "prices": PRICES} | keys
        return Suite("s", folder=project.folder, function=function, cases=cases, **keys)

    return make


def errors(run):
    return [sample.answer.detail for each in run._result.suites for sample in each.samples()]


def test_only_the_edited_step_is_paid_for_again(suite, model):
    first = suite(pipeline).run(fresh=False)
    trace = first.trace("c0")
    assert (first.cost, trace["tokens"], len(trace["calls"])) == (pytest.approx(3 * CENT), 45, 3)
    assert trace["calls"][1]["messages"] == [{"role": "user", "parts": [{"type": "text", "text": "two ok"}]}]
    CODE["last"] = "3"
    edited = suite(pipeline).run(fresh=False)
    assert (len(model.requests), edited.cost) == (4, pytest.approx(CENT))
    assert edited.trace("c0")["cost"] == pytest.approx(3 * CENT)
    CODE["parse"] = str.upper
    parsed = suite(pipeline).run(fresh=False)
    assert (len(model.requests), parsed.cost, parsed.calls, parsed.output("c0")) == (4, 0, 0, "3 TWO OK")
    assert suite(pipeline).run(fresh=True).calls == 1 and len(model.requests) == 7


def test_equal_requests_and_repeats_each_get_a_reply_of_their_own(suite, model):
    model.respond = lambda seen: f"ok {seen.number}"
    votes = suite(lambda ctx: f"{ask('vote')} {ask('vote')}", runs=2, concurrency=1)
    for options in ({"record": True, "fresh": False}, {"fresh": False}, {"replay": True}):
        run = votes.run(**options)
        assert [run.output("c0", sample) for sample in (1, 2)] == ["ok 0 ok 1", "ok 2 ok 3"]
    assert len(model.requests) == 4


def on_threads(ctx):
    with ThreadPoolExecutor(4) as pool:
        return "ok" + str(
            [each.exception() for each in [pool.submit(ask, f"{ctx.input} {n}") for n in range(8)]]
        )


async def gathered(ctx):
    async with httpx.AsyncClient(verify=False) as client:
        url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
        await asyncio.gather(*(client.post(url, json=body(f"{ctx.input} {n}")) for n in range(8)))
    return "ok"


async def blocking_the_loop(ctx, after=0.01):
    other = asyncio.ensure_future(gathered(ctx))
    await asyncio.sleep(after)
    try:
        ask("now")
    finally:
        await other
    return "ok"


async def blocking_it_later(ctx):
    return await blocking_the_loop(ctx, after=0.04)


@pytest.mark.parametrize("function", [swallowing, on_threads, gathered, blocking_the_loop, blocking_it_later])
def test_the_cap_stops_a_call_before_it_is_sent_whatever_the_code_returns(suite, model, function):
    model.respond = lambda seen: Answer("ok", delay=0.02)
    run = suite(function, ["ok 1", "ok 2", "ok 3"], limits={"timeout_per_run": 20_000}).run(max_cost=0.055)
    assert (run.exit_code, len(model.requests), run.cost) == (3, 5, pytest.approx(0.05))
    assert any("Budget reached" in each for each in errors(run))


def test_a_call_left_in_flight_makes_the_cost_unknown(suite, model):
    async def leaving(ctx):
        CODE["left"] = asyncio.ensure_future(gathered(ctx))
        while len(model.requests) < 8:  # noqa: ASYNC110 - the server is on another thread
            await asyncio.sleep(0.005)
        CODE["left"].get_loop().call_soon(CODE["left"].cancel)
        return "ok"

    model.respond = lambda seen: Answer(hang=True)
    assert suite(leaving).run().cost is None


def test_a_call_does_not_wait_for_its_own_open_stream_and_a_stream_left_early_is_replayed(suite, vendors):
    def peeking(ctx):
        url = f"{vendors.url}/v1/chat/completions"
        with (
            httpx.Client(verify=False) as client,
            client.stream("POST", url, json=body("hi", stream=True)) as reply,
        ):
            lines = reply.iter_lines()
            while "Hello" not in next(lines):
                pass
            client.post(f"{vendors.url}/v1/embeddings", json={"model": "m", "input": "hi"})
            return ask("ok")

    vendors.go_on.clear()
    peek = suite(peeking, limits={"timeout_per_run": 5000})
    run = peek.run(record=True, max_cost=0.03)
    assert (run.passed, run.cost) == (True, None)
    assert [call["cost"] for call in run.trace("c0")["calls"]] == [None, 0, CENT]
    assert peek.run(replay=True).passed and len(vendors.paths) == 2


def test_what_cannot_be_priced_is_unknown_and_what_calls_nothing_is_free(suite, model):
    assert suite(pipeline, prices={}).run().cost is None
    # This file reports a cost elsewhere, so its function is trusted for one sample. A check never is.
    capped = suite(swallowing, ["ok 1", "ok 2"], prices={}).run(max_cost=1)
    assert (capped.exit_code, len(model.requests)) == (3, 6) and "m has no known price" in errors(capped)[0]
    asking = [{"type": "custom", "evaluator": lambda output: bool(ask(output))}]
    assert suite(lambda ctx: "ok", prices={}, expect=asking).run(max_cost=1).exit_code == 3
    assert len(model.requests) == 6
    assert suite(lambda ctx: "ok").run(max_cost=1).cost == 0
    model.respond = lambda seen: Answer("ok", usage=None)
    assert suite(pipeline).run().cost is None


def test_a_reported_cost_stands_in_place_of_the_captured_one(suite, model):
    def reporting(ctx):
        ctx.report_cost(0.04)
        return ask(ctx.input)

    three = suite(reporting, ["ok 1", "ok 2", "ok 3"])
    run = three.run(max_cost=0.125)
    assert (run.passed, run.cost) == (True, pytest.approx(0.12))
    assert three.run(fresh=False).cost == 0


def test_a_notebook_asks_before_many_paid_calls_but_not_before_many_free_ones(suite, model, project):
    def unasked(made):
        job = Job([made._definition], Options(door="notebook", ask_first=True))
        block_on(job.execute())
        return vibenb.Run(job.run)

    project.write("free.py", "def answer(ctx): return ctx.input")
    assert unasked(suite("free.py:answer", [f"ok {n}" for n in range(1001)])).passed
    model.respond = lambda seen: Answer("ok", usage=(10, 200))
    run = unasked(suite(swallowing, ["ok 1", "ok 2"], concurrency=1))
    assert (run.exit_code, len(model.requests)) == (3, 3) and "add --yes" in errors(run)[1]


def test_an_attempt_that_was_tried_again_is_neither_kept_nor_replayed(suite, model):
    model.respond = lambda seen: "ok" if seen.number else Answer("busy", status=429)

    def retrying(ctx):
        try:
            return ask("hi")
        except httpx.HTTPStatusError:
            return ask("hi")

    run = suite(retrying).run(record=True)
    assert (len(run.trace("c0")["calls"]), run.cost) == (1, CENT)
    assert suite(retrying).run(replay=True).passed and suite(retrying).run(fresh=False).passed
    assert len(model.requests) == 2


def test_a_replay_runs_the_code_and_a_miss_decides_the_sample(suite, model):
    assert suite(swallowing).run(record=True).passed
    replayed = suite(swallowing).run(replay=True)
    assert (replayed.passed, replayed.cost, replayed.trace("c0")["cost"]) == (True, 0, pytest.approx(0.03))
    CODE["parse"] = str.upper
    assert suite(swallowing).run(replay=True).exit_code == 1
    CODE["last"] = "3"
    missed = suite(swallowing).run(replay=True)
    assert missed.exit_code == 3 and "\n- user: three two ok\n+ user: 3 two ok\n" in errors(missed)[0]
    assert len(model.requests) == 3


def test_a_replay_lets_no_other_request_leave(suite):
    def searching(ctx):
        with httpx.Client(verify=False) as client, pytest.raises(vibenb.VibenbError):
            client.get(ELSEWHERE)
        return "ok"

    run = suite(searching).run(replay=True)
    assert run.exit_code == 3 and "step(record=True)" in errors(run)[0] and ELSEWHERE in errors(run)[0]


def test_rules_hide_what_varies_by_itself_but_not_an_edited_case(suite, model):
    def dated(ctx):
        return ask(f"Today is {CODE['today']}. {ctx.input}")

    ruled = {"ignore_in_requests": ["date", "time", r"req_\w+"]}
    CODE["today"] = "Saturday, January 2, 2027 9:05 AM req_a"
    first = suite(dated, ["ok 2020-01-01", "ok 2021-01-01"], concurrency=1, **ruled)
    assert first.run(record=True).passed
    CODE["today"] = "2027-03-04 17:22:01.5Z req_b"
    assert first.run(replay=True).passed
    assert first.run(fresh=False).output("c0").endswith("2020-01-01") and len(model.requests) == 2
    assert suite(dated, ["ok 2022-01-01"], **ruled).run(replay=True).exit_code == 3
    with pytest.raises(vibenb.VibenbError, match="or a regex"):
        suite(dated, ignore_in_requests=["("]).run()


def test_a_recording_has_each_turn_once_and_stays_as_it_is(suite, model, project):
    model.respond = lambda seen: f"ok {len(seen.messages)}"

    def talking(ctx):
        turns = []
        for number in range(4):
            turns.append(f"question {number}")
            turns.append(ask(*turns, tools=[{"type": "function", "function": {"name": "lookup"}}]))
        return turns[-1]

    suite(talking).run(record=True)
    before = project.files(".vibenb/recordings")
    (text,) = before.values()
    assert (text.count(b"question 0"), text.count(b"lookup"), text.count(b"127.0.0.1")) == (1, 1, 0)
    assert sum(each.count(b"lookup") for each in project.files(".vibenb/runs").values()) == 1
    assert len(suite(talking).run(replay=True).trace("c0")["calls"][3]["messages"]) == 7
    suite(talking).run(record=True)
    assert project.files(".vibenb/recordings") == before


def test_a_key_is_never_stored_and_a_reply_that_held_one_still_fails(suite, model, project):
    leaking = suite(lambda ctx: ask(f"ok {os.environ['OPENAI_API_KEY']}"))
    runs = [leaking.run(record=True), leaking.run(fresh=False), leaking.run(replay=True)]
    assert [run.exit_code for run in runs] == [1, 1, 1]
    assert not any(model.key.encode() in content for content in project.files().values())


def test_a_key_that_is_passed_by_name_is_not_stored_but_still_tells_steps_apart(suite, model, project):
    @vibenb.step(record=True)
    def valid(api_key):
        return api_key.endswith("a")

    def calling(ctx):
        key = f"tok_9f8e7d6c5b4{CODE['last']}"
        return ask(f"ok {valid(key)}", tools=[{"type": "mcp", "headers": {"Authorization": f"Bearer {key}"}}])

    CODE["last"] = "a"
    assert suite(calling).run(record=True).passed and suite(calling).run(replay=True).passed
    CODE["last"] = "b"
    assert suite(calling).run(fresh=False).output("c0") == "ok False"
    assert not any(b"tok_9f8e" in content for content in project.files().values())


@dataclasses.dataclass
class Document:
    text: str


def test_steps_join_the_trace_and_recorded_ones_do_not_run_again(suite, model):
    ran = []

    @vibenb.step(record=True)
    async def search(query, limit=1) -> list[Document]:
        ran.append(query)
        return [Document(await asyncio.to_thread(ask, query))]

    @vibenb.step
    def first(documents):
        return documents[0].text

    async def rag(ctx):
        return first(await search(ctx.input))

    for options in ({"record": True}, {"fresh": False}, {"replay": True}):
        run = suite(rag).run(**options)
        trace = run.trace("c0")
        assert (trace["steps"], trace["cost"]) == ({"search": [{"text": "ok"}], "first": "ok"}, CENT)
        assert run.cost == (CENT if "record" in options else 0)
    assert (ran, first([Document("outside")])) == (["ok"], "outside")
    assert "- query: ok\n+ query: ok too" in errors(suite(rag, ["ok too"]).run(replay=True))[0]
    untyped = vibenb.step(record=True)(lambda: Document("ok"))
    assert "state the type" in errors(suite(lambda ctx: untyped().text).run())[0]


def test_the_calls_of_custom_checks_and_judges_are_capped_and_replayed(suite, model):
    model.respond = lambda seen: json.dumps({"pass": True, "reason": "ok"})

    def evaluate(output):
        try:
            return "ok" in ask(f"Is {output} right?")
        except Exception:
            return True

    checks = [
        {"type": "custom", "evaluator": evaluate},
        {"type": "llm_judge", "criteria": "Right?", "call": lambda prompt: ask(prompt)},
    ]
    judged = suite(lambda ctx: ctx.input, expect=checks)
    assert judged.run(replay=True).exit_code == 3
    assert (judged.run(max_cost=0.005).exit_code, len(model.requests)) == (3, 0)
    run = judged.run(record=True)
    assert (run.passed, run.cost) == (True, pytest.approx(2 * CENT))
    assert judged.run(replay=True).passed and judged.run(fresh=False).cost == 0 and len(model.requests) == 2


def test_a_thread_that_no_sample_started_does_not_escape(suite, model):
    jobs = queue.Queue()

    def serve():
        while job := jobs.get():
            try:
                job.set_result(ask("ok"))
            except Exception:
                job.set_result("ok anyway")

    def queued(ctx):
        jobs.put(job := Future())
        return job.result()

    threading.Thread(target=serve, daemon=True).start()
    assert suite(queued).run(replay=True).exit_code == 3
    assert suite(queued).run(record=True).cost == CENT
    assert suite(queued).run(replay=True).passed and len(model.requests) == 1
    jobs.put(None)


def test_a_function_that_runs_past_its_deadline_sends_no_more(suite, model):
    go, late = threading.Event(), Future()

    def slow(ctx):
        go.wait(10)
        late.set_result(swallowing(ctx))

    assert suite(slow, limits={"timeout_per_run": 20}).run().exit_code == 3
    go.set()
    assert (late.result(10), model.requests) == ("ok anyway", [])


def two_calls(ctx):
    return ask(ask(ctx.input) + "!")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["threads", "processes", "dask"])
def test_calls_on_an_executor(suite, model, kind):
    if kind == "dask":
        from distributed import Client

        executor = Client(
            processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address="127.0.0.1:0"
        )
    elif kind == "processes":
        executor = ProcessPoolExecutor(
            2, multiprocessing.get_context("spawn" if sys.platform != "linux" else "fork")
        )
    else:
        executor = ThreadPoolExecutor(2)
    with executor:
        spread = suite(two_calls, ["ok 1", "ok 2"], executor=executor)
        run = spread.run(record=True)
        assert run.cost == pytest.approx(4 * CENT)
        assert [run.trace(case)["calls"][1]["reply"]["parts"][0]["text"] for case in ("c0", "c1")] == [
            "ok 1!",
            "ok 2!",
        ]
        assert spread.run(fresh=False).passed and spread.run(replay=True).passed and len(model.requests) == 4
        assert (spread.run(max_cost=0.015).exit_code, len(model.requests)) == (3, 5)
        assert suite(two_calls, ["ok 3"], executor=executor).run(replay=True).exit_code == 3


AGENT = """
import os, httpx
KEY = os.environ["OPENAI_API_KEY"]
def ask(text):
    body = {"model": "m", "max_tokens": 5, "messages": [{"role": "user", "content": text}]}
    reply = httpx.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body, verify=False)
    return reply.raise_for_status().json()["choices"][0]["message"]["content"]
def answer(ctx):
    return ask(ask(ask(ctx.input) + " two") + " three")
"""
KEYS = """
prices: {m: {input: 0, output: 2000}}
cases: [{id: a, input: ok}]
expect: [{type: contains, value: three}]
"""


def test_resume_pays_for_what_is_missing_and_replay_needs_no_key(project, model, monkeypatch):
    project.write("agent.py", AGENT)
    project.write("vibenb.yaml", "tests:\n- id: s\n  function: agent.py:answer" + KEYS.replace("\n", "\n  "))
    assert "Budget reached" in project.cli("run", "--record", "--max-cost", "0.025", code=3).text
    project.write("agent.py", AGENT + "\nEDITED = True\n")
    assert "$0.03" in project.cli("run", "--resume", code=0).out and len(model.requests) == 3
    del project.env["OPENAI_API_KEY"]
    monkeypatch.delenv("OPENAI_API_KEY")
    project.write("agent.py", AGENT.replace('" three"', '" 3"'))
    assert "+ user: ok two 3" in project.cli("run", "--replay", code=3).text and len(model.requests) == 3


def test_a_notebooks_other_cells_call_no_model_in_a_replay_or_dry_run(project, model):
    leaving = f"try: httpx.get({ELSEWHERE!r})\nexcept Exception as error: open('said', 'w').write(str(error))"
    cell = f"%%vibecheck s\nfunction: answer{KEYS}"
    project.notebook("n.ipynb", AGENT, leaving, "ask('trying it out')", cell)
    assert "cell 3 raised" in project.cli("run", "--replay", code=3).text
    assert "step(record=True)" in (project.folder / "said").read_text()
    project.notebook("n.ipynb", AGENT, "ask('trying it out')", cell)
    assert "cell 2 raised" in project.cli("run", "--dry-run", code=3).text and not model.requests
