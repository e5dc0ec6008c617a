"""The CPU time that capture adds to a 2 KB call of the openai SDK, and that a replayed call takes, beside vcrpy.

The server runs in another process, so its work is not counted. Each call is a different request. vibenb is timed
over a whole run of one case, with its run file, cache and recording, and vcrpy with its cassette. The time that each
takes with no call at all, such as for reading a suite, is taken off.
"""

import gc
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import openai
import vcr

from tests.support.vendors import TEXT, Vendors
from vibenb import Suite

CALLS, ROUNDS = 100, 9
PROMPT = "Summarise this ticket for the support team. " * 46
client: openai.OpenAI
calls = 0


def work(ctx: object = None) -> str:
    for number in range(calls):
        messages = [{"role": "user", "content": f"{number} {PROMPT}"}]
        assert client.chat.completions.create(model="m", messages=messages).choices[0].message.content == TEXT
    return "done"


def with_vibenb(folder: Path, **options: bool) -> None:
    cases, prices = [{"id": "one", "expected": "done"}], {"m": {"input": 1, "output": 1}}
    assert Suite("calls", folder=folder, function=work, cases=cases, prices=prices).run(**options).passed


def with_vcrpy(folder: Path, mode: str) -> None:
    """It is left to match as it does by default, in order and not by body, which is its fastest way."""
    with vcr.use_cassette(str(folder / "cassette.yaml"), record_mode=mode):
        work()


def serve(pipe: Connection) -> None:
    with Vendors() as server:
        pipe.send(server.url)
        pipe.recv()


def milliseconds(tool: Callable[[Path], object], folder: Path) -> float:
    global calls
    seconds = []
    for calls in (0, CALLS):
        (own := folder / str(calls)).mkdir(parents=True, exist_ok=True)
        gc.collect()
        started = time.process_time()
        tool(own)
        seconds.append(time.process_time() - started)
    return (seconds[1] - seconds[0]) * 1000 / CALLS


def main() -> None:
    global client
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    client = openai.OpenAI(base_url=f"{ours.recv()}/v1", api_key="placeholder")
    tools = {
        "plain": work,
        "vibenb capture": partial(with_vibenb, record=True),
        "vibenb replay": partial(with_vibenb, replay=True),
        "vcrpy record": partial(with_vcrpy, mode="all"),
        "vcrpy replay": partial(with_vcrpy, mode="none"),
    }
    with tempfile.TemporaryDirectory() as folder:
        rounds = [
            {name: milliseconds(tool, Path(folder, str(number))) for name, tool in tools.items()}
            for number in range(ROUNDS)
        ]
    ours.send("stop")
    plain, captured, replayed, recorded, played = (
        statistics.median(each[name] for each in rounds) for name in tools
    )
    print(f"A plain call takes {plain:.2f} ms of CPU.\n\n| ms of CPU | vibenb | vcrpy |\n|---|--:|--:|")
    print(f"| Recording adds | {captured - plain:.2f} | {recorded - plain:.2f} |")
    print(f"| A replayed call | {replayed:.2f} | {played:.2f} |")
    if captured - plain > (recorded - plain) / 2 or replayed > played:
        sys.exit("Capture must add at most half of what vcrpy adds, and replay must be no slower.")


if __name__ == "__main__":
    main()
