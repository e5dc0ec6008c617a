"""A scripted stand-in for a model, so that agent.ipynb needs no key. It speaks OpenAI's chat API on this machine."""

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def answer(messages):
    """Look the order up; refund it if it is ten days late or more; then tell the customer."""
    order = re.search(r"A-\d+", messages[1]["content"])[0]
    if messages[-1]["role"] == "user":
        return ask_for("get_order", order)
    result = json.loads(messages[-1]["content"])
    if "refunded" in result:
        return {"content": f"I am sorry for the wait. Order {order} is refunded."}
    if result["late"] >= 10:
        return ask_for("refund", order)
    return {"content": f"Order {order} is on its way."}


def ask_for(tool, order):
    function = {"name": tool, "arguments": json.dumps({"order": order})}
    return {"content": None, "tool_calls": [{"id": f"call_{tool}", "type": "function", "function": function}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message = {"role": "assistant", **answer(request["messages"])}
        reason = "tool_calls" if "tool_calls" in message else "stop"
        reply = {
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {"prompt_tokens": len(str(request)) // 4, "completion_tokens": len(str(message)) // 4},
        }
        body = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def start():
    """Serve, and point this process and its children at the server."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ.update(
        OPENAI_BASE_URL=f"http://127.0.0.1:{server.server_port}/v1", OPENAI_API_KEY="stand-in-key"
    )
    return server


def stop(server):
    """Leave neither a model nor a key."""
    server.shutdown()
    server.server_close()
    del os.environ["OPENAI_API_KEY"]
