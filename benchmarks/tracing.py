"""The CPU time that capture adds to a 2 KB call of the openai SDK, and that a replayed call takes, beside vcrpy.

The server runs in another process, so its work is not counted. Both tools write and read their recording within
the time, and each call of a recording is a different request.
"""

import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec
import openai
import vcr

from tests.support.vendors import TEXT, Vendors
from vibenb.providers.wire.captured.stored import StoredReply
from vibenb.tracing import HttpRequest, Outcome, listening

CALLS, ROUNDS = 50, 15
PROMPT = "Summarise this ticket for the support team. " * 46


class Tape:
    def __init__(self, replies: dict[str, StoredReply] | None = None) -> None:
        self.replies = replies
        self.lines: list[object] = []

    def before(self, request: HttpRequest) -> StoredReply | None:
        return self.replies[request.call.identity()] if self.replies else None

    def after(self, request: HttpRequest, outcome: Outcome) -> None:
        call = request.call
        self.lines.append((call.identity(), outcome.reply, call.messages, call.settings, outcome.reading))


@contextmanager
def capture(file: Path) -> Iterator[None]:
    with listening(tape := Tape()):
        yield
    file.write_bytes(msgspec.json.format(msgspec.json.encode(tape.lines)))


def replay(file: Path) -> AbstractContextManager[None]:
    lines = msgspec.json.decode(file.read_bytes(), type=list[tuple[str, StoredReply, list, dict, dict]])
    return listening(Tape({line[0]: line[1] for line in lines}))


def serve(pipe: Connection) -> None:
    with Vendors() as server:
        pipe.send(server.url)
        pipe.recv()


def milliseconds(client: openai.OpenAI, tool: Callable[[Path], AbstractContextManager], file: Path) -> float:
    started = time.process_time()
    with tool(file):
        for number in range(CALLS):
            messages = [{"role": "user", "content": f"{number} {PROMPT}"}]
            assert (
                client.chat.completions.create(model="m", messages=messages).choices[0].message.content
                == TEXT
            )
    return (time.process_time() - started) * 1000 / CALLS


def main() -> None:
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    client = openai.OpenAI(base_url=f"{ours.recv()}/v1", api_key="placeholder")
    # vcrpy is left to match as it does by default, in order and not by body, which is its fastest way.
    tools = {
        "plain": lambda file: nullcontext(),
        "vibenb capture": capture,
        "vibenb replay": replay,
        "vcrpy record": lambda file: vcr.use_cassette(f"{file}.yaml", record_mode="all"),
        "vcrpy replay": lambda file: vcr.use_cassette(f"{file}.yaml", record_mode="none"),
    }
    with tempfile.TemporaryDirectory() as folder:
        rounds = [
            {name: milliseconds(client, tool, Path(folder, str(number))) for name, tool in tools.items()}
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
