import asyncio
import gzip
import json
import random
import subprocess
import sys
import time
from email.utils import formatdate

import pytest

from tests.support.model_server import Answer, ModelServer
from vibenb.errors import CallError
from vibenb.providers import retries
from vibenb.providers.base import Endpoint, Message, Reply, Request
from vibenb.providers.failures import Failure

MODELS = ["gpt-6-luna", "gpt-5.5-pro", "claude-haiku-5-5", "gemini-3.8-flash"]
MANY = [str(number) for number in range(200)]
FAULTS = {
    "500": Answer(status=500),
    "reset": Answer(reset=True),
    "page": Answer(body="<html><title>Sign in</title></html>"),
    "half a body": Answer("Fine", cut=True),
    "half the JSON": Answer(body='{"choices": [{"mess'),
    "another shape": Answer(body={"ok": True}),
    "empty": Answer(body=""),
    "deep": Answer(body="[" * 100_000),
    "bad gzip": Answer(body="not gzip at all", headers={"Content-Encoding": "gzip"}),
    "error with 200": Answer(body={"error": {"code": 502, "message": "Upstream failed"}}),
}


@pytest.mark.parametrize("model", MODELS)
def test_every_passing_fault_is_retried(model, server, call_all):
    waiting = dict(FAULTS)
    server.respond = lambda request: waiting.pop(request.input, "Fine")
    assert [reply.content for reply in call_all(FAULTS, model)] == ["Fine"] * len(FAULTS)
    assert len(server.requests) == 2 * len(FAULTS)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_is_an_error_after_bounded_attempts(fault, server, call):
    server.respond = lambda request: FAULTS[fault]
    error = call()
    assert (type(error), error.fatal, len(server.requests)) == (CallError, False, retries.ATTEMPTS)
    assert server.url in str(error)
    assert len(str(error)) < 700


def test_a_rate_limit_is_waited_out_without_using_up_the_timeout(server, call, make_pool):
    times = []

    def respond(request):
        times.append(time.monotonic())
        return "Fine" if request.number else Answer(status=429, headers={"Retry-After": "1"})

    server.respond = respond
    assert call(pool=make_pool(timeout=0.9)).content == "Fine"
    assert times[1] >= times[0] + 1


def test_no_case_is_lost_when_three_in_ten_are_rate_limited(server, call_all, make_pool):
    chance, limited = random.Random(1), Answer(status=429, headers={"Retry-After": "0.001"})
    server.respond = lambda request: limited if chance.random() < 0.3 else request.input
    inputs = [str(number) for number in range(2000)]
    assert [reply.content for reply in call_all(inputs, pool=make_pool(concurrency=50))] == inputs


@pytest.mark.parametrize(
    ("headers", "details", "delay"),
    [
        ({"retry-after-ms": "1500", "retry-after": "2"}, [], 1.5),
        ({}, [{"@type": "google.rpc.RetryInfo", "retryDelay": "36s"}], 36),
        ({"retry-after": "nan"}, [], None),
        ({"retry-after": "soon"}, None, None),
    ],
)
def test_the_delay_is_read_wherever_the_server_puts_it(headers, details, delay):
    access = type("Access", (), {"base": "here"})
    assert Failure(429, headers, "", [{"error": {"details": details}}]).error(access).delay == delay


def gemini_quota(period):
    violations = [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}]
    details = [{"violations": violations}, {"retryDelay": "0.01s"}]
    return {"error": {"code": 429, "message": "Quota", "status": "RESOURCE_EXHAUSTED", "details": details}}


def test_a_quota_for_the_minute_is_waited_for(server, call):
    server.respond = lambda request: (
        "Fine" if request.number else Answer(status=429, body=gemini_quota("Minute"))
    )
    assert call("gemini-3.8-flash").content == "Fine"


def test_a_request_that_is_too_large_fails_alone_and_at_once(server, call):
    said = "Request too large for gpt-6-luna on tokens per min (TPM): Limit 30000, Requested 45000."
    server.respond = lambda request: Answer(said, status=429, code="rate_limit_exceeded")
    error = call()
    assert "Shorten the input" in str(error) and not error.fatal and len(server.requests) == 1


def test_openais_requests_per_day_are_not_retried(server, call):
    said = "Rate limit reached for gpt-6-luna on requests per day (RPD): Limit 200, Used 200, Requested 1."
    server.respond = lambda request: Answer(said, status=429, code="rate_limit_exceeded")
    error = call()
    assert "Today's quota" in str(error) and error.fatal and len(server.requests) == 1


def test_a_wait_of_an_hour_is_not_sat_through(server, call):
    later = formatdate(time.time() + 3600, usegmt=True)
    server.respond = lambda request: Answer(status=429, headers={"Retry-After": later})
    assert "asked to wait 3" in str(call())
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("model", "answer", "advice"),
    [
        ("gpt-6-luna", Answer(status=401), "OPENAI_API_KEY"),
        ("gpt-6-luna", Answer(status=401, body={"error": "Unauthorized"}), "OPENAI_API_KEY"),
        ("gpt-6-luna", Answer(status=429, code="insufficient_quota"), "Add credit"),
        ("gpt-6-luna", Answer(body={"error": {"code": 402, "message": "No credit"}}), "Add credit"),
        ("claude-haiku-5-5", Answer(status=401), "ANTHROPIC_API_KEY"),
        ("claude-haiku-5-5", Answer(status=429, code="enforced_spend_limit_reached"), "Add credit"),
        ("claude-haiku-5-5", Answer("Your credit balance is too low", status=400), "Add credit"),
        ("gemini-3.8-flash", Answer(status=400, code="API_KEY_INVALID"), "GOOGLE_API_KEY"),
        ("gemini-3.8-flash", Answer(status=429, body=gemini_quota("Day")), "Today's quota"),
        ("gpt-6-luna", Answer(status=429, body=[gemini_quota("Day")]), "Today's quota"),
    ],
)
def test_a_bad_key_or_spent_quota_stops_all_calls(model, answer, advice, server, call_all, make_pool):
    server.respond = lambda request: answer if request.number else "Fine"
    first, *errors = call_all(MANY, model, pool=make_pool(concurrency=1))
    assert first.content == "Fine"
    assert all(error.fatal and advice in str(error) for error in errors)
    assert len(server.requests) == 2


def test_a_fatal_error_ends_waiting_retries(server, call_all):
    answers = {
        "wait": Answer(status=429, headers={"Retry-After": "150"}),
        "stop": Answer(status=401, until=lambda: len(server.requests) == 2, delay=0.05),
    }
    server.respond = lambda request: answers[request.input]
    assert [error.fatal for error in call_all(answers)] == [True, True]
    assert len(server.requests) == 2


def test_a_server_that_is_not_there_stops_the_run(call_all):
    with ModelServer() as gone:
        pass
    errors = call_all(MANY, endpoint=Endpoint("openai", gone.url))
    assert all(error.fatal and f"Cannot reach {gone.url}" in str(error) for error in errors)


def test_an_outage_is_not_retried_for_every_case(server, call_all):
    server.respond = lambda request: Answer(status=503)
    errors = call_all(MANY)
    assert len({request.input for request in server.requests}) < 30
    assert "Not sent" in str(errors[-1])
    assert "HTTP 503" in str(errors[-1])


def test_cases_that_always_fail_do_not_stop_the_others(server, call_all):
    server.respond = lambda request: Answer(status=500) if int(request.input) % 3 == 0 else "Fine"
    replies = call_all(["0"] * 30 + MANY)[30:]
    assert [isinstance(reply, Reply) for reply in replies] == [int(text) % 3 > 0 for text in MANY]


@pytest.mark.parametrize("cancel", [False, True])
def test_a_timeout_or_a_cancellation_closes_the_connection(cancel, server, make_pool):
    server.respond = lambda request: Answer(hang=True)
    pool = make_pool(timeout=None if cancel else 0.3)

    async def until(condition):
        async with asyncio.timeout(10):
            while not condition():  # noqa: ASYNC110
                await asyncio.sleep(0.005)

    async def run():
        task = asyncio.create_task(pool.complete(Endpoint("openai"), Request("m", (Message("user", "Hi"),))))
        await until(lambda: server.requests)
        if cancel:
            task.cancel()
        (error,) = await asyncio.gather(task, return_exceptions=True)
        await until(lambda: not server.connections)
        await pool.aclose()
        return error

    error = asyncio.run(run())
    assert isinstance(error, asyncio.CancelledError) if cancel else "within 0.3 s" in str(error)
    assert len(server.requests) == 1


def test_calls_in_flight_reach_the_concurrency_and_no_more(server, call_all, make_pool):
    server.respond = lambda request: Answer("Fine", until=lambda: server.most_in_flight >= 120, delay=0.1)
    call_all(MANY, pool=make_pool(concurrency=120))
    assert server.most_in_flight == 120


@pytest.mark.parametrize("compressed", [False, True])
def test_an_oversized_reply_is_refused(compressed, server, call, monkeypatch):
    monkeypatch.setattr("vibenb.providers.connection.MAX_REPLY_BYTES", 2**20)
    body = b" " * 2**22
    answer = (
        Answer(body=gzip.compress(body), headers={"Content-Encoding": "gzip"})
        if compressed
        else Answer(body=body)
    )
    server.respond = lambda request: answer
    assert "over the limit of 1 MiB" in str(call())
    assert len(server.requests) == 1


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("text", ['{"items": [{"sku": "A', ""])
def test_a_truncated_reply_names_the_limit_and_keeps_its_usage(model, text, server, call):
    server.respond = lambda request: Answer(text, stop="truncated", usage=(10, 512))
    reply = call(model, max_tokens=512)
    assert (reply.content, reply.stop, reply.usage.output_tokens) == (text, "truncated", 512)
    assert "512 output tokens" in reply.detail


@pytest.mark.parametrize("model", MODELS)
def test_missing_usage_is_unknown_and_broken_unicode_can_be_stored(model, server, call):
    server.respond = lambda request: Answer("Half \ud83d", usage=None)
    reply = call(model)
    assert reply == Reply("Half \\ud83d", thinking=reply.thinking, served_model=model)


def test_a_filtered_prompt_is_blocked_and_not_an_error(server, call):
    server.respond = lambda request: Answer("Filtered", status=400, code="content_filter")
    assert call().stop == "blocked"


@pytest.mark.parametrize("padding", [0, *range(470, 560, 15)])
def test_an_echoed_key_is_masked_wherever_the_message_is_cut(padding, server, call):
    server.respond = lambda request: Answer("x" * padding + request.key * 3, status=400)
    error = call()
    assert server.key[:5] not in str(error)
    assert error.__context__ is None


def test_the_process_exits_cleanly_with_calls_and_a_sync_plugin_still_running(server, tmp_path):
    server.respond = lambda request: Answer(hang=request.number % 2, delay=0.01)
    (tmp_path / "slow.py").write_text("import time\ndef run(request): time.sleep(600)")
    script = f"""
import asyncio, pathlib, sys, slow
from vibenb.providers.base import *
from vibenb.providers.pool import Pool
from vibenb.providers.prices import Prices
pool = Pool({server.env}, pathlib.Path(), lambda name: slow, 50, 0.2)
request = Request("m", (Message("user", "Hi"),))
pool.check(Endpoint("openai"), request)
Prices({{"m": (1, 2)}}).cost(Endpoint("openai"), "m", Usage(1, 1))
print(sorted({{"httpx", "genai_prices"}} & set(sys.modules)))
async def main():
    calls = [asyncio.create_task(pool.complete(Endpoint("openai"), request)) for _ in range(20)]
    print(await asyncio.gather(pool.complete(Endpoint("slow.py"), request), return_exceptions=True))
    await asyncio.gather(*calls, return_exceptions=True)
asyncio.run(main())
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("[]\n[CallError('No reply from m within 0.2 s.")


@pytest.mark.skipif(sys.platform != "linux", reason="multiprocessing forks only on Linux")
def test_a_process_forked_after_a_call_is_refused_and_does_not_hang(server):
    script = f"""
import asyncio, os, pathlib
from vibenb.providers.base import *
from vibenb.providers.pool import Pool
async def ask(text):
    pool = Pool({server.env}, pathlib.Path(), None, 1, 10)
    await pool.complete(Endpoint("openai"), Request("m", (Message("user", text),)))
    await pool.aclose()
import sys
os.wait() if os.fork() else sys.exit(asyncio.run(ask("early child")))
asyncio.run(ask("parent"))
os.wait() if os.fork() else asyncio.run(ask("child"))
"""
    done = subprocess.run([sys.executable, "-Wignore", "-c", script], capture_output=True, timeout=60)
    assert [request.input for request in server.requests] == ["early child", "parent"]
    assert b'Start it with multiprocessing.get_context("spawn")' in done.stderr


@pytest.mark.parametrize("model", ["claude-haiku-5-5", "gemini-3.8-flash"])
def test_thinking_that_is_sent_apart_is_kept_apart(model, call):
    reply = call(model)
    assert (reply.thinking, reply.content) == ("Let me think.", "Hi")


def test_tool_arguments_that_repeat_a_key_stay_text(server, call):
    arguments = '{"total":999,"total":2}'
    message = {"tool_calls": [{"function": {"name": "pay", "arguments": arguments}}]}
    server.respond = lambda request: Answer(body={"choices": [{"message": message}]})
    assert call().tool_calls[0].arguments == arguments


@pytest.mark.parametrize("compressed", [False, True])
def test_a_reply_of_many_chunks_arrives_whole(compressed, server, call):
    text = "".join(map(str, range(200_000)))
    body = json.dumps({"choices": [{"message": {"content": text}}]}).encode()
    headers = {"Content-Encoding": "gzip"} if compressed else {}
    server.respond = lambda request: Answer(body=gzip.compress(body) if compressed else body, headers=headers)
    assert call().content == text
