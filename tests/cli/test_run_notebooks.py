"""`nbvibe run` on saved notebooks, with and without a kernel."""

import signal
import time
from xml.etree import ElementTree

OK = "expect: [{type: contains, value: ok}]"
PROMPT = f"%%vibecheck chat --runs 3 -v model=other\nmodel: gpt-6-luna\ncases: [{{id: a, input: ok}}]\n{OK}"


def suite(name, function="answer", line=""):
    return f"%%vibecheck {name} {line}\nfunction: {function}\ncases: [{{id: {name}-1, input: x}}]\n{OK}"


def test_a_cell_that_names_no_notebook_object_runs_with_no_other_cell(project, model):
    project.notebook("chat.ipynb", "open('ran', 'w')", PROMPT, PROMPT.replace("--runs 3", "--variant draft"))
    result = project.cli("run", "-o", "json", code=0)
    assert result.statuses == {"a": "passed"}
    assert "ignoring the cell's options -v model=other --runs 3" in result.err
    assert [request.model for request in model.requests] == ["gpt-6-luna"]
    assert not (project.folder / "ran").exists()


def test_a_notebook_that_sets_the_address_gets_its_kernel(project, model):
    project.env["OPENAI_BASE_URL"] = f"{model.url}/default"
    project.notebook("chat.ipynb", f"import os\nos.environ['OPENAI_BASE_URL'] = '{model.url}/v1'", PROMPT)
    project.cli("run", code=0)
    assert [request.path for request in model.requests] == ["/v1/chat/completions"]


def test_the_kernel_runs_the_cells_up_to_the_last_selected_suite(project):
    project.write("nb/helper.py", "WORD = 'ok'")
    path = project.notebook(
        "nb/job.ipynb",
        "%load_ext vibenb",
        "from helper import WORD\ndef answer(ctx): return print('noise') or WORD",
        "def never(ctx): open('never', 'w')",
        ("raise RuntimeError", "skip-vibecheck"),
        suite("unselected", "never"),
        suite("first"),
        "raise RuntimeError",
    )
    before = path.read_bytes()
    assert project.cli("run", "-t", "first", "-o", "json", code=0).statuses == {"first-1": "passed"}
    assert path.read_bytes() == before and not (project.folder / "nb/never").exists()


def test_each_suite_sees_the_notebook_as_it_is_at_its_own_cell(project):
    project.notebook(
        "job.ipynb",
        ("def helper(): return 'ok'\ndef answer(ctx): return helper()", "vibecheck-setup"),
        "raise RuntimeError('not a set-up cell')",
        suite("first", line="--out kept"),
        ("def helper(): return 'no' if kept.passed else 'ok'", "vibecheck-setup"),
        suite("second"),
    )
    assert project.cli("run", "-o", "json", code=1).statuses == {"first-1": "passed", "second-1": "failed"}


def test_a_bless_approval_or_run_saved_in_a_cell_does_nothing(project):
    golden = "%%vibecheck job --out run\nfunction: answer\ncases: [{id: a}]"
    project.notebook(
        "job.ipynb",
        "calls = []\ndef answer(ctx):\n    calls.append(1)\n    return 'ok'",
        golden,
        "run.bless(); run.bless('a'); run.approve(); run",
        "import vibenb\nvibenb.Suite('other', function=answer, cases=[{'id': 'b'}]).run().bless()",
        "vibenb.open_run().bless()\nassert len(calls) == 1",
        suite("last"),
    )
    result = project.cli("run", "-o", "json", code=1)
    assert result.statuses == {"a": "unreviewed", "last-1": "passed"} and not result.json["errors"]
    assert not project.files(".vibenb/goldens") and not project.files(".vibenb/baselines")


def test_a_cell_that_raises_or_ends_the_kernel_makes_the_run_incomplete(project):
    project.notebook("a.ipynb", "def answer(ctx): return 'ok'", suite("first"), "1 / 0", suite("second"))
    project.notebook("b.ipynb", "import os\ndef answer(ctx): os._exit(0)", suite("third"))
    result = project.cli("run", code=3)
    assert "a.ipynb, cell 3 raised ZeroDivisionError" in result.out and "second did not finish" in result.out
    assert "b.ipynb, cell 2 ended the kernel" in result.out
    assert "1 passed, 1 errored of 2" in result.out


def test_a_key_that_the_notebook_itself_sets_is_masked_in_its_error(project):
    key = "import os\nos.environ['TEAM_API_KEY'] = 'sk-' + '7' * 20"
    project.notebook(
        "job.ipynb", key, "raise ValueError('bad ' + os.environ['TEAM_API_KEY'])", suite("first")
    )
    assert "ValueError: bad [redacted]" in project.cli("run", code=3).out
    assert not any(b"7" * 20 in content for content in project.files().values())


def test_an_unknown_function_names_its_cell_and_line(project):
    project.notebook("job.ipynb", "def answer(ctx): return 'ok'", suite("first", "anwser"))
    result = project.cli("run", code=2)
    assert "job.ipynb, cell 2, line 2" in result.err and "`answer`" in result.err
    assert "Traceback" not in result.text and not list(project.folder.glob(".vibenb/runs/*-run"))


def test_one_cap_covers_the_kernel_and_the_suite_files(project):
    spend = "def answer(ctx):\n    ctx.report_cost(0.3)\n    return 'ok'"
    project.notebook("job.ipynb", spend, suite("first") + "\nruns: 2")
    project.write("job.py", spend)
    keys = f"function: job.py:answer, cases: [{{id: b}}], runs: 5, limits: {{max_cost_per_run: 1}}, {OK}"
    project.write("vibenb.yaml", f"tests: [{{id: file, {keys}}}]")
    result = project.cli("run", "-o", "json", code=3).json
    assert round(result["totalCost"], 6) == 0.9 and "Budget reached" in result["errors"][0]["message"]


def test_ctrl_c_stops_the_kernel_and_keeps_its_answers(project):
    project.notebook(
        "job.ipynb",
        """
        import time
        def answer(ctx):
            if ctx.case_id == "slow":
                open("waiting", "w").close()
                time.sleep(1000)
            return "ok"
        """,
        f"%%vibecheck job\nfunction: answer\nconcurrency: 1\ncases: [{{id: quick}}, {{id: slow}}]\n{OK}",
    )
    with project.start("run") as process:
        while not (project.folder / "waiting").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate()
    assert process.returncode == 130 and "1 passed, 1 errored of 2" in out


def test_a_notebooks_function_runs_on_a_dask_cluster(project):
    project.notebook(
        "job.ipynb",
        """
        import os, uuid
        from distributed import Client, LocalCluster
        client = Client(LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None))
        kernel = os.getpid()
        def answer(ctx):
            ctx.report_cost(0.5)
            open(f"call-{uuid.uuid4()}", "w").close()
            return "ok" if os.getpid() != kernel and 1 / ctx.input else "here"
        """,
        f"%%vibecheck job\nfunction: answer\nexecutor: client\nruns: 3\n{OK}\n"
        "cases: [{id: fine, input: 1}, {id: raises, input: 0}]",
    )
    result = project.cli("run", "-o", "json", code=3)
    assert result.statuses == {"fine": "passed", "raises": "error"} and result.json["totalCost"] == 3
    assert "ZeroDivisionError" in result.json["errors"][0]["message"]
    assert len(list(project.folder.glob("call-*"))) == 6


def test_a_later_suites_damaged_golden_is_found_before_the_first_is_paid_for(project, model):
    project.notebook("a.ipynb", "def answer(ctx): return 'ok'", PROMPT, suite("later"))
    project.write(".vibenb/goldens/later/later-1.json", "<<<<<<< HEAD\n")
    assert "later-1.json holds git conflict markers" in project.cli("run", code=2).err
    assert not model.requests


def test_broken_notebooks_have_names_of_their_own_in_junit_also_under_a_long_tmpdir(project, tmp_path):
    (long := tmp_path / ("t" * 120)).mkdir()
    project.env["TMPDIR"] = str(long)
    for name in ("a", "b"):
        project.notebook(f"{name}/job.ipynb", f"raise ValueError('broken {name}')", suite(name))
    report = ElementTree.fromstring(project.cli("run", "-o", "junit", code=3).out)
    found = {case.get("classname"): case.findtext("error") for case in report.iter("testcase")}
    assert "broken a" in found["a/job.ipynb"]
    assert "broken b" in found["b/job.ipynb"]
