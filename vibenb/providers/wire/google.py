"""Google's Gemini API, by `generateContent`."""

import base64
from urllib.parse import quote

from vibenb.lazy_re import lazy
from vibenb.providers.access import Service
from vibenb.providers.base import File, Message, Part, Reply, Request, Text, ToolCall, Usage
from vibenb.providers.wire.adapter import (
    Adapter,
    count,
    in_base64,
    joined_system,
    joined_thoughts,
    mark_truncated,
    objection_to_detail,
    present,
)
from vibenb.values import Json

_TOOL_MODES: dict[str, Json] = {
    "auto": {"mode": "AUTO"},
    "none": {"mode": "NONE"},
    "required": {"mode": "ANY"},
}
_BEFORE_3 = lazy(r"gemini-[12]\b")
_BUDGETS = {
    "none": 0,
    "minimal": 512,
    "low": 2048,
    "medium": 8192,
    "high": 24576,
    "xhigh": 24576,
    "max": 24576,
}
_UNSIGNED = base64.b64encode(b"skip_thought_signature_validator").decode()
"""Google's stand-in for the signature of a tool call that no model made."""
_FILTERS = lazy(r"SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE|ESCALATION|PUP_|MODEL_ARMOR")


class Google(Adapter):
    service = Service(
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    )

    def headers(self, request: Request) -> dict[str, str | None]:
        return {"x-goog-api-key": self.access.key}

    def objection(self, request: Request) -> str | None:
        last = next((turn for turn in reversed(request.messages) if turn.role != "system"), None)
        if last is None or (self.access.at_vendor and not (last.content or last.parts)):
            return "needs a user's text. Give the case an `input`."
        if request.reasoning_effort not in (None, *_BUDGETS) and _BEFORE_3.search(request.model):
            return f"takes a budget for its thinking. Set `reasoning_effort` to one of {', '.join(_BUDGETS)}."
        return objection_to_detail(request)

    def encode(self, request: Request) -> tuple[str, dict[str, Json]]:
        system, choice = joined_system(request), request.tool_choice
        turns = [turn for turn in request.messages if turn.role != "system"]
        settings = present(
            maxOutputTokens=request.max_tokens,
            temperature=request.temperature,
            topP=request.top_p,
            seed=request.seed,
            stopSequences=request.stop or None,
            thinkingConfig=_thinking(request.model, request.reasoning_effort),
            responseMimeType=None if request.response_schema is None else "application/json",
            responseJsonSchema=request.response_schema,
        )
        body = present(
            contents=[_content(request.model, turn) for turn in turns],
            systemInstruction=system and {"parts": [{"text": system}]},
            generationConfig=settings or None,
        )
        if request.tools:
            body["tools"] = [{"functionDeclarations": [_tool(tool) for tool in request.tools]}]
        if choice:
            mode = _TOOL_MODES.get(choice) or {"mode": "ANY", "allowedFunctionNames": [choice]}
            body["toolConfig"] = {"functionCallingConfig": mode}
        return self._url(request.model), body

    def _url(self, model: str) -> str:
        base = self.address
        if not base.endswith(("/v1", "/v1beta", "/v1alpha")):
            version = self.env.get("GOOGLE_GENAI_API_VERSION") or (
                "beta" if model.endswith("-latest") else "v1"
            )
            base += "/v1beta" if version == "beta" else f"/{version}"
        return f"{base}/models/{quote(model.removeprefix('models/'), safe='')}:generateContent"

    def decode(self, request: Request, data: Json) -> Reply:
        usage = _usage(data.get("usageMetadata"))
        if not data.get("candidates"):
            feedback = data.get("promptFeedback", {}) if usage else data["promptFeedback"]
            reason = feedback.get("blockReason", "no reason given")
            return Reply("", usage, "blocked", f"the provider's filter refused the prompt ({reason})")
        candidate = data["candidates"][0]
        everything = (candidate.get("content") or {}).get("parts") or ()
        parts = [part for part in everything if not part.get("thought")]
        calls = [part["functionCall"] for part in parts if "functionCall" in part]
        reply = Reply(
            "".join(part.get("text", "") for part in parts),
            usage,
            tool_calls=tuple(
                ToolCall(call["name"], call.get("args", {}), call.get("id") or "") for call in calls
            ),
            thinking=joined_thoughts(part.get("text") for part in everything if part.get("thought")),
        )
        if calls and any("thoughtSignature" in part for part in everything):
            reply.echo = everything
        reason = candidate.get("finishReason", "FINISH_REASON_UNSPECIFIED")
        if _FILTERS.search(reason):
            reply.stop, reply.detail = "blocked", f"stopped by the provider's filter ({reason})"
        elif reason != "STOP":
            mark_truncated(reply, reason, request.max_tokens)
        return reply


def _content(model: str, turn: Message) -> dict[str, Json]:
    parts = [_part(part) for part in turn.parts or (Text(turn.content),)]
    if (calls := [part for part in parts if "functionCall" in part]) and not _BEFORE_3.search(model):
        calls[0]["thoughtSignature"] = _UNSIGNED
    return {"role": "model" if turn.role == "assistant" else "user", "parts": turn.echo or parts}


def _part(part: Part) -> dict[str, Json]:
    if isinstance(part, Text):
        return {"text": part.text}
    if isinstance(part, File):
        return {"inlineData": {"mimeType": part.media_type, "data": in_base64(part)}}
    if isinstance(part, ToolCall):
        return {"functionCall": present(id=part.id or None, name=part.name, args=part.arguments)}
    return {
        "functionResponse": present(id=part.id or None, name=part.name, response={"output": part.content})
    }


def _thinking(model: str, effort: str | None) -> dict[str, Json] | None:
    if effort is None:
        return None
    if effort == "none" or _BEFORE_3.search(model):
        return {"thinkingBudget": _BUDGETS[effort]}
    return {"thinkingLevel": effort.upper()}


def _tool(tool: dict[str, Json]) -> dict[str, Json]:
    schema = tool.get("parameters")
    return present(name=tool["name"], description=tool.get("description"), parametersJsonSchema=schema)


def _usage(usage: Json) -> Usage | None:
    sent = count(usage, "promptTokenCount") + count(usage, "toolUsePromptTokenCount")
    made = count(usage, "candidatesTokenCount") + count(usage, "thoughtsTokenCount")
    made = max(made, count(usage, "totalTokenCount") - sent)
    return Usage(sent, made, count(usage, "cachedContentTokenCount")) if sent or made else None
