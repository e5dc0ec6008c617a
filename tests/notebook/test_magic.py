"""The magics in one real kernel. Each test has suites of its own."""

import json
import re
import subprocess
import sys

import pytest

from tests.support.kernel import Kernel
from tests.support.model_server import KEY, Answer, ModelServer
from tests.support.project import Scratch

PROMPT = "model: gpt-4o-mini\nprompt: Be brief.\nexpect: [{type: contains, value: a}]\n"


@pytest.fixture(scope="module")
def server():
    with ModelServer() as started:
        yield started


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Scratch(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def shared(home, server, tmp_path_factory, _no_vendor):
    env = {
        "JPY_SESSION_NAME": str(home.notebook("work.ipynb")),
        "IPYTHONDIR": str(tmp_path_factory.mktemp("ipython")),
    }
    with Kernel(home.folder, server.env | env) as started:
        started.run("%load_ext vibenb\nimport asyncio, time\ndef echo(ctx): return ctx.input")
        yield started


@pytest.fixture
def kernel(shared, server):
    server.respond = lambda request: request.input
    server.requests.clear()
    return shared


def test_a_rerun_reuses_answers_until_it_is_told_to_call_afresh(kernel, server):
    body = PROMPT + "cases: [{id: one, input: apple}, {id: two, input: fig}]"
    first = kernel.run(f"%%vibecheck reuse --out kept\n{body}")
    assert "1 passed, 1 failed of 2" in first.html
    assert kernel.run("print(kept.calls, kept.output('one'))").printed == "2 apple\n"
    assert "2 of 2 answers reused" in kernel.run(f"%%vibecheck reuse\n{body}").html
    assert len(server.requests) == 2
    kernel.run(f"%%vibecheck reuse --fresh --runs 3 --case two -v prompt=Other.\n{body}")
    assert [(each.system, each.input) for each in server.requests[2:]] == [("Other.", "fig")] * 3


def test_a_replay_is_labelled_and_runs_the_function(kernel):
    kernel.run("calls = []\ndef counted(ctx):\n    calls.append(1)\n    return 'a'")
    body = "function: counted\ncases: [{id: one}]\nexpect: [{type: contains, value: a}]"
    kernel.run(f"%%vibecheck taped --record\n{body}")
    replayed = kernel.run(f"%%vibecheck taped --replay\n{body}")
    assert "1 passed of 1" in replayed.html
    assert "no model was called" in replayed.html
    assert kernel.run("len(calls)").printed == "2"


def test_variables_and_a_redefined_helper_take_effect(kernel):
    kernel.run("def helper(x): return x\ndef order(ctx): return helper(ctx.vars['order'])")
    body = "function: order\nvariables: {order: A1}\ncases: [{id: one}]"
    kernel.run(f"%%vibecheck orders --out a\n{body}")
    kernel.run(f"%%vibecheck orders --out b -v order=B2\n{body}")
    kernel.run("def helper(x): return x.lower()")
    kernel.run(f"%%vibecheck orders --out c\n{body}")
    assert kernel.run("print(*(run.output('one') for run in (a, b, c)))").printed == "A1 B2 a1\n"


def test_an_async_client_from_an_earlier_cell_works_run_after_run(kernel, server):
    kernel.run("""
        import httpx, os
        client = httpx.AsyncClient(base_url=os.environ["OPENAI_BASE_URL"])
        async def ask(text):
            reply = await client.post("/chat/completions", json={"messages": [{"role": "user", "content": text}]})
            return reply.json()["choices"][0]["message"]["content"]
        async def pipeline(ctx):
            return await ask(ctx.input)
        await ask("warm")
    """)
    cell = "%%vibecheck client --fresh\nfunction: pipeline\ncases: [{input: a}]\nexpect: [{type: contains, value: a}]"
    for _ in range(2):
        assert "1 passed of 1" in kernel.run(cell).html
    assert kernel.run("await ask('after')").printed == "'after'"
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("above", "slow"),
    [("", "async def slow(ctx): await asyncio.sleep"), ("%%time\n", "def slow(ctx): time.sleep")],
    ids=["awaited", "nested"],
)
def test_interrupt_keeps_and_shows_the_answers_so_far_and_halts_later_cells(kernel, above, slow):
    kernel.run(f"{slow}(0 if ctx.case_id == 'quick' else 600); return 'a'")
    body = "function: slow\ncases: [{id: quick}, {id: stuck}]"
    running = kernel.start(f"{above}%%vibecheck stopped --out cut\n{body}")
    later = kernel.start("print('ran')")
    kernel.finish(running, until="1 unreviewed of 1 so far")
    kernel.interrupt()
    stopped = kernel.finish(running)
    assert "Stopped after 1 answer" in stopped.error
    assert "\n" not in stopped.error
    assert "1 unreviewed, 1 not run of 2" in stopped.html
    assert kernel.finish(later).status == "aborted"
    assert kernel.run("print(cut.exit_code, cut.output('quick'))").printed == "130 a\n"


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (
            "%%vibecheck bad\nfunction: echo\ncasse: []",
            r"work.ipynb, .* bad, line 3: .*Did you mean `cases`",
        ),
        ("%%vibecheck bad\nfunction: echo\ncases: [", r"%%vibecheck bad, line \d"),
        ("%%vibecheck bad\ncases: [{id: a}]\nfunction: ecko", r"bad, line 3: .*ecko"),
        (
            "%%vibecheck bad\nmodel: m\nprompt: p\napi_key_env: NO_KEY\ncases: [{input: a}]",
            r"line \d.*NO_KEY",
        ),
        ("%%vibecheck bad --frsh\nfunction: echo", "Did you mean `--fresh`"),
        ("%%vibecheck bad --replay --fresh\nfunction: echo", "--replay makes no call"),
        ("%vibecheck reveiw", "Did you mean `review`"),
        ("%vibecheck review 1999", "No run matches"),
        ("%vibecheck review gone.vibenb-run", "There is no run file"),
        ("%vibecheck compare", "Name the runs"),
    ],
)
def test_a_mistake_gives_one_short_message(kernel, cell, message):
    failed = kernel.run(cell, "error")
    assert re.search(message, failed.error)
    assert "Traceback" not in failed.error
    assert len(failed.error) < 400
    assert not failed.html


def test_the_notebooks_folder_holds_whatever_the_current_one(kernel, home, tmp_path):
    home.write("rows.csv", "id,input\nrow,text\n")
    kernel.run(f"%cd {tmp_path}")
    kernel.run("%%vibecheck placed --out placed\nfunction: echo\ncases_file: rows.csv")
    assert "<strong>placed: 1 unreviewed of 1</strong>" in kernel.run("%vibecheck review").html
    run = kernel.run("print(placed.id, end='')\n%cd -q -").printed
    lines = (home.folder / ".vibenb" / "runs" / f"{run}.vibenb-run").read_text().splitlines()
    assert json.loads(lines[1])["file"] == "work.ipynb"
    assert not list(tmp_path.iterdir())


def test_cd_decides_where_the_kernel_did_not_start_beside_its_notebook(project, tmp_path):
    (start := tmp_path / "content").mkdir()
    project.write("rows.csv", "id,input,expected\nrow,text,text\n")
    with Kernel(start, {"JPY_SESSION_NAME": "fileId=1", "IPYTHONDIR": str(tmp_path / "ipython")}) as kernel:
        kernel.run(f"%load_ext vibenb\ndef echo(ctx): return ctx.input\n%cd {project.folder}")
        assert "1 passed" in kernel.run("%%vibecheck moved\nfunction: echo\ncases_file: rows.csv").html
    assert list((project.folder / ".vibenb" / "runs").glob("*.vibenb-run"))
    assert not list(start.iterdir())


def test_the_saved_summary_shows_inputs_only_if_the_cell_does(kernel, home):
    home.write("people.csv", "input,xfail\nJane Roe wants a refund,\nJohn Doe has a parcel,Once.\n")
    saved = kernel.run(f"%%vibecheck private\n{PROMPT}cases_file: people.csv").html
    assert "2 passed" in saved and not re.search("jane|john", saved, re.IGNORECASE)
    assert (
        "Ann has a cat" in kernel.run(f"%%vibecheck public\n{PROMPT}cases: [{{input: Ann has a cat}}]").html
    )


def test_a_renamed_notebook_is_not_taken_for_the_next_one_of_its_old_name(project, tmp_path):
    cell = "%%vibecheck kept\nfunction: job.py:echo\ncases: [{id: a, input: a}]"
    project.write("job.py", "def echo(ctx): return ctx.input")
    first = project.notebook("Untitled.ipynb", cell)
    env = {"JPY_SESSION_NAME": str(first), "IPYTHONDIR": str(tmp_path / "ipython")}
    with Kernel(project.folder, env) as kernel:
        kernel.run("%load_ext vibenb")
        kernel.run(cell)
        project.cli("bless", "a", code=0)
        first.rename(first.with_name("kept.ipynb"))
        project.notebook("Untitled.ipynb")
        project.cli("run", code=0)
        assert "1 passed" in kernel.run(cell).html


def test_labs_run_follows_a_notebook_that_has_moved(project, tmp_path):
    cell = "%%vibecheck moved\nfunction: job.py:echo\ncases_file: rows.csv"
    project.write("sub/job.py", "def echo(ctx): return ctx.input")
    project.write("sub/rows.csv", "id,input,expected\nrow,text,text\n")
    env = {
        "JPY_SESSION_NAME": str(project.notebook("sub/m.ipynb", cell)),
        "IPYTHONDIR": str(tmp_path / "ipython"),
    }
    with Kernel(project.folder, env) as kernel:
        kernel.run("from vibenb.notebook import as_ci\nas_ci.begin(get_ipython(), 'm.ipynb', None)")
        assert "1 passed" in kernel.run(cell).html


def test_stored_runs_open_by_suite_id_time_or_file_and_compare(kernel, home):
    body = "function: echo\ncases: [{id: one, input: %s}]\nexpect: [{type: contains, value: a}]"
    kernel.run("%%vibecheck past --out old\n" + body % "a")
    kernel.run("%%vibecheck past --out new\n" + body % "b")
    old, new = kernel.run("print(old.id, new.id)").printed.split()
    home.write("from ci.vibenb-run", (home.folder / ".vibenb" / "runs" / f"{old}.vibenb-run").read_text())
    time = f"{old[:4]}-{old[4:6]}-{old[6:8]} {old[9:11]}:{old[11:13]}:{old[13:15]}.{old[16:22]}"
    assert "1 failed of 1" in kernel.run("%vibecheck review past").html
    for name in (old, time, "'from ci.vibenb-run'"):
        assert "1 passed of 1" in kernel.run(f"%vibecheck review {name}").html
    for source in (f"%vibecheck compare {old} {new}", "old.compare(new)"):
        assert "Noise could explain that" in kernel.run(source).html
    assert "nothing to compare" in kernel.run("old.compare(old)", "error").error


def test_no_key_reaches_the_widget_or_the_notebook(kernel, server):
    server.respond = lambda request: Answer(f"Bad request from {request.key}", status=400)
    kernel.run("import os\ndef leaks(ctx): raise ValueError(os.environ['OPENAI_API_KEY'])")
    for cell, shown in (
        (f"%%vibecheck echoed\n{PROMPT}cases: [{{input: key}}]", "Bad request"),
        ("%%vibecheck raised\nfunction: leaks\ncases: [{id: one}]", "ValueError"),
    ):
        sent = str(kernel.run(cell).messages)
        assert shown in sent
        assert KEY not in sent


def test_what_is_saved_stays_small_however_large_the_run(kernel):
    kernel.run(
        "many = [{'id': f'c{n}', 'input': 'q' * 500} for n in range(400)]\ndef large(ctx): return 'x' * 50_000"
    )
    messages = kernel.run("%%vibecheck large\nfunction: large\ncases_from: many").messages
    outputs = [each["content"] for each in messages if "display_data" in each["msg_type"]]
    assert "400 unreviewed of 400" in str(outputs[-1])
    assert len(json.dumps(outputs)) < 10_000
    for each in messages:  # The widget's own code and styles are of one size, whatever the run.
        for name in ("_esm", "_css"):
            each["content"].get("data", {}).get("state", {}).pop(name, None)
    assert max(len(json.dumps(each["content"])) for each in messages) < 100_000


def test_running_a_cell_again_releases_its_earlier_run(kernel):
    cell = "%%vibecheck released --out latest\nfunction: echo\ncases: [{id: one}]"
    kernel.run(cell, cell="same")
    kernel.run("import gc, weakref\nfirst = weakref.ref(latest._result)")
    kernel.run(cell, cell="same")
    assert kernel.run("gc.collect()\nfirst() is None").printed == "True"


def test_under_the_gate_magics_do_nothing(kernel):
    kernel.run("%env VIBENB_AS_CI=1")
    try:
        shown = [
            kernel.run(source)
            for source in ("%vibecheck review nothing", "%%vibecheck gated\nfunction: echo")
        ]
    finally:
        kernel.run("import os\ndel os.environ['VIBENB_AS_CI']")
    assert [(each.html, each.printed) for each in shown] == [("", "")] * 2


def test_plain_ipython_prints_the_terminal_report(project, tmp_path):
    script = """
        %load_ext vibenb
        def shout(ctx): return ctx.input.upper()
        get_ipython().run_cell("%%vibecheck plain\\nfunction: shout\\ncases: [{id: one, input: hi}]")
        %vibecheck review
    """
    command = [
        sys.executable,
        "-m",
        "IPython",
        f"--ipython-dir={tmp_path}",
        project.write("main.ipy", script),
    ]
    printed = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, check=True).stdout
    assert printed.count("Keep this output with: nbvibe bless one") == 2


@pytest.mark.parametrize(
    ("source", "on_kernel_loop"),
    [
        ("%%vibecheck looping\nBODY", True),
        ("\n  %%vibecheck looping\n  BODY", True),
        ("%%time\n%%vibecheck looping\nBODY", False),
        ("get_ipython().run_cell('%%vibecheck looping\\nBODY').raise_error()", False),
    ],
)
def test_only_the_cell_that_the_kernel_was_sent_runs_on_its_loop(kernel, source, on_kernel_loop):
    kernel.run("loops = []\nasync def note_loop(ctx): loops.append(asyncio.get_running_loop())")
    kernel.run(source.replace("BODY", "{function: note_loop, cases: [{id: one}]}"))
    printed = kernel.run("print([each is asyncio.get_running_loop() for each in loops])").printed
    assert printed == f"[{on_kernel_loop}]\n"
