import pytest

from tests.support.vendors import Vendors


@pytest.fixture(autouse=True)
def _libraries_stay_at_home(monkeypatch):
    monkeypatch.setenv("LITELLM_MODE", "PRODUCTION")  # Or it loads a .env file.


@pytest.fixture
def vendors():
    with Vendors() as server:
        yield server
