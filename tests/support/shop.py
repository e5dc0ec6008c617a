"""A small agent in a scratch project, and the model that it talks to."""

from tests.support.model_server import Answer

AGENT = """
import json, os, httpx, vibenb
client = httpx.Client()

@vibenb.step
def search(query):
    return ["Refunds take 5 days."]

def ask(messages):
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    return client.post(url, json={"model": "gpt-4o", "messages": messages}).json()["choices"][0]["message"]

def agent(ctx):
    messages = [{"role": "system", "content": search(ctx.input)[0]}, {"role": "user", "content": ctx.input}]
    while (reply := ask(messages)).get("tool_calls"):
        messages += [reply, {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": "on time"}]
    return reply["content"]
"""


def set_up(project, model, turns=1):
    """The model asks for a tool `turns` times, and then repeats what the tool said."""

    def respond(request):
        messages = request.body["messages"]
        if len(messages) < 2 + 2 * turns:
            return Answer(None, tool_calls=[("get_order", {"order": f"A-{len(messages) // 2}"})])
        return f"It is {messages[-1]['content']}."

    model.respond = respond
    project.env |= model.env
    project.write("agent.py", AGENT)
    project.write(
        "vibenb.yaml", "tests: [{id: s, function: agent.py:agent, cases: [{id: a, input: Where is it?}]}]"
    )


def break_tool(project, said="lost"):
    project.write("agent.py", AGENT.replace('"on time"', repr(said)))
