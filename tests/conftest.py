import os
import socket
import sys

import pytest

from tests.support.model_server import ModelServer
from tests.support.project import Scratch

_VENDORS = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AZURE_", "OPENROUTER_", "AWS_")
_ADDRESSES = (
    "OPENAI_BASE_URL",
    "ANTHROPIC_BASE_URL",
    "GOOGLE_GEMINI_BASE_URL",
    "OPENROUTER_BASE_URL",
    "AWS_BEDROCK_RUNTIME_ENDPOINT",
    "AWS_ENDPOINT_URL",
)
_AT_HOME = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_GCE_CHECK": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
}
"""Or these libraries would ask a cloud's metadata address for credentials, download tables or upload traces."""


def pytest_addoption(parser):
    parser.addoption("--cold", action="store_true", help="Start every nbvibe command in a new interpreter.")


def pytest_configure(config):
    Scratch.cold = config.getoption("--cold")


@pytest.fixture(scope="session", autouse=True)
def _no_vendor():
    """No test has a real key, and every provider's address is a loopback port of ours that refuses."""
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        for name in list(os.environ):
            if name.startswith(_VENDORS) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        for name in _ADDRESSES:
            patch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        for name, value in _AT_HOME.items():
            patch.setenv(name, value)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Hundreds of processes import the package.
        yield


@pytest.fixture(autouse=True)
def _tests_stay_imported():
    """A suite's edit unloads the user's modules, which here include these. Pickling their functions needs them."""
    ours = {name: module for name, module in list(sys.modules.items()) if name.startswith("tests")}
    yield
    sys.modules.update(ours)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return Scratch(folder)


@pytest.fixture
def model(project, monkeypatch):
    """A model on loopback, known to the project's commands and to this process. It echoes by default."""
    with ModelServer() as server:
        project.env |= server.env
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
