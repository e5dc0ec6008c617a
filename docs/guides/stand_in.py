"""A scripted stand-in for a model, so that the guides can be followed with no key: python stand_in.py [PORT]

It speaks OpenAI's chat API on this machine, and knows only the guides' examples.
"""

import contextlib
import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOPICS = {"billing": "charge|invoice|refund", "sales": "seats|demo|discount|quote"}


def answer(model, messages):
    prompt, said = (as_text(messages[place]["content"]) for place in (0, -1))
    if "checking statements" in prompt:
        return judge(said)
    if "JSON" in prompt:
        return extract(prompt, said)
    if "one word" in prompt:
        return classify(model, prompt, said)
    if "orders" in prompt:
        return act(messages)
    if "these notes" in prompt:
        return prompt.partition("\n")[2].partition("\n")[0] or "Yes, we do that for free."
    days = re.search(r"\d+ days", prompt)[0]
    if "warmly" in prompt:
        return f"You will get your refund within {days}. The return label is free."
    return f"Your refund will arrive within {days}. The return label is free."


def as_text(content):
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""


def extract(prompt, said):
    """It cannot see, so any scan is read as the guide's."""
    vendor, total = re.search(r"(\w+)[,:]\D*([\d.]*\d)", said.split("JSON:")[-1] or "Initech, 42.50").groups()
    return json.dumps({"vendor": vendor.upper() if "capitals" in prompt else vendor, "total": float(total)})


def classify(model, prompt, said):
    topic = next((topic for topic, words in TOPICS.items() if re.search(words, said)), "tech")
    if "money" in prompt and topic == "sales":
        return "billing"
    return "billing" if "sol" in model and "card" in said else topic


def act(messages):
    """Look the order up, and refund it if it is ten days late."""
    order = re.search(r"A-\d+", messages[1]["content"])[0]
    if messages[-1]["role"] == "user":
        return "get_order", order
    result = json.loads(messages[-1]["content"])
    if "refunded" in result:
        return f"Order {order} is refunded."
    return ("refund", order) if result["late"] >= 10 else f"Order {order} is on its way."


def judge(said):
    """Two texts agree if they share most of their words. A claim must be in the documents, word for word."""
    texts = {name: text.strip() for name, text in re.findall(r"<(\w+)>(.*?)</\1>", said, re.DOTALL)}
    answers = []
    for name, text in texts.items():
        kind, _, number = name.partition("_")
        if kind == "claim":
            holds = text in texts.get("documents", "")
        elif kind == "second":
            holds = len(set(text.split()) & set(texts[f"first_{number}"].split())) > len(text.split()) / 2
        else:
            continue
        answers.append({"question": number, "answer": "yes" if holds else "no"})
    return json.dumps({"answers": answers})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            said = answer(request["model"], request["messages"])
        except (AttributeError, LookupError, TypeError, ValueError):
            said = "I am a stand-in, and know only the guides' examples."
        message, reason = {"role": "assistant", "content": said}, "stop"
        if isinstance(said, tuple):
            function = {"name": said[0], "arguments": json.dumps({"order": said[1]})}
            call = {"id": said[0], "type": "function", "function": function}
            message, reason = message | {"content": None, "tool_calls": [call]}, "tool_calls"
        reply = {
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {"prompt_tokens": 200, "completion_tokens": 20},
        }
        body = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    port = int(sys.argv[1]) if sys.argv[1:] else 8123
    with Server(("127.0.0.1", port), Handler) as server, contextlib.suppress(KeyboardInterrupt):
        address = f"http://127.0.0.1:{server.server_port}/v1"
        print(f"export OPENAI_BASE_URL={address} OPENAI_API_KEY=stand-in-key", flush=True)
        server.serve_forever()
