"""The suite in the current folder, run by pydantic-evals with the openai SDK. Prints how many cases passed."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from jsonschema import Draft7Validator
from openai import AsyncOpenAI
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Contains, Evaluator

suite = json.loads(Path("vibenb.yaml").read_text())["tests"][0]
contains, regex, schema = suite["expect"]
pattern, validator = re.compile(regex["value"]), Draft7Validator(schema["schema"])
client = AsyncOpenAI()


@dataclass
class Matches(Evaluator):
    def evaluate(self, ctx):
        return bool(pattern.search(ctx.output))


@dataclass
class FitsSchema(Evaluator):
    def evaluate(self, ctx):
        return validator.is_valid(json.loads(ctx.output))


async def answer(text):
    messages = [{"role": "system", "content": suite["prompt"]}, {"role": "user", "content": text}]
    return (
        (await client.chat.completions.create(model=suite["model"], messages=messages))
        .choices[0]
        .message.content
    )


rows = map(json.loads, Path(suite["cases_file"]).read_text().splitlines())
dataset = Dataset(
    name="load",
    cases=[Case(name=row["id"], inputs=row["input"]) for row in rows],
    evaluators=[Contains(contains["value"]), Matches(), FitsSchema()],
)
report = dataset.evaluate_sync(answer, max_concurrency=suite["concurrency"], progress=False)
print(sum(all(each.value for each in case.assertions.values()) for case in report.cases), "passed")
