import json
import sys
import textwrap

import pytest

from vibenb.errors import VibenbError
from vibenb.spec.definition import from_cell
from vibenb.spec.resolve import resolve


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(
            [getattr(module, "__dict__", {}).get(key) for key in ("__file__", "__path__")]
        ):
            del sys.modules[name]


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    return write


@pytest.fixture
def notebook(write):
    def notebook(name, *cells):
        """A cell is its source, or its source and its tags."""
        cells = [cell if isinstance(cell, tuple) else (cell,) for cell in cells]
        saved = [
            {"cell_type": "code", "source": source.splitlines(keepends=True), "metadata": {"tags": tags}}
            for source, *tags in cells
        ]
        return write(name, json.dumps({"cells": saved, "nbformat": 4}, indent=1))

    return notebook


@pytest.fixture
def cell(tmp_path):
    return lambda body, **options: resolve(from_cell("s", textwrap.dedent(body), tmp_path), **options)


@pytest.fixture
def refusal():
    def refusal(function, /, *arguments, **options):
        with pytest.raises(VibenbError) as caught:
            function(*arguments, **options)
        return str(caught.value)

    return refusal
