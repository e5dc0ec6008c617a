"""What holds for every HTTP client: streams, holding, refusing, and whose call it is."""

import asyncio
import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import Future, ThreadPoolExecutor

import aiohttp
import httpx
import httpx2
import pytest
import requests
import urllib3

from tests.support.vendors import TEXT, Player, Recorder, Vendors
from vibenb.errors import CallError
from vibenb.providers.base import Endpoint, Message, Request
from vibenb.providers.wire.openai import OpenAI
from vibenb.tracing import HttpRequest, Refusal, listening, placeholder_keys

PATH = "/v1/chat/completions"


def body(text="Hi", **more):
    return {"model": "m", "messages": [{"role": "user", "content": text}], **more}


def ask(url, text="Hi"):
    return requests.post(url + PATH, json=body(text)).json()["choices"][0]["message"]["content"]


def texts(listener):
    return [request.call.messages[0]["parts"][0]["text"] for request in listener.requests]


# Each of these gives the lines of a reply to `take`, until that returns true.


def by_httpx(url, sent, take):
    with httpx.Client() as client, client.stream("POST", url, json=sent) as response:
        any(map(take, response.iter_lines()))


def by_httpx2_async(url, sent, take):
    async def read():
        async with httpx2.AsyncClient() as client, client.stream("POST", url, json=sent) as response:
            async for line in response.aiter_lines():
                if take(line):
                    break

    asyncio.run(read())


def by_aiohttp(url, sent, take):
    async def read():
        async with aiohttp.ClientSession() as session, session.post(url, json=sent) as response:
            async for line in response.content:
                if take(line.decode()):
                    break

    asyncio.run(read())


def by_requests(url, sent, take):
    with requests.post(url, json=sent, stream=True) as response:
        any(take(line.decode()) for line in response.iter_lines())


def by_urllib(url, sent, take):
    with urllib.request.urlopen(url, json.dumps(sent).encode()) as response:
        any(take(line.decode()) for line in response)


every_client = pytest.mark.parametrize(
    "client", [by_httpx, by_httpx2_async, by_aiohttp, by_requests, by_urllib]
)


@every_client
@pytest.mark.parametrize("stream", [False, True])
def test_a_reply_reaches_the_code_as_it_arrives(client, stream, vendors):
    vendors.go_on.clear()
    with listening(recorder := Recorder()):
        client(vendors.url + PATH, body(stream=stream), lambda line: vendors.go_on.set())
    assert not vendors.waited_in_vain
    assert [(each.ending, each.reading.text) for each in recorder.outcomes] == [("complete", TEXT)]
    lines = []
    with listening(Player(recorder)):
        client(vendors.url + PATH, body(stream=stream), lines.append)
    assert "wörld" in "".join(lines) and len(vendors.paths) == 1


@every_client
def test_an_abandoned_stream_replays_only_as_far_as_it_was_read(client, vendors):
    vendors.go_on.clear()
    with listening(recorder := Recorder()):
        client(vendors.url + PATH, body(stream=True), lambda line: "Hello" in line)
        (outcome,) = recorder.outcomes
    assert (outcome.ending, outcome.reading.text, outcome.reading.usage) == ("abandoned", "Hello", None)
    with listening(player := Player(recorder)):
        client(vendors.url + PATH, body(stream=True), lambda line: "Hello" in line)
        assert not player.outcomes
        with pytest.raises(CallError, match="Record it again"):
            client(vendors.url + PATH, body(stream=True), lambda line: False)
    assert [each.ending for each in player.outcomes] == ["exhausted"]


@every_client
@pytest.mark.parametrize("fault", ["reset", "early end"])
def test_a_stream_that_stops_short_is_broken(client, fault, vendors):
    vendors.fault = fault
    vendors.go_on.clear()
    with listening(recorder := Recorder()), contextlib.suppress(Exception):
        client(vendors.url + PATH, body(stream=True), lambda line: "Hello" in line and vendors.go_on.set())
    (outcome,) = recorder.outcomes
    assert (outcome.ending, outcome.reading.text, outcome.reading.usage) == ("broken", "Hello", None)
    assert outcome.reply.partial


@every_client
def test_a_call_that_finds_no_server_is_unsent(client):
    with socket.socket() as closed, listening(recorder := Recorder()), contextlib.suppress(Exception):
        closed.bind(("127.0.0.1", 0))
        client(f"http://127.0.0.1:{closed.getsockname()[1]}{PATH}", body(), print)
    assert [(each.ending, each.reply) for each in recorder.outcomes] == [("unsent", None)]


@every_client
def test_another_request_is_refused_by_a_name_that_holds_no_key(client, vendors):
    url = f"{vendors.url}/bot1234567890:AAbbCCddEE/messages?token=abc"
    with listening(refuser := Recorder(Refusal("Offline"))), pytest.raises(CallError, match="Offline"):
        client(url.replace("//", "//me:secret@"), {"text": "Hi"}, print)
    assert [(str(each), each.call) for each in refuser.requests] == [
        (f"POST {vendors.url}/***/messages", None)
    ]
    assert not vendors.paths


@every_client
@pytest.mark.parametrize("decision", [None, Refusal("No")])
def test_a_held_call_is_not_sent_until_it_is_let_go(client, decision, vendors):
    held, sent_early = Future(), []
    timer = threading.Timer(0.1, lambda: (sent_early.extend(vendors.paths), held.set_result(decision)))
    timer.start()
    with listening(recorder := Recorder(held)):
        try:
            client(vendors.url + PATH, body(), len)
        except urllib.error.HTTPError as refused:
            refused.close()
    assert not sent_early
    assert len(vendors.paths) == len(recorder.outcomes) == (decision is None)


@pytest.mark.parametrize("let_go", [False, True])
def test_a_caller_that_gives_up_while_held_leaves_nothing_set_aside(let_go, vendors):
    async def give_up():
        async with httpx2.AsyncClient() as client:
            task = asyncio.create_task(client.post(vendors.url + PATH, json=body()))
            while not recorder.requests:  # noqa: ASYNC110
                await asyncio.sleep(0)
            if let_go:
                held.set_result(None)
            task.cancel()
            await asyncio.wait([task])

    with listening(recorder := Recorder(held := Future())):
        asyncio.run(give_up())
    assert [each.ending for each in recorder.outcomes] == ["unsent"] * let_go
    assert (held.cancelled(), vendors.paths) == (not let_go, [])


def test_a_sync_call_in_a_coroutine_names_the_loop_that_it_blocks(vendors):
    async def blocking():
        ask(vendors.url)
        return asyncio.get_running_loop()

    with listening(recorder := Recorder()):
        loop = asyncio.run(blocking())
        ask(vendors.url)
    assert [request.blocked_loop for request in recorder.requests] == [loop, None]


def test_a_stream_left_open_is_reported_when_the_listening_ends(vendors):
    with listening(recorder := Recorder()):
        response = requests.post(vendors.url + PATH, json=body(stream=True), stream=True)
    assert "wörld" in json.dumps(
        [json.loads(x[6:]) for x in response.iter_lines() if b"{" in x], ensure_ascii=False
    )
    assert [each.ending for each in recorder.outcomes] == ["abandoned"]


def test_urllib3_by_itself(vendors):
    with urllib3.PoolManager(headers={"accept-encoding": "gzip"}) as pool, listening(recorder := Recorder()):
        loaded = pool.request("POST", vendors.url + PATH, json=body()).json()
        pool.request("POST", vendors.url + PATH, json=body(), preload_content=False).read(
            decode_content=False
        )
        with listening(Player(recorder)):
            assert pool.request("POST", vendors.url + PATH, json=body()).json() == loaded
    assert [each.reading.text for each in recorder.outcomes] == [TEXT, TEXT]


def test_a_call_through_a_proxy_is_named_by_where_it_goes(vendors):
    with Vendors() as proxy, listening(recorder := Recorder()):
        requests.post(vendors.url + PATH, json=body(), proxies={"http": proxy.url})
    assert proxy.paths == [request.url for request in recorder.requests] == [vendors.url + PATH]
    assert recorder.outcomes[0].reading.text == TEXT


def test_calls_reach_their_own_sample_through_threads_and_a_shared_pool(vendors):
    together = threading.Barrier(8)

    def sample(name):
        with listening(recorder := Recorder()):
            together.wait()
            thread = threading.Thread(target=lambda: shared.submit(ask, vendors.url, name).result())
            thread.start()
            list(shared.map(ask, [vendors.url] * 2, [name] * 2))
            with ThreadPoolExecutor(1) as own:
                own.submit(ask, vendors.url, text=name).result()
            asyncio.run(asyncio.to_thread(ask, vendors.url, name))
            thread.join()
        return texts(recorder), len(recorder.outcomes)

    with ThreadPoolExecutor(3) as shared, ThreadPoolExecutor(8) as samples:
        with listening(fallback := Recorder(), fallback=True):
            assert list(samples.map(sample, "abcdefgh")) == [([name] * 5, 5) for name in "abcdefgh"]
        assert not fallback.requests


def test_a_call_of_no_sample_goes_to_the_fallback_and_none_is_heard_afterwards(vendors):
    def worker(go, text):
        thread = threading.Thread(target=lambda: go.wait() and ask(vendors.url, text))
        thread.start()
        return lambda: (go.set(), thread.join())

    older = worker(threading.Event(), "older than the run")
    with listening(fallback := Recorder(), fallback=True):
        with listening(sample := Recorder()):
            older()
            outliving, late = (worker(threading.Event(), text) for text in ("outlives its sample", "late"))
            with listening(None):
                ask(vendors.url, "left alone")
        outliving()
    late()
    assert (texts(fallback), texts(sample)) == (["older than the run", "outlives its sample"], [])
    assert len(vendors.paths) == 4


def test_our_own_provider_is_not_heard(vendors):
    async def complete():
        async with contextlib.aclosing(OpenAI(Endpoint("openai", f"{vendors.url}/v1"), {})) as provider:
            return await provider.run(Request("m", (Message("user", "Hi"),)))

    with listening(refuser := Recorder(Refusal("No")), fallback=True):
        assert asyncio.run(complete()).content == TEXT
    assert not refuser.requests


def test_an_app_in_the_process_is_no_request_but_its_own_calls_are(vendors):
    transport = httpx.MockTransport(lambda request: httpx.Response(200, text=ask(vendors.url, "inner")))
    with httpx.Client(transport=transport) as client, listening(recorder := Recorder()):
        assert client.post(vendors.url + PATH, json=body("outer")).text == TEXT
    assert texts(recorder) == ["inner"]


def test_no_client_is_imported_and_one_imported_later_is_heard_with_no_key(vendors):
    program = """
import sys
from tests.support.vendors import Recorder
from vibenb.tracing import listening, placeholder_keys
with placeholder_keys(), listening(recorder := Recorder()):
    assert not {"httpx", "httpx2", "aiohttp", "urllib3"} & set(sys.modules)
    import openai
    openai.OpenAI(base_url=sys.argv[1]).embeddings.create(model="m", input="Hi")
print(recorder.outcomes[0].ending)
"""
    done = subprocess.run([sys.executable, "-c", program, vendors.url], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("complete\n", "")


def test_placeholders_fill_only_what_is_missing_and_only_for_a_while(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "")
    monkeypatch.setenv("GEMINI_API_KEY", "mine")
    before = dict(os.environ)
    with placeholder_keys():
        keys = [os.environ.get(f"{name}_API_KEY") for name in ("OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE")]
    assert keys == ["placeholder", "placeholder", "mine", None]
    assert dict(os.environ) == before


@pytest.mark.parametrize(
    ("host", "local"),
    [("localhost:1", True), ("[::1]", True), ("127.0.0.2", True), ("localhost.example", False)],
)
def test_which_hosts_are_this_machine(host, local):
    assert HttpRequest("GET", f"http://{host}/", None).on_this_machine is local
