import genai_prices
import msgspec
import pytest
from genai_prices.data_snapshot import get_snapshot

from vibenb.providers.base import Endpoint, Message, Request, Usage
from vibenb.providers.prices import Prices, estimate_input_tokens, max_input_tokens

USAGES = [
    Usage(),
    Usage(272_000, 31, 70_000, 202_000),
    Usage(272_001, 31, 272_001),
    Usage(1000, 200),
    Usage(1000, 200, 600, 100),
    Usage(200_000, 9),
    Usage(200_001, 9),
    Usage(900_000, 9, 5000),
]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "azure", "openrouter", "aws"])
def test_costs_agree_with_genai_prices_for_every_model(provider):
    prices, endpoint = Prices({}), Endpoint(provider)
    listed = get_snapshot().find_provider(None, provider, None).models
    models = [model.id for model in listed if prices.cost(endpoint, model.id, Usage()) is not None]
    assert len(models) > len(listed) / 2
    for model in models:
        for usage in USAGES:
            theirs = genai_prices.Usage(**msgspec.structs.asdict(usage))
            expected = genai_prices.calc_price(theirs, model, provider_id=provider).total_price
            assert prices.cost(endpoint, model, usage) == float(expected), (model, usage)


@pytest.mark.parametrize(
    ("provider", "model"), [("openai", "llama3:8b"), ("ollama", "gpt-4o"), ("./my.py", "gpt-4o")]
)
def test_an_unknown_price_is_not_zero(provider, model):
    assert Prices({}).cost(Endpoint(provider), model, Usage(1, 1)) is None


def test_unknown_usage_has_an_unknown_cost():
    assert Prices({"m": (1, 1)}).cost(Endpoint("openai"), "m", None) is None


def test_a_stated_price_wins():
    prices = Prices({"gpt-6-luna": (1, 2), "ollama:gpt-6-luna": (0, 0)})
    assert prices.cost(Endpoint("openai"), "gpt-6-luna", Usage(10**6, 10**6, 500)) == 3
    assert prices.cost(Endpoint("ollama"), "gpt-6-luna", Usage(1, 1)) == 0


def test_a_known_host_has_its_own_prices():
    assert (
        Prices({}).cost(Endpoint("openai", "https://api.deepseek.com/v1"), "deepseek-chat", Usage(1, 1)) > 0
    )


def test_token_estimates_count_bytes_and_tools():
    request = Request("m", (Message("user", "語" * 400),), system="word " * 80)
    assert 400 <= estimate_input_tokens(request) < 420
    assert max_input_tokens(request) > 1600
    with_tool = msgspec.structs.replace(request, tools=[{"name": "f", "description": "x" * 400}])
    assert estimate_input_tokens(with_tool) > 500
