"""One suite's modules, environment and data never reach another."""

import asyncio
import dataclasses
import json
import os
import subprocess
import sys

import pytest

import vibenb
from vibenb.values import own_copy

OK = [{"type": "contains", "value": "ok"}]
INSIDE = "def f(ctx):\n    import utils\n    return utils.ANSWER\n"
AT_TOP = "import utils\ndef f(ctx):\n    return utils.ANSWER\n"
BY_PATH = "import pathlib, sys\nsys.path.append(str(pathlib.Path(__file__).with_name('lib')))\n" + INSIDE


def test_each_folder_gets_its_own_modules_and_no_others(project):
    project.git("init")
    folders = {
        "a": (INSIDE, "utils.py", "ok"),
        "b": (INSIDE, "utils.py", "wrong"),
        "c": (AT_TOP, "utils.py", "ok"),
        "d": (INSIDE, "other.py", "ok"),
        "e": (BY_PATH, "lib/utils.py", "ok"),
        "f": (BY_PATH, "lib/utils.py", "wrong"),
        "g": (INSIDE, "utils/__init__.py", "ok"),
    }
    for name, (app, module, answer) in folders.items():
        project.write(f"{name}/app.py", app)
        project.write(f"{name}/{module}", f"ANSWER = {answer!r}")
        function = "app:f" if name in "bf" else "app.py:f"
        suite = {"id": name, "function": function, "cases": [{"id": name, "input": "x"}], "expect": OK}
        project.write(f"{name}/vibenb.yaml", json.dumps({"tests": [suite]}))
    statuses = project.cli("run", "-o", "json", code=1).statuses
    assert statuses == dict.fromkeys("aceg", "passed") | {"b": "failed", "f": "failed", "d": "error"}


def test_runs_at_once_each_see_their_own_env(tmp_path, model):
    seen = {}

    def suite(name, **keys):
        async def look(ctx):
            await asyncio.sleep(0.05)
            seen[name] = os.environ.get("WHO"), os.environ.get("COPY")
            return "ok"

        return vibenb.Suite(name, folder=tmp_path, **{"function": look, "cases": ["x"], "expect": OK} | keys)

    async def together():
        first = suite("a", env={"WHO": "a", "OPENAI_BASE_URL": os.environ["OPENAI_BASE_URL"] + "/nowhere"})
        prompt = suite("p", function=None, model="gpt-4o-mini", prompt="Echo.", cases=["ok"])
        others = [suite("b", env={"COPY": "of $WHO", "WHO": "b"}), suite("c"), prompt]
        return await asyncio.gather(*(each.arun() for each in (first, *others)))

    assert [run.exit_code for run in asyncio.run(together())] == [0] * 4
    assert seen == {"a": ("a", None), "b": ("b", "of "), "c": (None, None)}
    assert "WHO" not in os.environ


def test_a_function_may_run_a_suite_with_another_env(tmp_path):
    def suite(name, function):
        return vibenb.Suite(
            name, folder=tmp_path, function=function, cases=["x"], expect=OK, env={"WHO": name}
        )

    async def outer(ctx):
        inner = await suite("ok", lambda ctx: os.environ["WHO"]).arun()
        return "ok" if (inner.exit_code, os.environ["WHO"]) == (0, "outer") else "no"

    assert suite("outer", outer).run().exit_code == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Needs fork.")
def test_a_forked_child_can_run_a_suite(project):
    script = """
        import multiprocessing, sys, vibenb
        suite = vibenb.Suite("s", function=lambda ctx: "ok", cases=["x"], expect=[{"type": "contains", "value": "ok"}])
        suite.run()
        child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(suite.run().exit_code), daemon=True)
        child.start()
        child.join(30)
        sys.exit(child.exitcode != 0)
    """
    subprocess.run([sys.executable, project.write("forks.py", script)], cwd=project.folder, check=True)


def test_a_copy_shares_no_data_but_keeps_the_very_client():
    @dataclasses.dataclass(frozen=True)
    class Order:
        lines: list

    client, loop = object(), []
    loop.append(loop)
    value = {"pair": ([1], {2}), "order": Order([3]), "client": client, "loop": loop}
    copy = own_copy(value)
    copy["pair"][0].clear(), copy["pair"][1].clear(), copy["order"].lines.clear()
    assert (value["pair"], value["order"]) == (([1], {2}), Order([3]))
    assert copy["client"] is client
    assert copy["loop"][0] is copy["loop"] is not loop
