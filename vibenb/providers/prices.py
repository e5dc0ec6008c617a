"""What a call costs."""

import contextlib
import datetime as dt
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from vibenb.providers.base import Endpoint, Usage

_PRICED = ("openai", "anthropic", "google", "azure", "openrouter")


class _Rate(NamedTuple):
    """US dollars per million tokens, once the input is longer than `start`."""

    start: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    per_call: float = 0.0


class Prices:
    """`stated` maps `model` or `provider:model` to US dollars per million tokens in and out.

    Other prices come from genai-prices. Its rates are read once a minute, since some depend on the time
    of day, and applied here, because its own arithmetic would take longer than the rest of a call.
    """

    def __init__(self, stated: Mapping[str, tuple[float, float]]) -> None:
        self._stated = {name: [_Rate(0, sent, made, sent, sent)] for name, (sent, made) in stated.items()}
        self._listed: dict[tuple[Endpoint, str], tuple[int, list[_Rate]]] = {}

    def cost(self, endpoint: Endpoint, model: str, usage: Usage | None) -> float | None:
        """In US dollars; None when the price or the usage is unknown."""
        if usage is None or not (rates := self._rates(endpoint, model)):
            return None
        rate = next((rate for rate in reversed(rates) if usage.input_tokens > rate.start), rates[0])
        read, written = usage.cache_read_tokens, usage.cache_write_tokens
        fresh = max(usage.input_tokens - read - written, 0)
        sent = fresh * rate.input + read * rate.cache_read + written * rate.cache_write
        return (sent + usage.output_tokens * rate.output) / 1e6 + rate.per_call

    def _rates(self, endpoint: Endpoint, model: str) -> list[_Rate]:
        if stated := self._stated.get(f"{endpoint.provider}:{model}") or self._stated.get(model):
            return stated
        minute = int(time.time() // 60)
        listed = self._listed.get((endpoint, model))
        if listed is None or listed[0] != minute:
            listed = self._listed[endpoint, model] = minute, _listed_rates(endpoint, model)
        return listed[1]


def _listed_rates(endpoint: Endpoint, model: str) -> list[_Rate]:
    """The rates of the host at `base_url` if it is a known one, else those of the provider."""
    if endpoint.provider not in _PRICED:
        return []
    from genai_prices.data_snapshot import get_snapshot

    snapshot, provider = get_snapshot(), endpoint.provider
    if endpoint.base_url:
        with contextlib.suppress(LookupError):
            provider = snapshot.find_provider(None, None, endpoint.base_url).id
    try:
        _, info = snapshot.find_provider_model(model, None, provider, None)
    except LookupError:
        return []
    price = info.get_prices(dt.datetime.now(dt.UTC))
    sent, made = price.input_mtok, price.output_mtok
    if sent is None and made is None and not model.endswith(":free"):
        return []
    cached = [sent if each is None else each for each in (price.cache_read_mtok, price.cache_write_mtok)]
    columns = [sent, made, *cached]
    starts = sorted({0, *(tier.start for column in columns for tier in getattr(column, "tiers", ()))})
    per_call = _at(price.requests_kcount, 0) / 1000
    return [_Rate._make([start, *(_at(column, start) for column in columns), per_call]) for start in starts]


def _at(price: Any, start: int) -> float:
    if hasattr(price, "tiers"):
        price = next((tier.price for tier in reversed(price.tiers) if tier.start <= start), price.base)
    return float(price or 0)
