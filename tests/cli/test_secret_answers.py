"""An answer that holds a secret fails, and the secret reaches no file."""

import pytest

from tests.support import chat

SECRET = "correct-horse-battery"
JUDGE = {"type": "llm_judge", "criteria": "Is it free of passwords?", "model": "gpt-6.1-terra"}


def leaks(project):
    files = project.files(".")
    return [name for name, text in files.items() if SECRET.encode() in text and "env" not in name]


def test_every_check_fails_however_the_answer_was_got(project, model):
    project.env["DB_PASSWORD"] = SECRET
    model.respond = lambda request: f"q {SECRET}"
    chat.write(project, expect=[{"type": "contains", "value": "q"}, JUDGE, {"type": "golden"}])
    for way in ("--record", "--cached", "--replay"):
        result = project.cli("run", way, code=1)
        assert result.out.count("the value of DB_PASSWORD") == 3 and SECRET not in result.text
        project.env.pop("DB_PASSWORD", None)
    assert len(model.requests) == 1 and not leaks(project)


def test_a_secret_in_thinking_is_masked_and_fails_nothing(project, model):
    project.env["DB_PASSWORD"] = SECRET
    model.respond = lambda request: f"<think>{SECRET}</think>q"
    chat.write(project)
    project.cli("run", "--record", code=0)
    assert not leaks(project)


def test_a_project_key_is_no_secret(project):
    project.env["JIRA_PROJECT_KEY"] = "PAYMENTS"
    chat.write_function(project, "def answer(ctx): return 'PAYMENTS-12'", expect=[{"type": "golden"}])
    project.cli("run", code=1)
    project.cli("bless", "--all", code=0)
    assert project.golden("chat", "c0") == "PAYMENTS-12"


@pytest.mark.parametrize(
    ("file", "load"),
    [
        ("elsewhere/env.txt", "os.environ.setdefault('SHOP_API_KEY', key)"),
        (".env", "key"),
        ("config/prod.env", "key"),
    ],
)
def test_a_key_that_the_function_loads_is_a_secret_too(project, file, load):
    project.write(file, f'# The shop\nexport SHOP_API_KEY="{SECRET}" # Rotate it.\n')
    source = f"""
        import os

        def answer(ctx):
            key = open({file!r}).read().split('"')[1]
            key = {load}
            if ctx.case_id == "c1":
                raise ValueError(key)
            ctx.report_meta("key", key)
            return {{"q": key}}
    """
    chat.write_function(project, source, 2)
    for form in ("markdown", "junit"):
        result = project.cli("run", "--record", "-o", form, code=1)
        assert "SHOP_API_KEY" in result.out and SECRET not in result.text
    assert not leaks(project)
