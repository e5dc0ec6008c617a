"""A model judges the output, through a provider or through the user's own `call(prompt)`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from vibenb.checks import judge_prompt
from vibenb.checks.base import CallingCheck, Services, Subject
from vibenb.checks.judge_reply import one_line, read_reply
from vibenb.checks.user_code import source_digest
from vibenb.errors import SuiteError
from vibenb.outcome import Outcome
from vibenb.providers.base import Message, Request
from vibenb.providers.choose import choose
from vibenb.spec import templates
from vibenb.spec.resolved import Case, ModelChoice
from vibenb.values import ABSENT, Json
from vibenb.wording import clip

_ADDRESS = ("model", "provider", "base_url", "api_key_env")
_VENDORS = ("openai", "anthropic", "google")


@dataclass(frozen=True, slots=True)
class _Brief:
    """What the judge is told about one case, and the weight of each dimension that it must score."""

    instructions: str
    weights: dict[str, float]


class LlmJudge(CallingCheck):
    type = "llm_judge"
    reads_golden = True

    def __init__(self, options: dict[str, Json], call: Callable[..., Any] | None) -> None:
        rubric = options.get("rubric")
        dimensions = rubric if isinstance(rubric, list) else []
        self._weights = {each["dimension"]: each.get("weight", 1) for each in dimensions}
        if len(self._weights) < len(dimensions):
            raise SuiteError("the rubric names a dimension twice; give each one once")
        if not (call or rubric or options.get("criteria")):
            raise SuiteError(
                "llm_judge needs `criteria` or a `rubric` that says what a passing output is like"
            )
        if call is not None and not callable(call):
            raise SuiteError("`call` must name a function that takes the prompt and returns the reply's text")
        if call and (stated := next((name for name in _ADDRESS if name in options), None)):
            raise SuiteError(f"llm_judge has both `call` and `{stated}`; keep one")
        self._options = options | ({"call": source_digest(call)} if call else {})
        self._call = call

    def options(self) -> dict[str, Json]:
        return self._options

    def describe(self) -> str:
        about = self._options.get("criteria") or ", ".join(self._weights) or self._options.get("rubric")
        return f'llm_judge "{clip(one_line(about), 40)}"' if about else self.type

    def planned(self, case: Case) -> tuple[ModelChoice, Request] | None:
        if self._call:
            return None
        return self._request(case, self._brief(case.placeholders), judge_prompt.material(case, ABSENT, ""))

    async def judge(self, subject: Subject, case: Case, services: Services) -> Outcome:
        prompt = judge_prompt.material(case, subject.golden, subject.output)
        brief = self._brief(subject.placeholders)
        outcome = await self._ask(brief, prompt, case, services, 0)
        if outcome.passed is None:
            again = f"{prompt}\n\n{judge_prompt.RETRY.format(problem=outcome.detail)}"
            outcome = await self._ask(brief, again, case, services, 1)
        if outcome.passed is None:
            return structs.replace(outcome, detail=f"the judge's reply was unusable twice: {outcome.detail}")
        return outcome

    def _brief(self, placeholders: Mapping[str, str]) -> _Brief:
        text_of = placeholders.__getitem__
        filled = {key: templates.fill(self._options.get(key), text_of) for key in ("criteria", "rubric")}
        weights: dict[str, float] = {}
        for dimension, weight in self._weights.items():
            name = templates.fill(dimension, text_of)
            weights[name] = weights.get(name, 0) + weight
        return _Brief(judge_prompt.instructions(self._options | filled, list(weights)), weights)

    async def _ask(self, brief: _Brief, prompt: str, case: Case, services: Services, attempt: int) -> Outcome:
        if self._call:
            text = await services.ask_function(self._call, f"{brief.instructions}\n\n{prompt}", attempt)
        else:
            reply = await services.ask(*self._request(case, brief, prompt), attempt)
            if reply.stop != "complete":
                return Outcome(None, one_line(reply.detail) or f"it was {reply.stop}", raw=reply.content)
            text = reply.content
        return read_reply(text, brief.weights, float(self._options.get("threshold", 7)))

    def _request(self, case: Case, brief: _Brief, prompt: str) -> tuple[ModelChoice, Request]:
        choice = self._choice(case.model)
        return choice, Request(choice.model, (Message("user", prompt),), brief.instructions)

    def _choice(self, cases: ModelChoice | None) -> ModelChoice:
        """What the judge leaves out is the case's, unless that would mix one server's key with another's."""
        model, provider, base_url, key = (self._options.get(name) for name in _ADDRESS)
        if cases is None:
            if model is None:
                raise SuiteError("llm_judge has no model to ask; give it a `model` or a `call`")
            return ModelChoice(model, provider, base_url, key)
        theirs, their_model = choose(cases)
        own = ModelChoice(model or their_model, provider, base_url, key)
        ours, our_model = choose(own)
        at_vendor = theirs.provider in _VENDORS and not theirs.base_url
        by_family = at_vendor and model and model.startswith(("claude", "gemini", "gpt"))
        names_provider = provider or our_model != own.model or by_family
        if base_url or (names_provider and ours.provider != theirs.provider):
            return own
        return ModelChoice(our_model, theirs.provider, theirs.base_url, key or theirs.api_key_env)
