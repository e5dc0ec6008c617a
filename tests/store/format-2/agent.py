import os

import httpx

import vibenb


@vibenb.step(record=True)
def search(question):
    return ["We open at nine."]


def answer(ctx):
    messages = [{"role": "system", "content": search(ctx.input)[0]}, {"role": "user", "content": ctx.input}]
    address = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    reply = httpx.post(address, json={"model": "gpt-4o-mini", "messages": messages})
    return reply.json()["choices"][0]["message"]["content"]
