"""The suites that `features` times, their functions, and the model that answers them.

Each suite has two editions, of which the second does worse. Run as a program, this serves the model, as `mock` does.
"""

import asyncio
import functools
import json
import os
import random
import re
import zlib
from collections.abc import Callable
from typing import NamedTuple

import vibenb
from benchmarks import mock

MODEL = "gpt-6-luna"
TOOLS = [{"name": "look_up", "description": "Reads a record.", "parameters": {"type": "object"}}]
LABELS = [f"topic-{number}" for number in range(100)]
WORDS = [
    "".join(chance.choice("bdgklmprst") + chance.choice("aeiou") for _ in range(chance.randint(1, 4)))
    for chance in map(random.Random, range(5000))
]


def sentence(chance: random.Random) -> str:
    """A few words are common and most are rare, as in a real text."""
    words = [WORDS[int(len(WORDS) ** chance.random()) - 1] for _ in range(chance.randint(8, 24))]
    if chance.random() < 0.2:
        words.insert(3, str(chance.randrange(2, 900)))
    return f"{' '.join(words).capitalize()}."


def prose(seed: object, sentences: int) -> str:
    chance = random.Random(str(seed))
    return " ".join(sentence(chance) for _ in range(sentences))


class Model(mock.Connection):
    def reply(self, request: bytes) -> bytes:
        """It looks up as many records as the user's last turn names, and as a judge it says yes."""
        messages = json.loads(request)["messages"]
        turn = max(place for place, each in enumerate(messages) if each["role"] == "user")
        asked, seed = messages[turn]["content"], zlib.crc32(messages[-1]["content"].encode())
        if numbers := re.findall(r"<(?:first|claim)_(\d+)>", asked):
            answers = [{"question": int(each), "reason": "the same", "answer": "yes"} for each in numbers]
            said = {"content": json.dumps({"answers": answers})}
        elif (len(messages) - turn) // 2 < int(asked.split()[0]):
            function = {"name": "look_up", "arguments": json.dumps({"record": seed})}
            said = {"tool_calls": [{"id": f"call-{seed}", "type": "function", "function": function}]}
        else:
            said = {"content": prose(seed, 4)}
        choice = {"index": 0, "message": {"role": "assistant", **said}, "finish_reason": "stop"}
        usage = {"prompt_tokens": len(request) // 4, "completion_tokens": 20 + seed % 60}
        return mock.message("200 OK", mock.BODY | {"choices": [choice], "usage": usage})


@functools.cache
def _client():
    import httpx

    return httpx.Client()


@vibenb.step(record=True)
def look_up(record: int, edition: int) -> str:
    return prose((record, edition), 4)


def agent(ctx) -> str:
    """It sends the whole conversation each time. The second edition's tool differs from three quarters on."""
    messages = [{"role": "user", "content": ctx.input}]
    while True:
        body = {"model": MODEL, "messages": messages, "tools": [{"type": "function", "function": TOOLS[0]}]}
        reply = _client().post(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", json=body)
        messages.append(said := reply.json()["choices"][0]["message"])
        if "tool_calls" not in said:
            return said["content"]
        (call,), late = said["tool_calls"], len(messages) >= 1.5 * int(ctx.input.split()[0])
        found = look_up(
            **json.loads(call["function"]["arguments"]), edition=ctx.vars["edition"] if late else 1
        )
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": found})


async def classify(ctx) -> str:
    luck = zlib.crc32(ctx.case_id.encode())
    return ctx.input if luck % 100 >= 10 * ctx.vars["edition"] else LABELS[luck // 100 % 100]


def write(ctx) -> str:
    """Pages of 500 words. The second edition moves a paragraph, and edits, drops or adds a tenth of the sentences."""
    chance, edits = random.Random(ctx.case_id), random.Random(0)
    paragraphs = [[sentence(chance) for _ in range(6)] for _ in range(5 * int(ctx.input))]
    if ctx.vars["edition"] == 2:
        paragraphs.append(paragraphs.pop(1))
        for each in edits.sample(paragraphs, len(paragraphs) * 3 // 5):
            old = each[at := edits.randrange(6)]
            reworded = [old.replace(" ", f" {edits.choice(WORDS)} ", 1)]
            each[at : at + 1] = edits.choice([reworded, reworded, reworded, [], [old, sentence(edits)]])
    return "\n\n".join(map(" ".join, paragraphs))


class Workload(NamedTuple):
    unit: str
    size: int
    cases: Callable[[int], list[dict[str, object]]]
    suite: dict[str, object]
    calls_models: bool = True


def _errands(cases: int, calls: int) -> list[dict[str, object]]:
    return [{"input": f"{calls - 1} records, please. {prose(number, 3)}"} for number in range(cases)]


def _tickets(rows: int) -> list[dict[str, object]]:
    labels = random.Random(0).choices(LABELS, [1 / (rank + 5) for rank in range(100)], k=rows)
    return [{"input": each, "expected": each, "tags": [f"region-{n % 7}"]} for n, each in enumerate(labels)]


def _reports(pages: int) -> list[dict[str, object]]:
    return [{"input": str(pages)}]


def _sourced(pages: int) -> list[dict[str, object]]:
    return [{"input": str(pages), "source": write(vibenb.Context("case-0", pages, {"edition": 1}, 0))}]


def _dialogues(cases: int) -> list[dict[str, object]]:
    def asking(number: int, turn: int) -> dict[str, str]:
        return {"role": "user", "content": f"2 records, please. {prose((number, turn), 2)}"}

    reply = {"role": "assistant"}
    return [{"turns": [asking(n, 1), reply, asking(n, 2), reply, asking(n, 3)]} for n in range(cases)]


_TOOL_CHECKS = [
    {"type": "golden"},
    {"type": "golden", "path": "$trace.tool_calls"},
    {"type": "tool_called", "tool": "look_up"},
]
_AGENT = {"function": f"{__name__}:agent", "expect": _TOOL_CHECKS}
_WRITER = {"function": f"{__name__}:write"}
_MEANING = [
    {"type": "golden", "rules": {"$": {"same_meaning": True}}},
    {"type": "grounded", "context": "{{source}}"},
]
_DIALOGUE = {
    "model": MODEL,
    "api": "chat",
    "prompt": "You answer from the records.",
    "tools": TOOLS,
    "tool_results": {"look_up": {"edition": "{{edition}}", "text": prose(0, 4)}},
    "expect": _TOOL_CHECKS,
}
_GATE = {"pass_rate": 0.85, "macro_f1": 0.8, "recall": dict.fromkeys(LABELS, 0.5)}
WORKLOADS = {
    "trace": Workload("calls in each of 3 traces", 200, functools.partial(_errands, 3), _AGENT),
    "agents": Workload("agents of 4 calls", 1000, functools.partial(_errands, calls=4), _AGENT),
    "metrics": Workload(
        "rows, 100 labels", 100_000, _tickets, {"function": f"{__name__}:classify", "gate": _GATE}, False
    ),
    "answer": Workload("pages", 50, _reports, _WRITER, False),
    "meaning": Workload("pages, by meaning", 50, _sourced, _WRITER | {"meaning": MODEL, "expect": _MEANING}),
    "dialogues": Workload("conversations of 9 calls", 1000, _dialogues, _DIALOGUE),
}

if __name__ == "__main__":
    asyncio.run(mock.serve(Model))
