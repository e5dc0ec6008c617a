"""What a call costs, and how many tokens a request will take before any tokenizer has seen it."""

import contextlib
import datetime as dt
import functools
import math
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

import msgspec

from vibenb.providers.base import Endpoint, File, Request, Text, Usage
from vibenb.values import as_text

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

_PRICED = ("openai", "anthropic", "google", "azure", "openrouter", "aws")
_TOKENS_PER_TURN = 4
_MOST_PER_TURN = 16
_MOST_FOR_TOOLS = 800  # Vendors add instructions of their own to a request with tools or a schema.


class Prices:
    """`stated` maps `model` or `provider:model` to US dollars per million tokens in and out.

    Other prices come from genai-prices. They are looked up once a minute, since some depend on the time of day.
    """

    def __init__(self, stated: Mapping[str, tuple[float, float]]) -> None:
        self._stated = stated
        self._loading = False

    def look_up_soon(self, endpoint: Endpoint, model: str) -> None:
        """Load the slow price table while the first calls are in flight, and not once their replies wait."""
        if not self._loading and endpoint.provider in _PRICED:
            import asyncio

            self._loading = True
            asyncio.get_running_loop().call_soon(self.cost, endpoint, model, Usage())

    def cost(self, endpoint: Endpoint, model: str, usage: Usage | None, served: str = "") -> float | None:
        """In US dollars; None when the price or the usage is unknown. `served` is the model that the reply names."""
        if usage is None:
            return None
        sent = max(usage.input_tokens, usage.cache_read_tokens + usage.cache_write_tokens)
        if stated := self._stated.get(f"{endpoint.provider}:{model}") or self._stated.get(model):
            return (sent * stated[0] + usage.output_tokens * stated[1]) / 1e6
        if sent != usage.input_tokens:
            usage = msgspec.structs.replace(usage, input_tokens=sent)
        # The name of an Azure deployment is its owner's choice, and may well be another model's.
        if (
            served
            and endpoint.provider == "azure"
            and (cost := self.cost(endpoint, served, usage)) is not None
        ):
            return cost
        return _listed_cost(endpoint, model, usage, minute=int(time.time() // 60))


@functools.lru_cache(maxsize=4096)
def _listed_cost(endpoint: Endpoint, model: str, usage: Usage, minute: int) -> float | None:
    if endpoint.provider == "litellm":
        from vibenb.providers.wire import litellm

        return litellm.cost(model, usage)
    price = _listed_price(endpoint, model, minute)
    return None if price is None else float(price.calc_price(usage)["total_price"])


@functools.lru_cache(maxsize=256)
def _listed_price(endpoint: Endpoint, model: str, minute: int) -> "ModelPrice | None":
    """The price at the host of `base_url` if it is a known one, else at the provider."""
    if endpoint.provider not in _PRICED:
        return None
    from genai_prices.data_snapshot import get_snapshot

    snapshot, provider = get_snapshot(), endpoint.provider
    if endpoint.base_url:
        with contextlib.suppress(LookupError):
            provider = snapshot.find_provider(None, None, endpoint.base_url).id
    try:
        _, info = snapshot.find_provider_model(model, None, provider, None)
    except LookupError:
        return None
    price = info.get_prices(dt.datetime.now(dt.UTC))
    unlisted = price.input_mtok is None and price.output_mtok is None and not model.endswith(":free")
    return None if unlisted else price


def estimate_input_tokens(request: Request) -> int:
    """A likely count, less files: four bytes a token, which also allows for scripts with a token a character."""
    return math.ceil(_size(request) / 4) + _TOKENS_PER_TURN * (len(request.messages) + 1)


def max_input_tokens(request: Request) -> int:
    """A count that is not exceeded, less its files: no token is shorter than a byte."""
    hidden = _MOST_FOR_TOOLS if request.tools or request.response_schema else 0
    return _size(request) + _MOST_PER_TURN * (len(request.messages) + 2) + hidden


def _size(request: Request) -> int:
    texts = [request.system or "", *(turn.content for turn in request.messages)]
    texts += [as_text(extra) for extra in (request.tools, request.response_schema) if extra]
    parts = [part for turn in request.messages for part in turn.parts if not isinstance(part, Text | File)]
    texts += [as_text(parts)] if parts else []
    size = sum(len(text) if text.isascii() else len(text.encode(errors="replace")) for text in texts)
    return size - 2 * len(parts)  # Less the list's own brackets and commas.
