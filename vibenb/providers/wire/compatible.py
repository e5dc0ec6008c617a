"""Named servers that speak OpenAI's chat API. Each has its own variables, so none gets OpenAI's key."""

import re

from vibenb.providers.access import Service
from vibenb.providers.base import Reply, Request
from vibenb.providers.wire.openai import OpenAI
from vibenb.values import Json


class Azure(OpenAI):
    """`model` is the deployment. A `base_url` with a deployment and `api-version` takes the older route."""

    service = Service(None, "AZURE_OPENAI_ENDPOINT", ("AZURE_OPENAI_API_KEY",))
    usual_path = "/openai/v1"

    @property
    def responses_url(self) -> str:
        """On the older route, it lies outside the deployment."""
        return re.sub(r"/deployments/[^/]+$", "", self.address) + "/responses"

    def headers(self, request: Request) -> dict[str, str | None]:
        return {"api-key": self.access.key} if self.access.api_version else super().headers(request)


class _ChatFirst(OpenAI):
    """It gets the Responses API only where the suite asks for it."""

    def needs_responses(self, request: Request) -> bool:
        return False

    def cap_field(self, model: str) -> str:
        return "max_tokens"


class OpenRouter(_ChatFirst):
    service = Service("https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", ("OPENROUTER_API_KEY",))

    def decode(self, request: Request, data: Json) -> Reply:
        reply = super().decode(request, data)
        usage = data.get("usage") or {}
        if not usage.get("is_byok"):  # With the user's own vendor key, the stated cost is only the fee.
            reply.cost = usage.get("cost")
        return reply


class _SelfHosted(_ChatFirst):
    usual_path = "/v1"


class Ollama(_SelfHosted):
    service = Service("http://localhost:11434", "OLLAMA_BASE_URL", ("OLLAMA_API_KEY",), hosted=False)


class VLLM(_SelfHosted):
    service = Service("http://localhost:8000", "VLLM_BASE_URL", ("VLLM_API_KEY",), hosted=False)


class LlamaCpp(_SelfHosted):
    service = Service("http://localhost:8080", "LLAMACPP_BASE_URL", ("LLAMACPP_API_KEY",), hosted=False)
