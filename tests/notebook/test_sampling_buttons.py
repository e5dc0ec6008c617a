"""`runs: auto` and the buttons that make calls, in one real kernel, asked as the widget's page asks."""

import itertools
import json
import time
from collections import Counter

import pytest

from tests.support.kernel import Kernel
from tests.support.model_server import Answer, ModelServer

YES = "model: gpt-4o-mini\nprompt: Be brief.\nexpect: [{type: contains, value: 'yes'}]\n"
COSTLY = "prices: {gpt-4o-mini: {input: 0, output: 10000}}\nmax_tokens: 15\nconcurrency: 1\n"
"""15 cents a call."""


@pytest.fixture(scope="module")
def server():
    with ModelServer() as started:
        yield started


@pytest.fixture(scope="module")
def kernel(server, tmp_path_factory, _no_vendor):
    env = {"IPYTHONDIR": str(tmp_path_factory.mktemp("ipython"))}
    with Kernel(tmp_path_factory.mktemp("home"), server.env | env) as started:
        started.run("%load_ext vibenb\nimport vibenb")
        yield started


class Widget:
    def __init__(self, kernel, server, source, status="ok"):
        self._kernel, self._server = kernel, server
        server.requests.clear()
        shown = [message["content"].get("data", {}) for message in kernel.run(source, status).messages]
        view = "application/vnd.jupyter.widget-view+json"
        self._id = next(data[view]["model_id"] for data in shown if view in data)

    def ask(self, name, **fields):
        return self._kernel.ask(self._id, {"ask": name, **fields})["result"]

    def press(self, name, **fields):
        self._server.requests.clear()
        assert "question" not in self.ask(name, **fields)
        return self.settled()

    def settled(self):
        deadline = time.monotonic() + 60
        while (view := self.ask("view"))["progress"]:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return view


def cases(name, size):
    return f"cases: {json.dumps([{'id': f'c{n}', 'input': f'{name}{n}'} for n in range(size)])}\n"


def buttons(view):
    return {command["ask"] for command in view["commands"]}


def asked(server):
    return Counter(request.input for request in server.requests)


def test_noise_ends_green_and_a_broken_case_red_with_no_click(kernel, server):
    server.respond = lambda request: "no" if request.input == "a0" and asked(server)["a0"] <= 1 else "yes"
    widget = Widget(kernel, server, f"%%vibecheck auto\n{YES}runs: auto\nconcurrency: 1\n{cases('a', 5)}")
    summary = widget.settled()["summary"]
    assert (summary["status"], summary["tally"]) == ("passed", "5 passed of 5")
    assert asked(server) == {"a0": 6, "a1": 3, "a2": 3, "a3": 3, "a4": 3}

    server.respond = lambda request: "yes"
    widget.press("approve", confirmed=True)
    server.respond = lambda request: "no" if request.input == "a1" else "yes"
    view = widget.press("again")
    assert view["summary"]["tally"] == "4 passed, 1 regressed of 5"
    assert "1 worse than the baseline" in view["summary"]["facts"]
    assert "more" not in buttons(view)

    rerun = Widget(kernel, server, f"%%vibecheck auto\n{YES}runs: auto\n{cases('a', 5)}")
    assert rerun.settled()["summary"]["tally"] == "4 passed, 1 regressed of 5"
    assert server.requests == []


def test_suite_run_follows_up_in_a_notebook(kernel):
    printed = kernel.run("""
        def flaky(ctx):
            return "no" if ctx.case_id == "broken" or ctx.repeat == 0 else "yes"
        cases, expect = [{"id": "noisy"}, {"id": "broken"}], [{"type": "contains", "value": "yes"}]
        run = vibenb.Suite("flaky", function=flaky, runs="auto", cases=cases, expect=expect).run()
        print(sorted(run.counts.items()))
    """).printed
    assert printed == "[('failed', 1), ('passed', 1)]\n"


def test_following_up_stops_at_the_limit_and_a_click_goes_on_with_new_samples(kernel, server):
    """The first round leaves too little of the dollar for another call."""
    server.respond = lambda request: Answer("yes", usage=(0, 15))
    widget = Widget(kernel, server, f"%%vibecheck costly\n{YES}runs: auto\n{COSTLY}{cases('b', 2)}")
    widget.press("approve", confirmed=True)

    verdicts = {"b0": itertools.repeat("yes"), "b1": itertools.chain(["yes"], itertools.repeat("no"))}
    server.respond = lambda request: Answer(next(verdicts[request.input]), usage=(0, 15))
    view = widget.press("again")
    assert len(server.requests) == 6
    assert view["summary"]["tally"] == "1 passed, 1 unsettled of 2"
    assert "1 not yet compared with the baseline" in view["summary"]["facts"]
    assert "retry" not in buttons(view)

    assert "up to 47 calls, for about $7.05" in widget.ask("more")["question"]
    view = widget.press("more", confirmed=True)
    assert asked(server) == {"b1": 3}
    assert view["summary"]["tally"] == "1 passed, 1 regressed of 2"
    widget.press("again")
    assert len(server.requests) == 6


def test_agreeing_to_a_large_run_does_not_lift_the_limit_on_following_up(kernel, server):
    source = f"%%vibecheck large\n{YES}runs: auto\n{COSTLY}{cases('l', 4)}"
    widget = Widget(kernel, server, source, status="error")
    server.respond = lambda request: Answer(
        "no" if asked(server)[request.input] < 2 else "yes", usage=(0, 15)
    )
    assert "more" in buttons(widget.press("anyway"))
    assert len(server.requests) == 12 + 6


def test_a_retry_pays_only_for_what_errored(kernel, server):
    faults = {"r1": Answer("Bad request.", status=400), "r2": Answer("ye", "truncated")}
    server.respond = lambda request: faults.get(request.input, "yes")
    widget = Widget(kernel, server, f"%%vibecheck retried --fresh\n{YES}{cases('r', 4)}")
    view = widget.settled()
    assert (view["summary"]["tally"], "retry" in buttons(view)) == ("2 passed, 2 errored of 4", True)
    server.respond = lambda request: "yes"
    view = widget.press("retry")
    assert asked(server) == {"r1": 1, "r2": 1}
    assert (view["summary"]["tally"], "retry" in buttons(view)) == ("4 passed of 4", False)


def test_a_retry_asks_a_judge_again_whose_reply_was_unusable(kernel, server):
    def respond(verdict_on_second):
        def reply(request):
            if request.system == "Be brief.":
                return f"answer {request.input}"
            return verdict_on_second if "answer j1" in request.input else '{"pass": true, "reason": "Fine."}'

        server.respond = reply

    respond("Hmm.")
    judged = "model: gpt-4o-mini\nprompt: Be brief.\nexpect: [{type: llm_judge, criteria: Polite}]\n"
    widget = Widget(kernel, server, f"%%vibecheck judged\n{judged}{cases('j', 2)}")
    assert widget.settled()["summary"]["tally"] == "1 passed, 1 errored of 2"
    respond('{"pass": true, "reason": "Fine."}')
    assert widget.press("retry")["summary"]["tally"] == "2 passed of 2"
    assert len(server.requests) == 1


@pytest.mark.parametrize("door", ["%%vibecheck stopped\nfunction: slow\n{cases}", "stopped.run()"])
def test_interrupt_stops_a_run_that_a_button_started(kernel, server, door):
    kernel.run("""
        import asyncio
        waits = []
        async def slow(ctx):
            await asyncio.sleep(waits[0] if waits and ctx.case_id == "c1" else 0)
            return "a"
        stopped = vibenb.Suite("stopped", function=slow, cases=[{"id": "c0"}, {"id": "c1"}])
    """)
    widget = Widget(kernel, server, door.format(cases=cases("s", 2)))
    kernel.run("waits.append(600)")
    widget.ask("again")
    while widget.ask("view")["progress"]["done"] < 1:
        time.sleep(0.05)
    kernel.run("print('A cell in between takes the signal for a while.')")
    time.sleep(0.3)
    kernel.interrupt()
    time.sleep(0.3)
    assert widget.settled()["summary"]["tally"] == "1 unreviewed, 1 not run of 2"
    kernel.interrupt()
    time.sleep(0.1)
    kernel.run("assert waits")
