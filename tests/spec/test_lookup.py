import importlib
import sys

import pytest

from vibenb.errors import SuiteError


def test_a_redefined_notebook_name_takes_effect(cell):
    namespace = {"extract": min, "tickets": lambda: iter(["a"])}
    assert cell("function: extract\ncases_from: tickets", namespace=namespace).cases[0].input == "a"
    namespace["extract"] = max
    assert cell("function: extract", namespace=namespace).function is max


@pytest.mark.parametrize("reference", ["jobs/job.py:run", "jobs.job:run"])
def test_an_edited_file_or_sibling_is_reloaded(cell, write, reference, tmp_path):
    sibling = "from . import words" if reference.startswith("jobs.") else "import words"
    write("jobs/job.py", f"{sibling}\nrun = lambda: words.WORD + '1'")
    write("jobs/words.py", "WORD = 'a'")
    first = cell(f"function: {reference}")
    assert first.function() == "a1"
    assert {file.name for file in first.files if file.is_relative_to(tmp_path)} == {"job.py", "words.py"}
    assert cell(f"function: {reference}").function is first.function
    write("jobs/words.py", "WORD = 'b'")
    assert cell(f"function: {reference}").function() == "b1"
    write("jobs/job.py", f"{sibling}\nrun = lambda: words.WORD + '2'")
    assert cell(f"function: {reference}").function() == "b2"


def test_a_module_that_the_notebook_imported_is_not_stale(cell, write, tmp_path):
    write("early.py", "run = lambda: 1")
    sys.path.insert(0, str(tmp_path))
    importlib.import_module("early")
    write("early.py", "run = lambda: 2")
    assert cell("function: early:run").function() == 2


def test_files_of_one_name_in_two_folders_stay_apart(cell, write):
    for folder in "ab":
        write(f"{folder}/job.py", "import words\nrun = lambda: words.WORD")
        write(f"{folder}/words.py", f"WORD = {folder!r}")
    assert [cell(f"function: {folder}/job.py:run").function() for folder in "aba"] == ["a", "b", "a"]


def test_a_file_in_a_package_may_import_relatively(cell, write):
    write("pack/__init__.py", "WORD = 'a'")
    write("pack/job.py", "from . import WORD\nrun = lambda: WORD")
    assert cell("function: pack/job.py:run").function() == "a"


def test_a_file_named_like_a_library_does_not_replace_it(cell, write):
    write("json.py", "MINE = True")
    assert cell("function: f", namespace={"f": print}).lookup("./json.py").MINE
    assert hasattr(sys.modules["json"], "loads")


def test_a_failing_import_shows_only_the_users_frames(cell, write, refusal):
    write("job.py", "x = 1\n1 / 0")
    message = refusal(cell, "function: job.py:run")
    assert 'job.py", line 2' in message
    assert message.count('File "') == 1


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("extrct", "Did you mean `extract`?"),
        ("job.py:extrct", "Did you mean `extract`?"),
        ("jbo.py:extract", "Did you mean `job.py`?"),
        ("jobb:extract", "Did you mean `job`?"),
        ("job.py", "`job.py:name`"),
        ("./check.js", "def evaluate(output, input)"),
    ],
)
def test_an_unknown_name_says_what_to_do(cell, write, refusal, reference, words):
    write("job.py", "extract = print")
    message = refusal(cell, f"function: {reference}", namespace={"extract": print})
    assert "line 2" in message
    assert words in message


def test_a_reference_in_another_tools_form_is_told_ours(cell):
    with pytest.raises(SuiteError, match=r"`\./job\.py#run` names nothing\. Write `path\.py:name`"):
        cell("function: ./job.py#run")
