"""A real HTTP server on loopback that speaks OpenAI chat, OpenAI Responses, Anthropic and Gemini.

with ModelServer(lambda request: request.input.upper()) as server:
    run(..., env=server.env)
    server.respond = lambda request: Answer(status=429, headers={"Retry-After": "1"})
    assert server.requests[0].system == "Be brief."
"""

import asyncio
import json
import socket
import struct
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

KEY = "sk-canary-4f9a1c7e2b8d6035"


@dataclass
class Answer:
    """What the server does with one request. A plain string stands for `Answer(text)`."""

    text: str | None = ""
    stop: str = "complete"
    """`complete`, `truncated`, `refused`, `blocked`, or a vendor's own word."""
    tool_calls: list = field(default_factory=list)
    """(name, arguments) pairs."""
    usage: tuple | None = (10, 5)
    """(input, output) or (input, output, cached) tokens; None reports no usage."""
    until: Callable[[], object] | None = None
    """Hold the reply until this is true, or for ten seconds. The `delay` comes after that."""
    delay: float = 0
    status: int = 200
    """Any other status sends the vendor's error body, with `text` as its message and `code` as its code."""
    code: str | None = None
    headers: dict = field(default_factory=dict)
    body: bytes | str | dict | list | None = None
    """Sent in place of the vendor's body."""
    cut: bool = False
    """Send half of the body, then close."""
    reset: bool = False
    hang: bool = False


@dataclass
class Seen:
    """One request, in the same shape whichever API it came by."""

    api: str
    """`openai`, `responses`, `anthropic` or `google`."""
    path: str
    headers: dict
    body: dict
    model: str
    system: str | None
    messages: list
    """`role` and `content` of each turn after the system prompt."""
    number: int
    """Its place in `server.requests`."""

    @property
    def input(self):
        """The last turn's text."""
        return self.messages[-1]["content"] if self.messages else ""

    @property
    def key(self):
        headers = self.headers
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        return headers.get("x-api-key") or headers.get("x-goog-api-key") or bearer or None


class ModelServer:
    """Echoes the last turn until `respond` is set. That runs on the event loop, so it must not sleep."""

    def __init__(self, respond=None, *, tls=None):
        self.respond = respond or (lambda request: request.input)
        self.requests = []
        self.key = KEY
        self.in_flight = 0
        self.most_in_flight = 0
        self.connections = set()
        self._tls = tls
        self._failure = None

    @property
    def env(self):
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "OPENAI_API_KEY": self.key,
            "ANTHROPIC_API_KEY": self.key,
            "GOOGLE_API_KEY": self.key,
        }

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.port = listener.getsockname()[1]
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"
        started = threading.Event()
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._serve(listener, started)], daemon=True
        )
        self._thread.start()
        started.wait()
        return self

    def __exit__(self, *exception):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        if self._failure:
            raise self._failure

    async def _serve(self, listener, started):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = await self._loop.create_server(
            lambda: _Connection(self), sock=listener, backlog=2048, ssl=self._tls
        )
        started.set()
        await self._stop.wait()
        self._loop.remove_reader(listener)
        for _ in range(4):  # Connections that were just accepted take a few turns to appear.
            await asyncio.sleep(0)
        server.close()
        for connection in list(self.connections):
            connection.transport.abort()


class _Connection(asyncio.Protocol):
    def __init__(self, server):
        self.server, self.buffer, self.busy = server, bytearray(), False

    def connection_made(self, transport):
        self.transport = transport
        self.server.connections.add(self)

    def connection_lost(self, error):
        self.server.connections.discard(self)
        self._finish()

    def _finish(self):
        self.server.in_flight -= self.busy
        self.busy = False

    def data_received(self, data):
        self.buffer += data
        end = self.buffer.find(b"\r\n\r\n")
        if end < 0:
            return
        first, *lines = self.buffer[:end].decode("latin-1").split("\r\n")
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        size = end + 4 + int(headers.get("content-length", 0))
        if len(self.buffer) < size:
            return
        body, self.buffer = self.buffer[end + 4 : size], self.buffer[size:]
        server = self.server
        self.busy = True
        server.in_flight += 1
        server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            seen = _parse(first.split()[1], headers, json.loads(body or "{}"), len(server.requests))
            server.requests.append(seen)
            answer = server.respond(seen)
            answer = Answer(answer) if isinstance(answer, str) else answer
            message = _message(seen, answer)
        except Exception as error:
            server._failure = error
            self.transport.abort()
            return
        self._hold(answer, message, server._loop.time() + 10)

    def _hold(self, answer, message, deadline):
        loop = self.server._loop
        if answer.until and not answer.until() and loop.time() < deadline:
            loop.call_later(0.005, self._hold, answer, message, deadline)
        elif answer.delay:
            loop.call_later(answer.delay, self._send, answer, message)
        else:
            self._send(answer, message)

    def _send(self, answer, message):
        if answer.hang or self.transport.is_closing():
            return
        self._finish()
        if answer.reset:
            linger = struct.pack("ii", 1, 0)
            self.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            self.transport.abort()
            return
        self.transport.write(message)
        if answer.cut:
            self.transport.close()


def _parse(path, headers, body, number):
    route, model = path.partition("?")[0], body.get("model", "")
    if route.endswith(":generateContent"):
        api, system = "google", body.get("systemInstruction", {}).get("parts")
        model = route.rpartition("/")[2].removesuffix(":generateContent")
        turns = [(turn["role"].replace("model", "assistant"), turn["parts"]) for turn in body["contents"]]
    else:
        api = {"responses": "responses", "messages": "anthropic"}.get(route.rpartition("/")[2], "openai")
        system = body.get("system", body.get("instructions"))
        items = body.get("messages", body.get("input", []))
        turns = [(turn.get("role", "tool"), turn.get("content", "")) for turn in items]
        if turns and turns[0][0] in ("system", "developer"):
            system = turns.pop(0)[1]
    messages = [{"role": role, "content": _text(content)} for role, content in turns]
    return Seen(api, path, headers, body, model, _text(system), messages, number)


def _text(content):
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else content


def _message(seen, answer):
    body = answer.body
    if body is None:
        body = _BODIES[seen.api](seen, answer) if answer.status == 200 else _error(seen.api, answer)
    body = json.dumps(body) if isinstance(body, dict | list) else body
    body = body.encode() if isinstance(body, str) else body
    headers = {"Content-Type": "application/json", "Content-Length": len(body), **answer.headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {answer.status} Status\r\n{head}\r\n".encode() + (
        body[: len(body) // 2] if answer.cut else body
    )


def _error(api, answer):
    message, code = answer.text or f"Error {answer.status}", answer.code
    if api == "anthropic":
        return {
            "type": "error",
            "error": {"type": "error", "message": message, "details": {"error_code": code}},
        }
    if api == "google":
        return {"error": {"code": answer.status, "message": message, "details": [{"reason": code}]}}
    return {"error": {"message": message, "type": "error", "param": None, "code": code}}


def _tokens(answer):
    return (*answer.usage, 0)[:3]


def _chat(seen, answer):
    message = {"role": "assistant", "content": answer.text, "refusal": None}
    if answer.stop == "refused":
        message.update(content=None, refusal=answer.text or "I can't help with that.")
    if answer.tool_calls:
        message["tool_calls"] = [
            {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for name, arguments in answer.tool_calls
        ]
    complete = "tool_calls" if answer.tool_calls else "stop"
    words = {"complete": complete, "truncated": "length", "refused": "stop", "blocked": "content_filter"}
    choice = {"index": 0, "message": message, "finish_reason": words.get(answer.stop, answer.stop)}
    body = {"id": "c", "object": "chat.completion", "created": 1, "model": seen.model, "choices": [choice]}
    if answer.usage:
        sent, made, cached = _tokens(answer)
        body["usage"] = {
            "prompt_tokens": sent,
            "completion_tokens": made,
            "total_tokens": sent + made,
            "prompt_tokens_details": {"cached_tokens": cached},
        }
    return body


def _responses(seen, answer):
    part = {"type": "output_text", "text": answer.text or "", "annotations": []}
    if answer.stop == "refused":
        part = {"type": "refusal", "refusal": answer.text or "I can't help with that."}
    output = [
        {"type": "reasoning", "id": "r", "summary": []},
        {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [part]},
    ]
    output += [
        {"type": "function_call", "call_id": name, "name": name, "arguments": json.dumps(arguments)}
        for name, arguments in answer.tool_calls
    ]
    body = {"id": "r", "object": "response", "model": seen.model, "status": "completed", "output": output}
    body["error"] = None
    if answer.stop not in ("complete", "refused"):
        reason = {"truncated": "max_output_tokens", "blocked": "content_filter"}.get(answer.stop, answer.stop)
        body.update(status="incomplete", incomplete_details={"reason": reason})
    if answer.usage:
        sent, made, cached = _tokens(answer)
        body["usage"] = {
            "input_tokens": sent,
            "output_tokens": made,
            "input_tokens_details": {"cached_tokens": cached},
        }
    return body


def _anthropic(seen, answer):
    content = [{"type": "thinking", "thinking": "Let me think.", "signature": "s"}]
    content += [{"type": "text", "text": answer.text}] if answer.text else []
    content += [
        {"type": "tool_use", "id": name, "name": name, "input": arguments}
        for name, arguments in answer.tool_calls
    ]
    complete = "tool_use" if answer.tool_calls else "end_turn"
    words = {"complete": complete, "truncated": "max_tokens", "refused": "refusal", "blocked": "refusal"}
    body = {"id": "m", "type": "message", "role": "assistant", "model": seen.model, "content": content}
    body["stop_reason"] = words.get(answer.stop, answer.stop)
    if answer.stop == "blocked":
        body["stop_details"] = {"type": "refusal", "category": "cyber", "explanation": "Against policy."}
    if answer.usage:
        sent, made, cached = _tokens(answer)
        body["usage"] = {
            "input_tokens": sent - cached,
            "output_tokens": made,
            "cache_read_input_tokens": cached,
        }
    return body


def _google(seen, answer):
    parts = [{"text": "Let me think.", "thought": True}]
    parts += [{"text": answer.text}] if answer.text else []
    parts += [{"functionCall": {"name": name, "args": arguments}} for name, arguments in answer.tool_calls]
    words = {"complete": "STOP", "truncated": "MAX_TOKENS", "refused": "SAFETY", "blocked": "SAFETY"}
    candidate = {
        "content": {"role": "model", "parts": parts},
        "finishReason": words.get(answer.stop, answer.stop),
    }
    body = {"candidates": [candidate], "modelVersion": seen.model}
    if answer.usage:
        sent, made, cached = _tokens(answer)
        body["usageMetadata"] = {
            "promptTokenCount": sent,
            "candidatesTokenCount": made,
            "cachedContentTokenCount": cached,
        }
    return body


_BODIES = {"openai": _chat, "responses": _responses, "anthropic": _anthropic, "google": _google}
