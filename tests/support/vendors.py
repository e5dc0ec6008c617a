"""One loopback server that speaks each vendor's API, streamed or not, and listeners that keep what they hear.

It says "Hello there, wörld". When it is offered tools and has had no tool's result yet, it also calls `weather`.
"""

import contextlib
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec

from vibenb.providers.wire.captured.framing import AMAZON, SERVER_SENT, Event, write_amazon
from vibenb.providers.wire.captured.stored import StoredReply
from vibenb.tracing import Refusal

PIECES = ["Hello", " there,", " wörld"]
TEXT = "".join(PIECES)
ARGUMENTS = {"city": "Oslo"}
ARGUMENT_PIECES = ['{"ci', 'ty": "Os', 'lo"}']
SERVED = "served-2027"


def chat(tool):
    head = {"id": "c1", "created": 1, "model": SERVED}
    usage = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
    reason = "tool_calls" if tool else "stop"
    call = {
        "id": "t1",
        "type": "function",
        "function": {"name": "weather", "arguments": json.dumps(ARGUMENTS)},
    }
    message = {"role": "assistant", "content": TEXT} | ({"tool_calls": [call]} if tool else {})
    choices = [{"index": 0, "message": message, "finish_reason": reason}]
    deltas = [{"role": "assistant", "content": ""}, *({"content": piece} for piece in PIECES)]
    if tool:
        deltas.append({"tool_calls": [call | {"index": 0, "function": {"name": "weather", "arguments": ""}}]})
        deltas += [
            {"tool_calls": [{"index": 0, "function": {"arguments": each}}]} for each in ARGUMENT_PIECES
        ]
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks += [
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
        {"choices": [], "usage": usage},
    ]
    events = [("", head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    return head | {"object": "chat.completion", "choices": choices, "usage": usage}, [*events, ("", "[DONE]")]


def responses(tool):
    part = {"type": "output_text", "text": TEXT, "annotations": []}
    message = {"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": [part]}
    call = {"type": "function_call", "id": "f1", "call_id": "t1", "name": "weather"}
    head = {"id": "r1", "object": "response", "created_at": 1, "model": SERVED}
    usage = {"input_tokens": 11, "output_tokens": 7, "total_tokens": 18}
    output = [message, *([call | {"arguments": json.dumps(ARGUMENTS)}] if tool else [])]
    body = head | {"status": "completed", "output": output, "usage": usage}
    place = {"item_id": "m1", "output_index": 0, "content_index": 0}
    events = [
        ("created", {"response": head | {"status": "in_progress", "output": []}}),
        ("output_item.added", {"output_index": 0, "item": message | {"content": []}}),
        ("content_part.added", place | {"part": part | {"text": ""}}),
        *(("output_text.delta", place | {"delta": piece, "logprobs": []}) for piece in PIECES),
        ("output_item.done", {"output_index": 0, "item": message}),
        ("completed", {"response": body}),
    ]
    return body, [
        (f"response.{name}", {"type": f"response.{name}", "sequence_number": number} | data)
        for number, (name, data) in enumerate(events)
    ]


def embeddings(tool):
    data = [{"object": "embedding", "index": 0, "embedding": [0.25, -0.5]}]
    return {
        "object": "list",
        "model": SERVED,
        "data": data,
        "usage": {"prompt_tokens": 11, "total_tokens": 11},
    }, []


def anthropic(tool):
    head = {"id": "m1", "type": "message", "role": "assistant", "model": SERVED}
    call = {"type": "tool_use", "id": "t1", "name": "weather", "input": ARGUMENTS}
    reason = "tool_use" if tool else "end_turn"
    blocks = [({"type": "text", "text": ""}, [{"type": "text_delta", "text": piece} for piece in PIECES])]
    if tool:
        deltas = [{"type": "input_json_delta", "partial_json": each} for each in ARGUMENT_PIECES]
        blocks.append((call | {"input": {}}, deltas))
    begun = head | {"content": [], "stop_reason": None, "usage": {"input_tokens": 11, "output_tokens": 1}}
    events = [("message_start", {"message": begun})]
    for index, (block, deltas) in enumerate(blocks):
        events.append(("content_block_start", {"index": index, "content_block": block}))
        events += [("content_block_delta", {"index": index, "delta": delta}) for delta in deltas]
        events.append(("content_block_stop", {"index": index}))
    events += [
        ("message_delta", {"delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}}),
        ("message_stop", {}),
    ]
    content = [{"type": "text", "text": TEXT}, *([call] if tool else [])]
    body = head | {
        "content": content,
        "stop_reason": reason,
        "usage": {"input_tokens": 11, "output_tokens": 7},
    }
    return body, [(name, {"type": name} | data) for name, data in events]


def gemini(tool):
    def reply(parts, last):
        candidate = {"content": {"role": "model", "parts": parts}} | (
            {"finishReason": "STOP"} if last else {}
        )
        usage = {"promptTokenCount": 11} | ({"candidatesTokenCount": 7} if last else {})
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": SERVED}

    calls = [{"functionCall": {"id": "t1", "name": "weather", "args": ARGUMENTS}}] if tool else []
    chunks = [
        *(reply([{"text": each}], False) for each in PIECES[:-1]),
        reply([{"text": PIECES[-1]}, *calls], True),
    ]
    return reply([{"text": TEXT}, *calls], True), [("", chunk) for chunk in chunks]


def converse(tool):
    call = {"toolUseId": "t1", "name": "weather"}
    reason = {"stopReason": "tool_use" if tool else "end_turn"}
    totals = {"usage": {"inputTokens": 11, "outputTokens": 7, "totalTokens": 18}, "metrics": {"latencyMs": 1}}
    events = [("messageStart", {"role": "assistant"})]
    events += [
        ("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": each}, "p": "ab"}) for each in PIECES
    ]
    if tool:
        events.append(("contentBlockStart", {"contentBlockIndex": 1, "start": {"toolUse": call}}))
        deltas = [{"toolUse": {"input": each}} for each in ARGUMENT_PIECES]
        events += [("contentBlockDelta", {"contentBlockIndex": 1, "delta": delta}) for delta in deltas]
    content = [{"text": TEXT}, *([{"toolUse": call | {"input": ARGUMENTS}}] if tool else [])]
    body = {"output": {"message": {"role": "assistant", "content": content}}} | reason | totals
    return body, [*events, ("messageStop", reason), ("metadata", totals)]


_APIS = {
    "completions": chat,
    "/responses": responses,
    "/embeddings": embeddings,
    "/messages": anthropic,
    "enerateContent": gemini,
    "/converse": converse,
}
_RESULTS = (b'"tool_call_id"', b"function_call_output", b"tool_result", b"functionResponse", b"toolResult")


def _frame(name, data):
    text = data if isinstance(data, str) else json.dumps(data)
    return ((f"event: {name}\n" if name else "") + f"data: {text}\n\n").encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.server.paths.append(self.path)
        self._send(200, {"page": 1})

    def do_POST(self):
        server, raw = self.server, self.rfile.read(int(self.headers["content-length"]))
        server.paths.append(self.path)
        if server.status != 200:
            return self._send(
                server.status, {"error": {"message": f"Wrong key: {self.headers['authorization']}"}}
            )
        api = next(api for word, api in _APIS.items() if word in self.path)
        body, events = api(b'"weather"' in raw and not any(word in raw for word in _RESULTS))
        if not (json.loads(raw).get("stream") or "stream" in self.path):
            return self._send(200, body)
        self.send_response(200)
        self.send_header("content-type", AMAZON if api is converse else f"{SERVER_SENT}; charset=utf-8")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for number, event in enumerate(events):
            if number == 2:
                server.waited_in_vain |= not server.go_on.wait(10)
                if server.fault == "reset":
                    self.close_connection = True
                    return None
                if server.fault == "early end":
                    break
            frame = write_amazon(Event(*event)) if api is converse else _frame(*event)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(frame), frame))
        self.wfile.write(b"0\r\n\r\n")
        return None

    def _send(self, status, body):
        content = json.dumps(body).encode()
        self.send_response(status)
        if "gzip" in self.headers.get("accept-encoding", ""):
            content = gzip.compress(content)
            self.send_header("content-encoding", "gzip")
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.send_header("set-cookie", "session=cookie-9f8e7d6c")
        self.end_headers()
        self.wfile.write(content)


class Vendors(ThreadingHTTPServer):
    """A stream pauses after two events until `go_on` is set, and then meets its `fault`, if any."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.paths, self.status, self.fault = [], 200, None
        self.go_on, self.waited_in_vain = threading.Event(), False
        self.go_on.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.go_on.set()
        self.shutdown()
        self.server_close()


class Recorder:
    """Gives each request the same decision, which by default lets it go."""

    def __init__(self, decision=None):
        self.decision, self.requests, self.outcomes, self.recording = decision, [], [], {}

    def before(self, request):
        self.requests.append(request)
        return self.decision

    def after(self, request, outcome):
        self.outcomes.append(outcome)
        self.recording[request.call.identity()] = msgspec.json.encode(outcome.reply)


class Player(Recorder):
    def __init__(self, recorder):
        super().__init__()
        self.stored = recorder.recording

    def before(self, request):
        super().before(request)
        stored = request.call and self.stored.get(request.call.identity())
        return (
            msgspec.json.decode(stored, type=StoredReply) if stored else Refusal(f"Not recorded: {request}")
        )
