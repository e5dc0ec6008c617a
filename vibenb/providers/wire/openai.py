"""OpenAI, and any server that speaks its chat API."""

import functools
import re
from collections.abc import Mapping

from vibenb.errors import CallError
from vibenb.providers.access import Service
from vibenb.providers.base import Endpoint, Reply, Request
from vibenb.providers.wire import chat, responses
from vibenb.providers.wire.adapter import Adapter
from vibenb.values import Json

_REASONS = re.compile(r"(ft:)?(gpt-[5-9]|o\d)")
_REASONS_BY_DEFAULT = re.compile(r"gpt-(5\.[6-9]|[6-9])")
_RESPONSES_ONLY = re.compile(
    r"(gpt-(?!oss)|o\d).*(-pro|codex|cyber|daybreak|rosalind|-law|healthcare|deep-research)\b"
    r"|codex-|computer-use"
)
_OTHER_CAP = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


class OpenAI(Adapter):
    service = Service("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",))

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
        if self.needs_responses(request) and (request.seed is not None or request.stop):
            return "needs the Responses API for this request, which has no `seed` or `stop`. Remove them."
        sampled = request.temperature not in (None, 1) or request.top_p not in (None, 1)
        if self.access.at_vendor and sampled and _will_reason(request):
            return (
                "takes `temperature` and `top_p` only with `reasoning_effort: none`. Add that or drop them."
            )
        return None

    def needs_responses(self, request: Request) -> bool:
        return _has_no_chat(request.model) or bool(request.tools and _will_reason(request))

    def cap_field(self, model: str) -> str:
        """Some servers silently ignore the newer name, and OpenAI's reasoning models refuse the older."""
        return "max_completion_tokens" if self.access.at_vendor or _REASONS.match(model) else "max_tokens"

    def encode(self, request: Request) -> tuple[str, dict[str, Json]]:
        if self.needs_responses(request):
            return f"{self.address}/responses", responses.encode(request)
        return f"{self.address}/chat/completions", chat.encode(request, self._learnt_cap_field(request.model))

    def decode(self, request: Request, data: Json) -> Reply:
        decode = responses.decode if self.needs_responses(request) else chat.decode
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
        if model not in self._cap_fields:
            self._cap_fields[model] = self.cap_field(model)
        return self._cap_fields[model]


@functools.cache
def _has_no_chat(model: str) -> bool:
    return bool(_RESPONSES_ONLY.match(model))


def _will_reason(request: Request) -> bool:
    return request.reasoning_effort != "none" and bool(_REASONS_BY_DEFAULT.match(request.model))
