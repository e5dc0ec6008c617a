"""Keys from the project's `.env`."""

import os

import pytest

import vibenb
from tests.support.model_server import KEY

SUITE = (
    "version: 2\ntests: [{id: %s, %s, cases: [{id: %s, input: ok}], expect: [{type: contains, value: ok}]}]"
)


@pytest.fixture
def keyless(project, model, monkeypatch):
    (project.folder / ".git").mkdir()
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        project.env.pop(name)
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.chdir(project.folder)
    return project


def keys_sent(model):
    return [request.headers["authorization"].removeprefix("Bearer ") for request in model.requests]


def test_an_edit_to_the_file_counts_at_the_next_run_and_the_environment_wins(keyless, model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.env["OPENAI_BASE_URL"])
    for number, text in enumerate(
        ["\ufeffOPENAI_API_KEY=first\r\n", "export OPENAI_API_KEY='second' # new", None]
    ):
        if text:
            (keyless.folder / ".env").write_bytes(text.encode())
        else:
            monkeypatch.setenv("OPENAI_API_KEY", "own")
        vibenb.Suite("chat", model="gpt-4o-mini", cases=[{"input": f"case {number}"}]).run()
        assert os.environ.get("OPENAI_API_KEY") == (None if text else "own")
    assert keys_sent(model) == ["first", "second", "own"]


def test_each_suite_has_its_nearest_file_and_no_other(keyless, model):
    keyless.env["OPENAI_BASE_URL"] = model.env["OPENAI_BASE_URL"]
    keyless.write(".env", f"OPENAI_API_KEY={KEY}\nWORD=ok")
    keyless.write("a/vibenb.yaml", SUITE % ("a", "model: gpt-4o-mini", "a"))
    keyless.write("b/vibenb.yaml", SUITE % ("b", "function: 'job.py:answer'", "b"))
    keyless.write("b/.env", "FIRST=o\nSECOND=k")
    keyless.write(
        "b/job.py",
        "from os import environ as env\nFIRST = env['FIRST']\n"
        "def answer(ctx): return 'no' if 'WORD' in env else FIRST + env['SECOND']",
    )
    assert keyless.cli("run", "-o", "json", code=0).statuses == {"a": "passed", "b": "passed"}
    assert keys_sent(model) == [KEY]


def test_a_key_from_the_file_is_masked_in_an_error_of_an_import(keyless):
    keyless.write(".env", f"SHOP_API_KEY={KEY}x")
    keyless.write("vibenb.yaml", SUITE % ("a", "function: 'job.py:answer'", "a"))
    keyless.write("job.py", "import os\nraise ValueError('refused ' + os.environ['SHOP_API_KEY'])")
    assert "refused [redacted]\n" in keyless.cli("run", code=2).err
