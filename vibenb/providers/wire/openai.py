"""OpenAI, and any server that speaks its chat API."""

import functools
import re
from collections.abc import Mapping

from vibenb.errors import CallError
from vibenb.lazy_re import lazy
from vibenb.providers.access import Service
from vibenb.providers.base import Endpoint, Reply, Request
from vibenb.providers.wire import chat, responses
from vibenb.providers.wire.adapter import Adapter
from vibenb.values import Json

_REASONS = lazy(r"(ft:)?(gpt-[5-9]|o\d)")
_REASONS_BY_DEFAULT = lazy(r"gpt-(5\.[6-9]|[6-9])")
_NO_TOOLS_WHILE_REASONING = lazy(r"gpt-(5\.[4-9]|[6-9])")
_RESPONSES_ONLY = lazy(
    r"(gpt-(?!oss)|o\d).*(-pro|codex|cyber|daybreak|rosalind|-law|healthcare|deep-research)\b"
    r"|codex-|computer-use"
)
_OTHER_CAP = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


class OpenAI(Adapter):
    service = Service("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",))
    takes_api = True

    def __init__(self, endpoint: Endpoint, env: Mapping[str, str]) -> None:
        super().__init__(endpoint, env)
        self._cap_fields: dict[str, str] = {}

    def headers(self, request: Request) -> dict[str, str | None]:
        headers = {"authorization": self.access.key and f"Bearer {self.access.key}"}
        if self.access.variable == "OPENAI_API_KEY":
            headers["openai-organization"] = self.env.get("OPENAI_ORG_ID")
            headers["openai-project"] = self.env.get("OPENAI_PROJECT_ID")
        return headers

    def objection(self, request: Request) -> str | None:
        at_openai = self.access.at_vendor and self.service is OpenAI.service
        if at_openai and re.match(r"(?!ft:).*[:/]", request.model):
            return (
                "is no model of OpenAI's, where it would be sent. "
                f"Name its provider, as in `ollama:{request.model}`, or its server's `base_url`."
            )
        if self._uses_responses(request) and (request.seed is not None or request.stop):
            return "gets this request by the Responses API, which has no `seed` or `stop`. Remove them."
        return None

    def _uses_responses(self, request: Request) -> bool:
        return self.api == "responses" if self.api else self.needs_responses(request)

    def needs_responses(self, request: Request) -> bool:
        """Whether OpenAI's chat API cannot serve it."""
        model, effort = request.model, request.reasoning_effort
        if _has_no_chat(model) or (effort == "max" and _REASONS.match(model)):
            return True
        reasoning = _NO_TOOLS_WHILE_REASONING if effort else _REASONS_BY_DEFAULT
        return bool(request.tools and effort != "none" and reasoning.match(model))

    @property
    def responses_url(self) -> str:
        return f"{self.address}/responses"

    def cap_field(self, model: str) -> str:
        """Some servers silently ignore the newer name, and OpenAI's reasoning models refuse the older."""
        return "max_completion_tokens" if self.access.at_vendor or _REASONS.match(model) else "max_tokens"

    def encode(self, request: Request) -> tuple[str, dict[str, Json]]:
        if self._uses_responses(request):
            reasons = request.reasoning_effort != "none" and bool(
                request.reasoning_effort or _REASONS.match(request.model)
            )
            return self.responses_url, responses.encode(request, reasons=reasons)
        return f"{self.address}/chat/completions", chat.encode(request, self._learnt_cap_field(request.model))

    def decode(self, request: Request, data: Json) -> Reply:
        decode = responses.decode if self._uses_responses(request) else chat.decode
        return decode(request, data)

    async def run(self, request: Request) -> Reply:
        """When the server refuses the name of the token cap, use its other name from then on."""
        field = self._learnt_cap_field(request.model)
        try:
            return await super().run(request)
        except CallError as error:
            refused = re.search(r"(?is)HTTP 4(00|22).*(unsupported|unrecognized|unknown|extra)", str(error))
            if request.max_tokens is None or not refused or field not in str(error):
                raise
        self._cap_fields[request.model] = _OTHER_CAP[field]
        return await super().run(request)

    def _learnt_cap_field(self, model: str) -> str:
        return self._cap_fields.get(model) or self.cap_field(model)


@functools.cache
def _has_no_chat(model: str) -> bool:
    return bool(_RESPONSES_ONLY.match(model))
