import asyncio

import pytest

from tests.support.model_server import ModelServer
from vibenb.providers import retries
from vibenb.providers.base import Message, Request
from vibenb.providers.choose import choose
from vibenb.providers.pool import Pool
from vibenb.spec.resolved import ModelChoice
from vibenb.spec.user_code.lookup import Lookup


@pytest.fixture(scope="module")
def lasting_server():
    """For the vendors' clients, which are slow to make."""
    with ModelServer() as server:
        yield server


@pytest.fixture
def server(request):
    """A new one, unless the test has clients of the lasting one."""
    if "lasting_server" in request.fixturenames:
        (server := request.getfixturevalue("lasting_server")).requests.clear()
        yield server
    else:
        with ModelServer() as server:
            yield server


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_DELAY", 0.002)


@pytest.fixture
def make_pool(server, tmp_path):
    def make(env=None, concurrency=8, timeout=None):
        return Pool(server.env | (env or {}), tmp_path, Lookup(tmp_path, None, []), concurrency, timeout)

    return make


@pytest.fixture
def call_all(make_pool):
    """One call for each input, all at once; each gives its reply or its error."""

    def call(inputs, model="m", endpoint=None, pool=None, **options):
        pool = pool or make_pool()
        endpoint = endpoint or choose(ModelChoice(model))[0]
        requests = [Request(model, **{"messages": (Message("user", text),), **options}) for text in inputs]

        async def run():
            try:
                calls = (pool.complete(endpoint, request) for request in requests)
                return await asyncio.gather(*calls, return_exceptions=True)
            finally:
                await pool.aclose()

        return asyncio.run(run())

    return call


@pytest.fixture
def call(call_all):
    return lambda *arguments, **options: call_all(["Hi"], *arguments, **options)[0]
