"""An OpenAI-style server on loopback that does as little as it can. Prints its port, and ends with its stdin.

The path sets its behaviour: /LATENCY_MS/PERCENT_OF_429/v1/chat/completions.
"""

import asyncio
import itertools
import json
import random
import re
import socket
import sys

ANSWER = json.dumps({"number": "INV-2041", "total": 118.5, "currency": "EUR"})
BODY = {
    "id": "chatcmpl-1",
    "object": "chat.completion",
    "created": 1,
    "model": "gpt-6-luna",
    "choices": [{"index": 0, "message": {"role": "assistant", "content": ANSWER}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 40, "completion_tokens": 20, "total_tokens": 60},
}


def message(status: str, body: object, headers: str = "") -> bytes:
    text = json.dumps(body)
    headers += f"Content-Type: application/json\r\nContent-Length: {len(text)}\r\n"
    return f"HTTP/1.1 {status}\r\n{headers}\r\n{text}".encode()


OK = message("200 OK", BODY)
THROTTLED = message("429 Too Many Requests", {"error": {"code": "rate_limit_exceeded"}}, "Retry-After: 1\r\n")
HEAD = re.compile(rb"POST /(\d+)/(\d+)/.*?content-length: *(\d+).*?\r\n\r\n", re.IGNORECASE | re.DOTALL)


class Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.buffer = transport, b""

    def data_received(self, data):
        self.buffer += data
        if (head := HEAD.match(self.buffer)) and len(self.buffer) >= (end := head.end() + int(head[3])):
            reply, self.buffer = self.reply(self.buffer[head.end() : end]), self.buffer[end:]
            if random.randrange(100) < int(head[2]):
                self.transport.write(THROTTLED)
            elif latency := int(head[1]):
                asyncio.get_running_loop().call_later(latency / 1000, self.transport.write, reply)
            else:
                self.transport.write(reply)

    def reply(self, request: bytes) -> bytes:
        return OK


class Varied(Connection):
    """Its token counts differ from reply to reply, as a model's do, so that each call is priced anew."""

    _replies = itertools.cycle(
        [
            message(
                "200 OK",
                BODY
                | {"usage": {"prompt_tokens": sent, "completion_tokens": made, "total_tokens": sent + made}},
            )
            for sent in range(40, 140)
            for made in range(20, 70)
        ]
    )

    def reply(self, request: bytes) -> bytes:
        return next(self._replies)


async def serve(kind: type[Connection] = Connection) -> None:
    listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
    async with await asyncio.get_running_loop().create_server(kind, sock=listener, backlog=4096):
        print(listener.getsockname()[1], flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(serve(Varied if "--varied" in sys.argv else Connection))
