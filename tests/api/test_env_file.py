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


def test_a_value_that_names_itself_does_not_grow(keyless):
    keyless.write(".env", "WORDS=${WORDS}:a")
    with Kernel(keyless.folder, keyless.env) as kernel:
        kernel.run("%load_ext vibenb\nimport os")
        assert [kernel.run("print(os.environ['WORDS'])").printed for _ in range(2)] == [":a\n"] * 2
        keyless.write(".env", "WORDS=${WORDS}:b")
        assert kernel.run("print(os.environ['WORDS'])").printed == ":b\n"


@pytest.mark.parametrize("flags", [["test_a.py", "test_b.py"], ["--vibenb"]])
@pytest.mark.parametrize(
    ("job", "word"),
    [
        ("load_dotenv()\ndef answer(ctx): return os.environ['WORD']", "ok"),
        ("def answer(ctx): return load_dotenv() and os.environ['WORD']", "ok"),
        ("def answer(ctx): return os.environ['WORD']", None),
    ],
)
def test_what_the_users_code_loads_stays_and_nothing_else(keyless, job, word, flags):
    keyless.write(".env", "WORD=ok")
    keyless.write("job.py", f"import os\nfrom dotenv import load_dotenv\n{job}")
    keyless.write("vibenb.yaml", SUITE % ("a", "function: 'job.py:answer'", "a"))
    keyless.write(
        "test_a.py", "import vibenb\ndef test_suite(): vibenb.Suite.load('.').run().assert_passed()"
    )
    keyless.write("test_b.py", f"import os\ndef test_word(): assert os.environ.get('WORD') == {word!r}")
    pytest_in(keyless, *flags, code=0)


def test_a_suite_has_its_own_file_after_anothers_code_has_loaded_one(keyless):
    job = "import os, dotenv\ndotenv.load_dotenv()\ndef answer(ctx): return os.environ['WORD']"
    for name, word in (("a", "no"), ("b", "ok")):
        keyless.write(f"{name}/.env", f"WORD={word}")
        keyless.write(f"{name}/job.py", job)
        keyless.write(f"{name}/vibenb.yaml", SUITE % (name, "function: 'job.py:answer'", name))
    assert keyless.cli("run", "-o", "json", code=1).statuses == {"a": "failed", "b": "passed"}
