"""Keys from the project's `.env`."""

import os

import pytest

import vibenb
from tests.support.kernel import Kernel
from tests.support.model_server import KEY
from tests.support.pytests import pytest_in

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


def test_a_notebooks_cells_have_the_file_and_follow_its_edits(keyless):
    keyless.write(".env", "WORD=first\nGONE=soon\nOWN=file")
    show = "print(*map(os.environ.get, ['WORD', 'GONE', 'OWN']))"
    with Kernel(keyless.folder, keyless.env) as kernel:
        assert kernel.run(f"%load_ext vibenb\nimport os\n{show}").printed == "first soon file\n"
        kernel.run("os.environ['OWN'] = 'cell'")
        keyless.write(".env", "WORD=second\nOWN=edited")
        assert kernel.run(show).printed == "second None cell\n"
        (keyless.folder / ".env").unlink()
        assert kernel.run(show).printed == "None None cell\n"


def test_only_the_tests_that_use_vibenb_have_the_file(keyless):
    keyless.write(".env", "WORD=ok")
    keyless.write(
        "test_a.py",
        """
        import os
        AT_IMPORT = os.environ["WORD"]
        def test_compares(golden):
            assert AT_IMPORT == os.environ["WORD"] == golden
        def test_plain():
            assert "WORD" not in os.environ
        """,
    )
    keyless.write(
        "test_b.py",
        """
        import os, pytest
        AT_IMPORT = os.environ.get("WORD")
        @pytest.fixture
        def golden():
            return None
        def test_own(golden):
            assert AT_IMPORT is os.environ.get("WORD") is golden
        """,
    )
    keyless.write("conftest.py", "import os\nprint('conftest has', os.environ.get('WORD'))")
    assert "conftest has ok" in pytest_in(keyless, "-s", "--vibenb-bless", "test_a.py", code=0).out
    assert "conftest has None" in pytest_in(keyless, "-s", code=0).out
