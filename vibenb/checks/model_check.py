"""A check that asks a model one question about each answer."""

import dataclasses
import json
from abc import abstractmethod
from typing import ClassVar, Final

from msgspec import structs
from pydantic import Field

from vibenb.checks.base import CallingCheck, Services, Subject
from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.options import Text
from vibenb.outcome import Outcome
from vibenb.providers.base import Message, Request
from vibenb.providers.choose import MAKERS, choose, in_place_of, server_of
from vibenb.providers.vision import attach
from vibenb.spec.extras import EXTRAS, Api, ExtraBody, Headers, with_extras
from vibenb.spec.resolved import Case, Extras, ModelChoice
from vibenb.values import ABSENT, digest
from vibenb.wording import one_line

ADDRESS: Final = ("model", "provider", "base_url", "api_key_env", *EXTRAS)
_ROUTE = lazy(
    r"(aws|vertex|vertex_ai|azure|watsonx|oci|api)_\w+|(tenant|client|project|space|deployment)_(id|secret)"
    r"|base_url|organization|project|region_name|token"
)


class ModelCheck(CallingCheck):
    """Its calls are estimated, capped, reused and replayed. A reply that gives no verdict is asked for once more."""

    retry: ClassVar[str] = "Your last reply could not be used: {problem}. Reply again as you were asked."
    ways_to_ask: ClassVar[str] = "a `model`"

    model: Text | None = Field(None, description="The judge's model; the case's own by default.")
    provider: Text | None = Field(None, description="The judge's provider.")
    base_url: Text | None = Field(None, description="The address of the judge's server.")
    api_key_env: Text | None = Field(None, description="The environment variable that holds the judge's key.")
    headers: Headers = None
    extra_body: ExtraBody = None
    api: Api = None

    @abstractmethod
    def question(self, subject: Subject, case: Case) -> tuple[str, str]:
        """The system prompt and the user's message. For the estimate, it is also called with an empty output."""

    @abstractmethod
    def verdict(self, reply: str, subject: Subject) -> Outcome:
        """`Outcome(None, why)` for a reply that cannot be used."""

    @property
    def asks(self) -> ModelChoice | None:
        return with_extras(
            ModelChoice(self.model or "", self.provider, self.base_url, self.api_key_env), self
        )

    @property
    def criterion(self) -> str:
        return digest(self._stated(*ADDRESS))

    def planned(self, case: Case) -> tuple[ModelChoice, Request] | None:
        blank = Subject("", ABSENT, {}, placeholders=case.placeholders)
        return self.request(case, *self.question(blank, case)) if self.asks else None

    async def judge(self, subject: Subject, case: Case, services: Services) -> Outcome:
        system, prompt = self.question(subject, case)
        for attempt in range(2):
            reply = await self.ask(system, prompt, case, services, attempt)
            outcome = reply if isinstance(reply, Outcome) else self.verdict(reply, subject)
            if outcome.passed is not None:
                return outcome
            prompt += f"\n\n{self.retry.format(problem=outcome.detail)}"
        return structs.replace(outcome, detail=f"the judge's reply was unusable twice: {outcome.detail}")

    async def ask(
        self, system: str, prompt: str, case: Case, services: Services, attempt: int
    ) -> str | Outcome:
        """The reply's text, or why there is none."""
        reply = await services.ask(*self.request(case, system, prompt), attempt)
        if reply.stop != "complete":
            return Outcome(None, one_line(reply.detail) or f"it was {reply.stop}", raw=reply.content)
        return reply.content

    def request(self, case: Case, system: str, prompt: str) -> tuple[ModelChoice, Request]:
        choice = with_extras(self._choice(case.model), self)
        if case.judge and not self.model:
            # A server of one's own is taken for OpenAI's kind, but `openai:MODEL` as the judge means OpenAI.
            is_openai = case.judge.provider == "openai" and not (
                self.base_url or (case.model and case.model.provider)
            )
            choice = case.judge if is_openai and choice.base_url else in_place_of(choice, case.judge)
        files = [
            dataclasses.replace(file, detail="") for file in case.files
        ]  # That was for the case's own model.
        return choice, attach(Request(choice.model, (Message("user", prompt),), system), files)

    def _choice(self, cases: ModelChoice | None) -> ModelChoice:
        """What the judge leaves out is the case's, unless that would mix one server's key with another's.

        Of the case's `extra_body` it takes only what tells litellm where to call and as whom. The rest shapes an
        answer, as the other parameters do.
        """
        model, provider, base_url, key = self.model, self.provider, self.base_url, self.api_key_env
        if cases is None:
            if model is None:
                raise SuiteError(f"{self.type} has no model to ask; give it {self.ways_to_ask}")
            return ModelChoice(model, provider, base_url, key)
        theirs, their_model = choose(cases)
        own = ModelChoice(model or their_model, provider, base_url, key)
        ours, our_model = choose(own)
        at_vendor = theirs.provider in MAKERS and not theirs.base_url
        by_family = at_vendor and model and model.startswith(("claude", "gemini", "gpt"))
        names_provider = provider or our_model != own.model or by_family
        if base_url or (names_provider and ours.provider != theirs.provider):
            return own
        beside = ModelChoice(our_model, theirs.provider, theirs.base_url, key)
        if server_of(beside) != server_of(cases):
            return beside
        body = json.loads(theirs.extra_body or "{}") if theirs.provider == "litellm" else {}
        route = json.dumps({name: value for name, value in body.items() if _ROUTE.fullmatch(name)})
        extras = (Extras(beside, theirs.headers, route, theirs.api),) if theirs.has_extras else ()
        return ModelChoice(our_model, theirs.provider, theirs.base_url, key or theirs.api_key_env, extras)
