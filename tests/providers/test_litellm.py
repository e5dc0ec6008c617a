"""`provider: litellm` on loopback. litellm takes seconds to import and keeps state, so one child runs it all."""

import subprocess
import sys

import pytest

from vibenb import Suite
from vibenb.errors import MissingExtra
from vibenb.providers.wire import litellm


def test_bedrock_and_others_through_litellm_with_nothing_fetched(tmp_path):
    command = [sys.executable, "-m", "tests.providers.litellm_walk", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=150)
    assert (done.returncode, done.stdout) == (0, "elsewhere: []\n"), done.stderr


def test_without_litellm_the_install_line_is_given(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "litellm", None)
    litellm._library.cache_clear()
    checks = [{"type": "contains", "value": "Hi"}]
    suite = Suite("s", folder=tmp_path, model="litellm:bedrock/m", cases=[{"input": "Hi"}], expect=checks)
    with pytest.raises(MissingExtra, match=r"pip install 'vibenb\[litellm\]'"):
        suite.run()
