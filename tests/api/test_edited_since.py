"""Answers of code, a prompt or a model that the project no longer has are out of date."""

import json
import sys

import pytest

import vibenb
from tests.notebook.test_session import ask
from tests.support.kernel import Kernel
from vibenb.review.session import Session
from vibenb.store import git

APP = "import lib\ndef answer(ctx): return lib.WORD\ndef is_short(output): return len(output) < 9\n"
FUNCTION = {"function": "app.py:answer", "expect": [{"type": "custom", "evaluator": "app.py:is_short"}]}
PROMPT = {"model": "m", "prompt": "Be {{tone}}", "variables": {"tone": "kind", "note": "old"}}


@pytest.fixture(autouse=True)
def _own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in ("app", "lib"):
        sys.modules.pop(name, None)


def write_suite(project, keys):
    project.write(
        "vibenb.yaml", json.dumps({"tests": [{"id": "s", "cases": [{"id": "a", "input": "x"}], **keys}]})
    )


def reason(project):
    return vibenb.open_run(folder=project.folder)._result.suites[0].cases[0].out_of_date


def test_discarded_code_is_not_blessed_and_other_edits_do_not_count(project):
    project.write("app.py", APP + "open('imported', 'w').close()")
    project.write("lib.py", "WORD = 'broken'")
    write_suite(project, FUNCTION | {"expect": [*FUNCTION["expect"], {"type": "golden"}]})
    project.cli("run", code=1)
    (project.folder / "imported").unlink()
    project.write("app.py", "# A note.\n" + APP.replace("9", "20") + "open('imported', 'w').close()")
    project.write("other.py", "X = 1")
    assert reason(project) == ""
    project.write("lib.py", "WORD = 'good'")
    assert "lib.py was edited since" in project.cli("bless", "--all", code=2).out
    assert not project.files(".vibenb/goldens")
    assert not (project.folder / "imported").exists()


@pytest.mark.parametrize(
    ("call", "decorator", "counts"),
    [
        ("lib.word()", "", False),
        ("lib.word()", "@staticmethod", True),
        ("lib.outer()", "", True),
        ("renamed()", "", True),
        ("getattr(lib, 'sp' + 'are')()", "", True),
    ],
)
def test_a_function_counts_only_if_the_code_can_come_to_it(project, call, decorator, counts):
    imports = "from lib import spare as renamed" if "renamed" in call else "import lib"
    lib = f"def word(): return 'a'\ndef outer(): return spare()\n{decorator}\ndef spare(): return 1\n"
    project.write("app.py", f"{imports}\ndef answer(ctx): return {call}")
    project.write("lib.py", lib)
    write_suite(project, {"function": "app.py:answer"})
    project.cli("run", code=1)
    project.write("lib.py", lib.replace("return 1", "return 2") + "def added(): pass")
    assert bool(reason(project)) == counts
    project.write("lib.py", lib.replace("'a'", "'b'").replace("return 1", "return 2"))
    assert reason(project) == "lib.py was edited since"


def test_a_comparison_keeps_the_verdicts_from_before_an_edit(project):
    write_suite(project, {"function": "app.py:answer", "cases": [{"id": "a", "expected": "good"}]})
    runs = []
    for word in ("good", "broken"):
        project.write("app.py", f"def answer(ctx): return {word!r}")
        project.cli("run")
        runs.append(vibenb.open_run(folder=project.folder).id)
    before, after = (vibenb.open_run(each, folder=project.folder)._result for each in runs)
    assert before.suites[0].cases[0].out_of_date
    view = ask(Session(before, after), "compare")
    assert [each["tally"] for each in view["columns"]] == ["1 passed of 1", "1 failed of 1"]
    assert [each["status"] for each in view["page"]["rows"][0]["cells"]] == ["passed", "failed"]


def test_a_provider_file_and_its_helper_count(project):
    project.write("app.py", "import lib\ndef run(request): return lib.WORD")
    project.write("lib.py", "WORD = 'broken'")
    write_suite(project, PROMPT | {"provider": "./app.py"})
    project.cli("run", code=1)
    assert reason(project) == ""
    project.write("lib.py", "WORD = 'good'")
    assert reason(project) == "lib.py was edited since"


def test_a_prompt_or_model_counts_and_a_check_does_not(project, model):
    write_suite(project, PROMPT)
    project.cli("run", code=1)
    for keys, said in [
        ({"prompt": "Be very {{tone}}"}, "`prompt`"),
        ({"model": "other"}, "`model`"),
        ({"temperature": 1}, "`temperature`"),
        ({"variables": {"tone": "rude"}}, "`variables.tone`"),
    ]:
        write_suite(project, PROMPT | keys)
        assert said in reason(project)
    write_suite(
        project, PROMPT | {"variables": {"tone": "kind"}, "expect": [{"type": "contains", "value": "x"}]}
    )
    assert reason(project) == ""

    project.write("prompt.txt", "Be kind")
    write_suite(project, {"model": "m", "prompt_file": "prompt.txt"})
    project.cli("run", code=1)
    project.write("prompt.txt", "Be rude")
    assert reason(project) == "prompt.txt was edited since"


def test_in_a_notebook_only_what_the_function_uses_counts(project):
    cells = [
        "%load_ext vibenb\nBASE = 'one'\nother = 1",
        "PROMPT = BASE + '!'\ndef f(ctx): return PROMPT",
        "%%vibecheck s\nfunction: f\ncases: [{id: a, input: x}]",
    ]
    notebook = project.notebook("n.ipynb", *cells)
    with Kernel(project.folder, project.env | {"JPY_SESSION_NAME": str(notebook)}) as kernel:
        for cell in cells:
            kernel.run(cell)
    for old, new, said in [
        ("", "", ""),
        ("other = 1", "other = 2  # A note.", ""),
        ("x}]", "x}]\nexpect: [{type: contains, value: o}]", ""),
        ("'one'", "'two'", "the notebook's `BASE` was edited since"),
        ("return PROMPT", "return PROMPT * 2", "the notebook's `f` was edited since"),
    ]:
        project.notebook("n.ipynb", *(cell.replace(old, new) for cell in cells))
        assert reason(project) == said


def test_work_is_unmerged_until_its_tree_is_here(project):
    def commit(text, *options):
        project.write("file", text)
        project.git("add", "file")
        project.git("commit", "-m", f"{text} {options}", *options)
        return git.head_at(project.folder)

    project.git("init", "-b", "main")
    commit("base")
    project.git("checkout", "--detach")
    detached = commit("tried")
    project.git("checkout", "-b", "topic", "main")
    first, last = commit("half"), commit("whole")
    project.git("branch", "-m", "renamed")
    amended = commit("whole", "--amend")
    assert not git.is_unmerged(project.folder, last)
    project.git("checkout", "main")
    assert all(git.is_unmerged(project.folder, each) for each in (detached, first, amended))
    project.git("merge", "--squash", "renamed")
    commit("whole")
    commit("later")
    assert not git.is_unmerged(project.folder, amended)
    assert not git.is_unmerged(project.folder, git.Head("0123456789ab", ""))


@pytest.mark.parametrize(
    "read", ["open('prompt.txt').read()", "Path(f'{ctx.case_id[1:]}prompt.txt').read_text()"]
)
def test_resuming_takes_no_answer_from_before_its_data_file_was_edited(project, read):
    code = f"""
        from pathlib import Path
        def f(ctx):
            first, service = {read}.split()
            assert ctx.input == 'a' or service == 'up'
            return first if ctx.input == 'a' else 'ok'
    """
    project.write("job.py", code)
    cases = [{"id": name, "input": name} for name in "ab"]
    write_suite(
        project, {"function": "job.py:f", "cases": cases, "expect": [{"type": "contains", "value": "ok"}]}
    )
    project.write("prompt.txt", "ok down")
    project.cli("run", code=3)
    project.write("prompt.txt", "wrong up")
    project.cli("run", "--resume", code=1)


def test_a_cases_own_model_counts_for_that_case_alone(project, model):
    def reasons(**keys):
        cases = [{"id": "a", "input": "x", **keys}, {"id": "b", "input": "y", "model": "small"}]
        write_suite(project, PROMPT | {"cases": cases})
        if not project.files(".vibenb/runs"):
            project.cli("run", code=1)
        return [case.out_of_date for case in vibenb.open_run(folder=project.folder)._result.suites[0].cases]

    assert reasons(model="big") == reasons(model="big", tags=["new"]) == ["", ""]
    for keys in ({"model": "other"}, {}, {"model": "big", "extra_body": {"top_k": 1}}):
        assert reasons(**keys) == ["its case was edited since", ""]


def test_a_data_file_counts_unless_the_function_writes_it(project):
    code = """
        def answer(ctx):
            print(ctx.input, file=open("log.txt", "a"), flush=True)
            return {"output": open("prompt.txt").read() + open(ctx.input).read()}
    """
    project.write("app.py", code)
    for name in ("prompt.txt", "a.txt", "b.txt", "log.txt", "output/report.html"):
        project.write(name, "old")
    cases = [{"id": name, "input": f"{name}.txt"} for name in "ab"]
    write_suite(project, {"function": "app.py:answer", "cases": cases})
    project.cli("run", code=1)
    for name, text, wanted in [
        ("log.txt", "new", ["", ""]),
        ("output/report.html", "new", ["", ""]),
        ("prompt.txt", "old", ["", ""]),
        ("b.txt", "new", ["", "b.txt was edited since"]),
        ("prompt.txt", "new", ["prompt.txt was edited since"] * 2),
    ]:
        project.write(name, text)
        cases = vibenb.open_run(folder=project.folder)._result.suites[0].cases
        assert [case.out_of_date for case in cases] == wanted
    assert "prompt.txt was edited since" in project.cli("bless", "--all", code=2).out


def test_an_input_that_only_looks_like_a_files_name_is_harmless(project):
    cases = [{"input": text, "expected": text} for text in ("語" * 200 + ".txt", "a\0.txt", "/no/such.txt")]
    assert vibenb.Suite("s", folder=project.folder, function=lambda ctx: ctx.input, cases=cases).run().passed
