import os
import socket

import pytest

from tests.support.model_server import ModelServer
from tests.support.project import Scratch

_VENDORS = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AZURE_", "OPENROUTER_")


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
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
            patch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Hundreds of processes import the package.
        yield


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
